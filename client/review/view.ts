// The Review view, and the count in the status bar.
import { commands, Disposable, StatusBarAlignment, window } from "vscode";
import { baseName } from "../../core/paths.ts";
import { itemsOf, type PendingItem, pick } from "../../core/review/pending.ts";
import { changedWhile, count, printable } from "../../core/words.ts";
import type { Model } from "../model/model.ts";
import { capitalised, joined, plusMinus, UNSURE_DETAIL } from "../shared/format.ts";
import { asPlainText } from "../shared/messages.ts";
import { RowTree } from "../shared/row-tree.ts";
import { folderRows, MOST_CHILDREN, shortFolders, type TreeRow } from "../shared/rows.ts";
import type { Decisions, RejectState } from "./decisions.ts";
import { fileAt } from "./diffs.ts";
import { fileItemsOf, type LastingPick, type ListedFile, lasting } from "./listed-file.ts";
import type { PendingFiles } from "./pending-files.ts";

/** What the review's commands take from a row, a lens or the Diff Viewer. */
export interface ReviewTarget {
  /** The items as the user saw them. */
  picks: LastingPick[];
  /** The line of the current text at which a diff opens. */
  line?: number | undefined;
}

type ReviewRow = TreeRow & ReviewTarget & { path: string };

const REJECT_STATES: Record<RejectState, string> = { waiting: "reject waiting", running: "rejecting…" };

/** How long the status bar offers to take a keep back. */
const OFFER_MS = 10_000;

/** A click that comes this soon after a row has taken another's place was aimed at the other. */
const REACTION_MS = 500;

export interface ReviewView extends Disposable {
  selection(): ReviewTarget[];
  /** Notes a click on Keep or Reject. It is refused if its row has only just replaced the last one that was clicked. */
  acceptsClick(target: ReviewTarget): boolean;
}

function fileRow(file: ListedFile, folder: string, rejects: Map<string, RejectState>): ReviewRow {
  const { path, kind, counts, unsure, named } = file;
  const name = printable(baseName(path));
  const rowOf = (items: PendingItem[]) => {
    const state = items.map(({ id }) => rejects.get(id)).find(Boolean);
    const isTaken = items.every(({ id }) => rejects.has(id));
    return {
      target: { path, picks: [lasting(file, pick(file, items))] },
      state: state && REJECT_STATES[state],
      context: joined(" ", !isTaken && "pending", state === "waiting" && "waiting"),
    };
  };
  const { target, state, context } = rowOf(itemsOf(file));
  const lines = counts ? plusMinus(counts.added, counts.removed) : "whole file";
  const doubt = unsure !== undefined && changedWhile(unsure);
  const place = named === "ignored" ? "ignored" : named === "outside" && "outside the workspace";
  const description = printable(joined(" · ", state, doubt, lines, place, folder));
  const parts = file.whole ? [] : fileItemsOf(file);
  const partRow = ({ item, label }: (typeof parts)[number]): ReviewRow => {
    const part = rowOf([item]);
    const icon = item === file.rename ? "arrow-right" : "key";
    const look = { label: printable(label), description: part.state, context: part.context };
    return { ...part.target, id: icon, look: { ...look, icon: [icon], command: "piTimeline.openPendingDiff" } };
  };
  return {
    ...target,
    id: path,
    look: {
      label: name,
      description,
      tooltip: joined(
        "\n",
        printable(path),
        joined(" · ", kind, count(itemsOf(file).length, "pending change"), lines),
        ...file.prompts.slice(-10).map(({ title }) => capitalised(title)),
        doubt && UNSURE_DETAIL,
      ),
      spoken: joined(", ", name, kind, description),
      icon: state ? ["watch"] : undefined,
      resource: { name, mark: kind, badge: kind.charAt(0).toUpperCase() + (doubt ? "?" : "") },
      context: joined(" ", context, "file", kind !== "deleted" && "openable"),
      command: "piTimeline.openPendingDiff",
      startsOpen: true,
    },
    children: parts.length > 0 ? () => parts.map(partRow) : undefined,
  };
}

