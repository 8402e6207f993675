import { commands, Disposable, workspace } from "vscode";
import { printable } from "../../../bridge/core/words.ts";
import type { Model, Session } from "../../model/types.ts";
import { RowTree } from "../row-tree.ts";
import { timelineRows } from "./rows.ts";
import { Summaries } from "./summaries.ts";

export function registerTimeline(model: Model): Disposable {
  const summaries = new Summaries((work) => tree.awaits(work));
  let shown: Session | undefined;

  const rows = () => {
    const session = model.current;
    if (session !== shown) summaries.clear();
    shown = session;
    if (!session) return [];
    const labelLength = workspace.getConfiguration("piTimeline").get("promptLabelLength", 22);
    return timelineRows({ session, summaries, labelLength }, tree.inUse);
  };
  const tree: RowTree = new RowTree("piTimeline.timeline", rows, { canSelectMany: true, showCollapseAll: true });

  const update = () => {
    const fault = model.current?.fault;
    tree.say(fault && `History is not available: ${printable(fault)}.`);
    tree.refresh();
  };
  void model.ready.finally(() => commands.executeCommand("setContext", "piTimeline.loaded", true));
  return Disposable.from(
    tree,
    model.onDidChange(update),
    workspace.onDidChangeConfiguration((event) => event.affectsConfiguration("piTimeline") && update()),
  );
}
