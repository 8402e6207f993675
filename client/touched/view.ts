// This folder is the Files Touched view. feed.ts sends the branch's entries to the collector in worker.ts, and rows.ts
// makes rows of the list that comes back.
import { statSync } from "node:fs";
import { commands, Disposable, type Memento, window } from "vscode";
import { compose, describeChanges } from "../../core/changes.ts";
import { lastContentOf } from "../../core/touched/recorded.ts";
import { OPERATIONS } from "../../core/touched/types.ts";
import { printable } from "../../core/words.ts";
import { fileOf, openState, openStates } from "../diff/editors.ts";
import type { Model } from "../model/model.ts";
import type { Session } from "../model/session.ts";
import { clicked } from "../model/targets.ts";
import { inform, registerCommand } from "../shared/messages.ts";
import { RowTree } from "../shared/row-tree.ts";
import { TouchedFeed } from "./feed.ts";
import { OPERATION_NAMES, type TouchedLayout, touchedRows } from "./rows.ts";

const LAYOUT_KEY = "touchedLayout";

/** The view redraws after `timeline`, which has few rows to draw where this one has hundreds. */
export function registerTouched(model: Model, state: Memento, timeline: RowTree): Disposable {
  let layout = state.get<TouchedLayout>(LAYOUT_KEY, { asTree: false, filter: [] });
  let feed: TouchedFeed | undefined;

  const rows = () => {
    const session = model.current;
    if (!session) return [];
    if (!feed?.follows(session)) {
      feed?.dispose();
      feed = new TouchedFeed(session);
    }
    const work = feed.catchUp(tree.drawn);
    if (work) tree.refreshAfter(work);
    return touchedRows(feed, layout);
  };
  const tree: RowTree = new RowTree("piTimeline.touched", model.ready, rows, { after: timeline });

  const arrange = (change: Partial<TouchedLayout>) => {
    layout = { ...layout, ...change };
    void state.update(LAYOUT_KEY, layout);
    void commands.executeCommand("setContext", "piTimeline.touchedAsTree", layout.asTree);
    void commands.executeCommand("setContext", "piTimeline.touchedFiltered", layout.filter.length > 0);
    tree.setText("description", layout.filter.map((operation) => OPERATION_NAMES[operation]).join(", "));
    tree.refresh();
  };
  const pickFilter = async () => {
    const choices = OPERATIONS.map((operation) => ({
      label: OPERATION_NAMES[operation],
      picked: layout.filter.includes(operation),
      operation,
    }));
    const picked = await window.showQuickPick(choices, {
      canPickMany: true,
      placeHolder: "Show only files that were…",
    });
    if (picked) arrange({ filter: picked.map(({ operation }) => operation) });
  };
  const onRow = (run: typeof openTouched) => (row?: { path: string }) =>
    model.current && run(model.current, clicked(row).path);
  arrange({});
  return Disposable.from(
    tree,
    new Disposable(() => feed?.dispose()),
    model.onDidChange(() => tree.refresh()),
    commands.registerCommand("piTimeline.viewTouchedAsTree", () => arrange({ asTree: true })),
    commands.registerCommand("piTimeline.viewTouchedAsList", () => arrange({ asTree: false })),
    commands.registerCommand("piTimeline.filterTouched", pickFilter),
    commands.registerCommand("piTimeline.clearTouchedFilter", () => arrange({ filter: [] })),
    registerCommand("openTouched", "The file cannot be opened", onRow(openTouched)),
    registerCommand("openBranchChange", "The change cannot be shown", onRow(openBranchChange)),
  );
}

/** Opens the file or, if it is gone, the last content that the branch recorded for it. */
async function openTouched(session: Session, path: string): Promise<void> {
  const file = fileOf(session, path);
  const stat = statSync(file.fsPath, { throwIfNoEntry: false });
  if (stat?.isDirectory()) return commands.executeCommand("revealInExplorer", file);
  if (stat) return commands.executeCommand("vscode.open", file, { preserveFocus: true });
  const last = lastContentOf(session.history, path);
  if (!last) throw new Error(`${printable(path)} does not exist now, and no step recorded its content`);
  await openState(session, path, last, "last content");
}

/** Opens the diff from before the first step that changed the file to after the last, leaving out undone steps. */
async function openBranchChange(session: Session, path: string): Promise<void> {
  const steps = session.history.stacks.undo;
  const sequence = steps.flatMap((step) => step.sequence);
  const lost = steps.find((step) => step.missing);
  const file = describeChanges(compose(sequence), sequence, session.store?.contents).find(
    (row) => row.path === path || row.from === path,
  );
  if (file) return openStates(session, file, lost ? "recorded change on this branch" : "whole change on this branch");
  const missing = (lost ?? session.history.prompts.find((prompt) => prompt.missing))?.missing;
  if (missing) throw new Error(`a prompt has no snapshot, because ${missing.detail}`);
  inform(`The steps in effect on this branch leave ${printable(path)} as it was.`);
}
