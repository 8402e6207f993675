// This folder is the Timeline view. rows.ts makes its top rows, item-rows.ts the row of a prompt or a revert, and
// file-rows.ts the rows under those. summaries.ts compares and counts their files in the background.
// commit-log.ts follows git's commits, and commit-rows.ts puts them among the prompts. attempt-rows.ts makes the
// rows of the session's other branches.
import { Disposable, workspace } from "vscode";
import type { Model } from "../model/model.ts";
import type { Session } from "../model/session.ts";
import { RowTree } from "../shared/row-tree.ts";
import type { TreeRow } from "../shared/rows.ts";
import { CommitLog } from "./commit-log.ts";
import { adviceFor, timelineRows } from "./rows.ts";
import { Summaries } from "./summaries.ts";

/** How long after Pi disconnects the view waits before it offers to resume the session. */
const RECONNECT_MS = 1500;

/** `urgentWork` settles when the review has listed its files. */
export function registerTimeline(model: Model, urgentWork: () => Promise<void>): Disposable & { tree: RowTree } {
  let shown: Session | undefined;
  let connected: Session | undefined;
  let reconnectTimer: NodeJS.Timeout | undefined;

  const rows = (): TreeRow[] => {
    const session = model.current;
    if (session !== shown) for (const cache of [summaries, commits]) cache.clear();
    shown = session;
    if (!session) return [];
    const commitLog = workspace.isTrusted ? commits : undefined;
    return timelineRows({ session, summaries, commitLog, mayReconnect: reconnectTimer !== undefined }, tree.inUse);
  };
  const tree = new RowTree("piTimeline.timeline", model.ready, rows, {
    canSelectMany: true,
    showCollapseAll: true,
  });
  const summaries = new Summaries(tree, urgentWork);
  const commits = new CommitLog(tree);

  const stopWaiting = () => {
    reconnectTimer = undefined;
    tree.refresh();
  };
  const update = () => {
    if (connected && !connected.bridge) reconnectTimer ??= setTimeout(stopWaiting, RECONNECT_MS);
    connected = model.current?.bridge && model.current;
    tree.setText("description", model.current?.title);
    tree.setText("message", model.current && adviceFor(model.current)?.message);
    tree.refresh();
  };
  const disposable = Disposable.from(
    tree,
    { dispose: () => clearTimeout(reconnectTimer) },
    { dispose: () => commits.clear() },
    model.onDidChange(update),
    workspace.onDidGrantWorkspaceTrust(update),
  );
  return Object.assign(disposable, { tree });
}
