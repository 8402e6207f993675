import { Disposable, workspace } from "vscode";
import type { Model, Session } from "../../model/types.ts";
import type { Row } from "../row.ts";
import { RowTree } from "../row-tree.ts";
import { adviceFor } from "./advice.ts";
import { RevertMarks } from "./revert-marks.ts";
import { timelineRows } from "./rows.ts";
import { Summaries } from "./summaries.ts";

const RECONNECT_MS = 1500;

export function registerTimeline(model: Model): Disposable {
  let shown: Session | undefined;
  let connected: Session | undefined;
  let grace: NodeJS.Timeout | undefined;

  const rows = (): Row[] => {
    const session = model.current;
    if (session !== shown) summaries.clear();
    shown = session;
    if (!session) return [];
    const labelLength = workspace.getConfiguration("piTimeline").get<number>("promptLabelLength");
    return timelineRows(
      { session, summaries, revertMarks, labelLength, mayReconnect: grace !== undefined },
      tree.inUse,
    );
  };
  const tree = new RowTree("piTimeline.timeline", model.ready, rows, {
    canSelectMany: true,
    showCollapseAll: true,
  });
  const summaries = new Summaries(tree);
  const revertMarks = new RevertMarks(tree);

  const endGrace = () => {
    grace = undefined;
    tree.refresh();
  };
  const update = () => {
    if (connected && !connected.bridge) grace ??= setTimeout(endGrace, RECONNECT_MS);
    connected = model.current?.bridge && model.current;
    tree.say("description", model.current?.title);
    tree.say("message", model.current && adviceFor(model.current)?.message);
    tree.refresh();
  };
  return Disposable.from(
    tree,
    { dispose: () => clearTimeout(grace) },
    model.onDidChange(update),
    workspace.onDidChangeConfiguration((event) => event.affectsConfiguration("piTimeline") && update()),
  );
}