/** Such as "3 files +10 −2". */
export function describeSize(files: readonly ListedFile[]): string {
  const sum = (side: "added" | "removed") => files.reduce((total, { counts }) => total + (counts?.[side] ?? 0), 0);
  return joined(" ", count(files.length, "file"), plusMinus(sum("added"), sum("removed")));
}

export function registerReviewView(model: Model, files: PendingFiles, decisions: Decisions): ReviewView {
  function rows(): TreeRow[] {
    const isFlat = files.all.length <= MOST_CHILDREN;
    const folderOf = isFlat ? shortFolders(files.all.map(({ path }) => path)) : () => "";
    const rowOf = (file: ListedFile) => fileRow(file, folderOf(file.path), decisions.rejectsIn(file));
    return isFlat ? files.all.map(rowOf) : folderRows(files.all, rowOf, false);
  }
  const tree = new RowTree("piTimeline.review", model.ready, rows, { canSelectMany: true });

  /** The last row whose button was clicked, its place from the top, and when it left the view. */
  let lastClick: { row: TreeRow; place: number; leftAt?: number } | undefined;
  function acceptsClick(target: ReviewTarget): boolean {
    const place = tree.rows.findIndex((row) => (row as Partial<ReviewRow>) === target);
    if (place === lastClick?.place && Date.now() - (lastClick.leftAt ?? 0) < REACTION_MS) return false;
    lastClick = place < 0 ? undefined : { row: target as ReviewRow, place };
    return true;
  }
  tree.onDidGiveRows = () => {
    if (lastClick && !tree.rows.includes(lastClick.row)) lastClick.leftAt ??= Date.now();
  };

  const status = window.createStatusBarItem("piTimeline.review", StatusBarAlignment.Left, 9);
  Object.assign(status, { name: "Pi Timeline: Review", command: "piTimeline.review.focus" });
  const offer = window.createStatusBarItem("piTimeline.kept", StatusBarAlignment.Left, 8);
  Object.assign(offer, { name: "Pi Timeline: Last Keep", command: "piTimeline.takeBackKeep" });
  offer.text = "$(reply) Take Back Keep";
  let offerTimer: NodeJS.Timeout | undefined;

  const keys = new Map<string, boolean>();
  function setKey(key: string, value: boolean): void {
    if ((keys.get(key) ?? false) === value) return;
    keys.set(key, value);
    void commands.executeCommand("setContext", `piTimeline.${key}`, value);
  }

  function followEditor(): void {
    const uri = window.activeTextEditor?.document.uri;
    setKey("inPendingFile", Boolean(uri && fileAt(files, uri)));
  }

  function update(): void {
    const [{ all, fault }, { waiting }] = [files, decisions];
    const summary = `${count(all.length, "file")} to review`;
    setKey("hasPending", all.length > 0);
    setKey("reviewFault", fault !== undefined);
    setKey("hasWaitingRejects", waiting > 0);
    followEditor();
    tree.setText("description", all.length > 0 ? describeSize(all) : "");
    tree.setText("message", fault && printable(`The pending changes cannot be listed: ${fault}.`));
    tree.setBadge(all.length, summary);
    tree.refresh();
    const rejects = waiting > 0 && `${count(waiting, "reject")} waiting`;
    status.text = joined(" $(watch) ", `$(checklist) ${summary}`, rejects);
    status.tooltip = `Pi's changes that you have not yet kept: ${describeSize(all)}`;
    status.accessibilityInformation = { label: joined(", ", summary, rejects) };
    status[all.length > 0 ? "show" : "hide"]();
  }

  function offerToTakeBack(what: string | undefined): void {
    clearTimeout(offerTimer);
    offer.hide();
    if (what === undefined) return;
    offer.tooltip = asPlainText(`Kept ${what}. Click to make that pending again.`);
    offer.show();
    offerTimer = setTimeout(() => offer.hide(), OFFER_MS);
  }

  const disposable = Disposable.from(
    tree,
    status,
    offer,
    { dispose: () => clearTimeout(offerTimer) },
    files.onDidChange(update),
    decisions.onDidChange(update),
    decisions.onDidKeep(offerToTakeBack),
    window.onDidChangeActiveTextEditor(followEditor),
  );
  const selection = () => tree.selection.filter((row): row is ReviewRow => "picks" in row);
  return Object.assign(disposable, { selection, acceptsClick });
}
