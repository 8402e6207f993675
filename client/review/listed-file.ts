// A pending file as the extension host holds it, and what the surfaces say about it.
import { hash } from "node:crypto";
import { modeOf } from "../../core/file-state.ts";
import type { Picked } from "../../core/protocol.ts";
import { HEADER_LINES } from "../../core/review/lines.ts";
import { currentLines, textsOf } from "../../core/review/marked-lines.ts";
import { itemsOf, moved, type PendingFile, type PendingItem } from "../../core/review/pending.ts";
import { within } from "../../core/text/hunks.ts";
import type { MarkedFile } from "../model/status.ts";
import { capitalised } from "../shared/format.ts";

/** It has neither bytes nor marked lines, which stay in the review's thread. */
export interface ListedFile extends PendingFile {
  /** How many lines an editor shows of the current text. Undefined unless that is text. */
  lineCount: number | undefined;
  /**
   * A hash of each hunk's lines, by the hunk's id. An id changes when lines above are kept, and a hash does not. Hunks
   * that are alike have none.
   */
  hashes: Map<string, string>;
}

export function listedFileOf(file: PendingFile): ListedFile {
  const lines = currentLines(file.marked);
  const alike = Map.groupBy(file.hunks, ({ removed, after }) =>
    hash("sha1", JSON.stringify([removed, textsOf(within(lines, moved(after, HEADER_LINES)))])),
  );
  const last = lines.length > HEADER_LINES ? lines.at(-1) : undefined;
  const hasText = file.counts && file.kind !== "deleted";
  return {
    ...file,
    reviewed: { ...file.reviewed, bytes: undefined },
    current: { ...file.current, bytes: undefined },
    marked: [],
    lineCount: hasText ? lines.length - HEADER_LINES + Number(/[\r\n]$/.test(last?.text ?? "\n")) : undefined,
    hashes: new Map([...alike].flatMap(([name, [hunk, other]]) => (hunk && !other ? [[hunk.id, name]] : []))),
  };
}

/** A pick that outlasts a keep or an edit elsewhere in its file, as it must if it waits or is clicked late. */
export interface LastingPick extends Picked {
  hashes: (string | undefined)[];
}

export const lasting = (file: ListedFile, picked: Picked): LastingPick => ({
  ...picked,
  hashes: picked.items.map((id) => file.hashes.get(id)),
});

/** The pick by the ids that its items have now. Undefined if any of them has changed or gone. */
export function renewed(file: ListedFile | undefined, { hashes, ...picked }: LastingPick): Picked | undefined {
  if (!file) return undefined;
  const ids = new Set(itemsOf(file).map(({ id }) => id));
  const byHash = new Map([...file.hashes].map(([id, hash]) => [hash, id]));
  const items = picked.items.map((id, at) => (ids.has(id) ? id : byHash.get(hashes[at] ?? "")));
  return items.every((id) => id !== undefined) ? { ...picked, items } : undefined;
}

/** The file's change from its reviewed text, in the form that diffs take. */
export function changeOf({ path, kind, reviewed, current, unsure, named }: PendingFile): MarkedFile {
  const from = reviewed.path === path ? undefined : reviewed.path;
  const sides = { before: reviewed.state, after: current.state };
  return { path, kind, ...sides, author: "pi", unsure, ...(from && { from }), ...(named && { named }) };
}

/** The items that are about the file and not about some of its lines, each with a phrase for it. */
export function fileItemsOf(file: PendingFile): { item: PendingItem; label: string }[] {
  const { whole, rename, mode, reviewed, current, kind } = file;
  const modes = [reviewed, current].map(({ state }) => modeOf(state).toString(8));
  const fate = kind === "added" ? "New file" : kind === "deleted" ? "Deleted file" : "Whole file";
  return [
    { item: whole, label: fate },
    { item: rename, label: `Renamed from ${reviewed.path}` },
    { item: mode, label: `Mode ${modes.join(" → ")}` },
  ].flatMap(({ item, label }) => (item ? [{ item, label }] : []));
}

/** Each item with the line at which it is shown, from the top. */
export const placesOf = (file: PendingFile): { item: PendingItem; line: number }[] => [
  ...fileItemsOf(file).map(({ item }) => ({ item, line: 0 })),
  ...file.hunks.map((item) => ({ item, line: Math.min(item.after.start, lastLineOf(file)) })),
];

const lastLineOf = ({ lineCount = Infinity }: Partial<ListedFile>) => lineCount - 1;

/** Such as `Prompt 2 "Add codes"`, or `Prompt 5 "Tidy up" and 2 earlier`. */
export function describePrompts({ prompts }: Pick<PendingItem, "prompts">, session: string | undefined): string {
  const names = prompts.map((prompt) => prompt.title + (prompt.session === session ? "" : " of another session"));
  return capitalised(names.length > 2 ? `${names.at(-1)} and ${names.length - 1} earlier` : names.join(", "));
}
