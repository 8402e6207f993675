import { Disposable, StatusBarAlignment, ThemeColor, window } from "vscode";
import { count } from "../../bridge/core/words.ts";
import type { WindowModel } from "../model/model.ts";

/** The connection and the two counts, once the window has a session. */
export function registerStatusBar(model: WindowModel): Disposable {
  const item = window.createStatusBarItem("piTimeline.status", StatusBarAlignment.Left, 10);
  item.name = "Pi Timeline";

  function update() {
    const session = model.current;
    if (!session) return item.hide();
    const { bridge, drift, fault, title } = session;
    const { undo, redo } = session.history.stacks;
    const { pinned, running } = model.sessions;
    const [icon, connection] = !bridge
      ? ["debug-disconnect", "Pi is not connected"]
      : bridge.busy
        ? ["loading~spin", "Pi is working"]
        : ["plug", "Pi is connected"];
    const isOutOfSync = drift.length > 0;
    const trouble = fault ? " $(warning)" : isOutOfSync ? " $(warning) out of sync" : "";
    const lines = [
      running.length > 1 ? `${connection} (${running.length} are running)` : connection,
      `${pinned ? "Pinned session" : "Session"}: ${title}`,
      `${count(undo.length, "step")} to undo, ${redo.length} to redo`,
      ...(fault ? [`Problem: ${fault}`] : []),
      isOutOfSync ? `Click to sync ${count(drift.length, "file")} to the branch` : "Click to choose a session",
    ];
    item.text = `$(${icon}) Pi${pinned ? " $(pinned)" : ""} $(discard) ${undo.length} $(redo) ${redo.length}${trouble}`;
    item.tooltip = lines.join("\n");
    item.accessibilityInformation = { label: lines.join(". ") };
    item.backgroundColor = trouble ? new ThemeColor("statusBarItem.warningBackground") : undefined;
    item.command = isOutOfSync ? "piTimeline.sync" : "piTimeline.pickSession";
    item.show();
  }

  return Disposable.from(item, model.onDidChange(update));
}
