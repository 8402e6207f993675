// The keys of the review: they go from change to change across files, and act on the one at the cursor.
import { Range, Selection, TabInputTextDiff, type TextEditor, TextEditorRevealType, window } from "vscode";
import type { Picked } from "../../core/protocol.ts";
import { hunksAtLines, pick, pickLines } from "../../core/review/pending.ts";
import { fileOf } from "../diff/editors.ts";
import { inform } from "../shared/messages.ts";
import type { Decisions } from "./decisions.ts";
import { fileAt, openPendingDiff } from "./diffs.ts";
import { fileItemsOf, type LastingPick, type ListedFile, lasting, placesOf } from "./listed-file.ts";
import type { PendingFiles } from "./pending-files.ts";

interface FileLine {
  file: ListedFile;
  line: number;
}

export class ReviewCursor {
  readonly #files: PendingFiles;
  readonly #decisions: Decisions;

  constructor(files: PendingFiles, decisions: Decisions) {
    this.#files = files;
    this.#decisions = decisions;
  }

  /** Goes to the next change or the one before, and from the last file round to the first. */
  async move(by: 1 | -1): Promise<void> {
    const editor = window.activeTextEditor;
    const file = editor && (await this.#fileIn(editor));
    const path = file?.path ?? (editor && this.#files.pathOf(editor.document.uri));
    const place = this.#placeFrom(path, editor?.selection.active.line ?? 0, by);
    if (place) await this.#show(place);
    else inform("Nothing is pending.");
  }

  /**
   * Picks the selected lines, or else the change at the cursor, and moves on to the next change. If there is none at the
   * cursor it only moves, so that nothing is decided unseen.
   */
  async take(): Promise<LastingPick[]> {
    const editor = window.activeTextEditor;
    const file = editor && (await this.#fileIn(editor));
    if (!editor || !file) throw new Error("nothing is pending in the file in front");
    const picked = this.#pickIn(editor, file);
    if (picked?.lines) {
      editor.selection = new Selection(editor.selection.end, editor.selection.end);
      return [lasting(file, picked)];
    }
    if (!picked && !editor.selection.isEmpty) throw new Error("none of the selected lines is pending");
    // Another item at the top of the file may share the cursor's line.
    const place = this.#placeFrom(file.path, editor.selection.active.line - (picked ? 1 : 0), 1, picked);
    if (place) await this.#show(place);
    return picked ? [lasting(file, picked)] : [];
  }

  async #fileIn({ document }: TextEditor): Promise<ListedFile | undefined> {
    await this.#files.settled;
    return document.uri.scheme === "file" ? this.#files.inDocument(document) : fileAt(this.#files, document.uri);
  }

  #pickIn({ document, selection }: TextEditor, file: ListedFile): Picked | undefined {
    if (file.whole) return pick(file);
    const { start, end, active } = selection;
    const rejects = this.#decisions.rejectsIn(file);
    const open = fileItemsOf(file).flatMap(({ item }) => (rejects.has(item.id) ? [] : [item]));
    const lines = { start: start.line, end: end.line + Number(end.character > 0 || end.line === start.line) };
    if (document.uri.scheme !== "file") {
      // This is the reviewed text, or a note in place of it.
      const sides = file.hunks.map((hunk) => ({ ...hunk, after: hunk.before }));
      const items = file.hunks.length > 0 ? hunksAtLines(sides, lines) : open;
      return items.length > 0 ? pick(file, items) : undefined;
    }
    if (!selection.isEmpty) return pickLines(file, lines);
    const hunks = hunksAtLines(file.hunks, lines).filter(({ id }) => !rejects.has(id));
    const atLine = hunks.find(({ after }) => after.start === active.line) ?? hunks[0];
    const item = (active.line === 0 && open[0]) || atLine;
    return item && pick(file, [item]);
  }

  /** The nearest change past a line. It passes over those that are `taken` or about to be rejected. */
  #placeFrom(path: string | undefined, line: number, by: 1 | -1, taken?: Picked): FileLine | undefined {
    const inOrder = <T>(list: readonly T[]) => (by === 1 ? list : list.toReversed());
    const placesIn = (file: ListedFile) => {
      const rejects = this.#decisions.rejectsIn(file);
      const isOpen = (id: string) => !rejects.has(id) && !(file.path === taken?.path && taken.items.includes(id));
      return inOrder(placesOf(file).flatMap(({ item, line }) => (isOpen(item.id) ? [{ file, line }] : [])));
    };
    const here = this.#files.get(path);
    const further = here && placesIn(here).find((place) => (place.line - line) * by > 0);
    if (further) return further;
    const all = inOrder(this.#files.all);
    const isPast = (file: ListedFile) => path === undefined || (by === 1 ? file.path > path : file.path < path);
    return [...all.filter(isPast), ...all].values().flatMap(placesIn).next().value;
  }

  /** The next file opens as the last one was open: in a diff, or by itself. */
  async #show({ file, line }: FileLine): Promise<void> {
    const { session } = this.#files;
    if (!session) return;
    const [uri, editor] = [fileOf(session, file.path), window.activeTextEditor];
    const selection = new Range(line, 0, line, 0);
    if (editor?.document.uri.toString() === uri.toString()) {
      editor.selection = new Selection(selection.start, selection.end);
      return editor.revealRange(selection, TextEditorRevealType.InCenterIfOutsideViewport);
    }
    const { input } = window.tabGroups.activeTabGroup.activeTab ?? {};
    // A deleted or binary file is always shown in a diff, which says nothing of what the user prefers.
    const isComparing = input instanceof TabInputTextDiff && input.modified.scheme === "file";
    if (isComparing || file.lineCount === undefined) await openPendingDiff(this.#files, file, { line, asText: true });
    else await window.showTextDocument(uri, { selection });
  }
}
