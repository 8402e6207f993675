import { Disposable, workspace } from "vscode";
import type { Model } from "../model/model.ts";
import type { Session } from "../model/session.ts";
import { RowTree } from "../shared/row-tree.ts";
import type { Row } from "../shared/rows.ts";
import { adviceFor, timelineRows } from "./rows.ts";
import { RevertMarks, Summaries } from "./summaries.ts";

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
