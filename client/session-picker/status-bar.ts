import { Disposable, StatusBarAlignment, ThemeColor, window } from "vscode";
import { reachOf } from "../../core/history/history.ts";
import { count } from "../../core/words.ts";
import type { Model } from "../model/model.ts";

/** Shows whether Pi is connected and how many steps can be undone and redone, once the window has a session. */
export function registerStatusBar(model: Model): Disposable {
  const item = window.createStatusBarItem("piTimeline.status", StatusBarAlignment.Left, 10);
  item.name = "Pi Timeline";

  function update() {
    const session = model.current;
    if (!session) return item.hide();
    const { bridge, outOfSync, fault, title } = session;
    const { stacks } = session.history;
    const { undo, redo } = reachOf(stacks);
    const lost = stacks.undo.length + stacks.redo.length - undo - redo;
    const { pinned, running } = model.sessions;
    const [icon, connection] = !bridge
      ? ["debug-disconnect", "Pi is not connected"]
      : bridge.busy
        ? ["loading~spin", "Pi is working"]
        : ["plug", "Pi is connected"];
    const isOutOfSync = outOfSync !== "";
    const trouble = fault ? " $(warning)" : isOutOfSync ? " $(warning) out of sync" : "";
    const lines = [
      running.length > 1 ? `${connection} (${running.length} are running)` : connection,
      `${pinned ? "Pinned session" : "Session"}: ${title}`,
      `${count(undo, "step")} to undo, ${redo} to redo`,
      ...(lost > 0 ? [`${count(lost, "step")} out of reach, as a snapshot is missing`] : []),
      ...(fault ? [`Problem: ${fault}`] : []),
      isOutOfSync ? `Click to sync ${outOfSync} to the branch` : "Click to choose a session",
    ];
    item.text = `$(${icon}) Pi${pinned ? " $(pinned)" : ""} $(discard) ${undo} $(redo) ${redo}${trouble}`;
    item.tooltip = lines.join("\n");
    item.accessibilityInformation = { label: lines.join(". ") };
    item.backgroundColor = trouble ? new ThemeColor("statusBarItem.warningBackground") : undefined;
    item.command = isOutOfSync ? "piTimeline.sync" : "piTimeline.pickSession";
    item.show();
  }

  return Disposable.from(item, model.onDidChange(update));
}
