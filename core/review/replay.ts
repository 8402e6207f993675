// Works out a file's marked lines from the things that have happened to it. These are the rules of the review.
import type { Change } from "../changes.ts";
import type { ContentId, FileState } from "../file-state.ts";
import type { PickedLines } from "../store/records.ts";
import { hasContent, isText, isTextFile, MODE_LINE, modeLineLike, withoutLineEnd } from "./lines.ts";
import {
  changedByPi,
  currentLines,
  isPending,
  linesAt,
  type Mark,
  type MarkedLine,
  type MarkedLines,
  marksOf,
  type PromptName,
  realigned,
  reviewedLines,
  textsOf,
  withKept,
  withRejected,
} from "./marked-lines.ts";
import { changedByOthers, marksHeldBy, withReturned } from "./others-edits.ts";

/** What a path held at some moment. */
export interface Stored {
  path: string;
  state: FileState;
}

/** `id` is the same each time that the event is read from the same records. */
export type FileEvent = { id: string } & (
  | {
      kind: "change";
      before: Stored;
      after: Stored;
      prompt: PromptName;
      change: Change;
      /** The blob that the call brought in from a commit which it did not create. It is "" for a deletion. */
      imported: ContentId | undefined;
    }
  /** `undone` holds the keys of the steps that an undo took back. A `merge` made a version that may be new. */
  | {
      kind: "restore";
      key: string;
      before: Stored;
      after: Stored;
      undone: readonly string[];
      isMerge: boolean;
      rejected?: PickedLines | undefined;
    }
  | ({ kind: "keep" } & PickedLines)
  /** HEAD moved to a commit with another version. `by` is the key of the prompt that made the commit, if one did. */
  | { kind: "commit"; version: Stored; by: string | undefined }
);

export const idOf = ({ path, state }: Stored) => `${state} ${path}`;

/**
 * Leaves out the events up to the last moment at which the whole file was kept or committed, as they no longer matter.
 * They still do if a later restore may return to a version from before it. So do those since the moment before, if
 * someone else edited the file among them, as that may have been a stash which is yet to be popped.
 */
export function unsettled(events: readonly FileEvent[]): FileEvent[] {
  const lastReturn = events.findLastIndex((event) => event.kind === "restore" && !event.isMerge);
  const hasOwnCommit = events.some((event) => event.kind === "commit" && event.by !== undefined);
  const settlesAll = (event: FileEvent, previous: FileEvent | undefined) => {
    const state = previous && "after" in previous ? previous.after.state : undefined;
    if (event.kind === "keep") return !event.ranges && event.state === state;
    return event.kind === "commit" && !hasOwnCommit && event.version.state === state;
  };
  const startBefore = (end: number) =>
    events.findLastIndex((event, at) => at < end && at > lastReturn && settlesAll(event, events[at - 1])) + 1;
  const last = startBefore(events.length);
  const previous = startBefore(last - 1);
  const writes = events.slice(previous, last).filter((event) => "after" in event);
  const wasEdited = writes.some(({ before }, at) => at > 0 && before.state !== writes[at - 1]?.after.state);
  const rest = events.slice(wasEdited ? previous : last);
  return rest.some(({ kind }) => kind === "change") ? rest : [];
}

/**
 * Whether anything is pending, if the states alone show it. They do where only Pi's own changes, undos and redos have
 * led from version to version up to the current one, as the first version is then still the reviewed one.
 */
export function isPendingByStates(events: readonly FileEvent[], current: Stored): boolean | undefined {
  const versions: string[] = [];
  for (const event of events) {
    if (event.kind !== "change" && event.kind !== "restore") return undefined;
    if (versions.length === 0) versions.push(idOf(event.before));
    const isPlain =
      event.kind === "change"
        ? event.imported === undefined
        : !event.isMerge && !event.rejected && versions.includes(idOf(event.after));
    if (!isPlain || versions.at(-1) !== idOf(event.before)) return undefined;
    versions.push(idOf(event.after));
  }
  const first = events[0];
  if (!first || !("before" in first) || versions.at(-1) !== idOf(current)) return undefined;
  return versions[0] !== idOf(current) && (hasContent(first.before.state) || hasContent(current.state));
}

/** Applies events in order. Whatever differs between one event's version and the next one's is someone else's edit. */
export class Replay {
  lines: MarkedLines = [];
  /** The version that `lines` has as its current text. */
  version: Stored | undefined;
  readonly #linesOf: (version: Stored) => string[];
  readonly #kept = new Set<Mark>();
  /** The lines as they were when someone else last took out all that was pending, as a stash does. */
  #setAside: MarkedLines = [];
  /** The marks that their own prompt committed, which no commit keeps. */
  readonly #committedByPi = new Set<Mark>();
  /** The lines as they were at each version that a restore returns to, and before each step that is undone. */
  readonly #earlier = new Map<string, MarkedLines | undefined>();

  /** `events` must hold every restore that will be applied. */
  constructor(events: readonly FileEvent[], linesOf: (version: Stored) => string[]) {
    this.#linesOf = linesOf;
    for (const event of events) {
      if (event.kind !== "restore") continue;
      for (const step of ["", ...event.undone]) this.#earlier.set(step + idOf(event.after), undefined);
    }
  }

  /** Whether nothing is pending, whatever the file now holds. */
  get isSettled(): boolean {
    return !this.lines.some(isPending) && !this.#setAside.some(isPending);
  }

  apply(event: FileEvent): void {
    switch (event.kind) {
      case "change":
        this.#applyChange(event);
        break;
      case "restore":
        this.#applyRestore(event);
        break;
      case "keep":
        // The version that the user saw may lack Pi's latest change, which must stay pending.
        this.#keep(marksOf(linesAt(this.linesFor(event), event.ranges)));
        break;
      case "commit":
        this.#applyCommit(event);
        // Prompts whose changes had cancelled out must not be named in a later hunk on the same lines.
        if (!this.lines.some(isPending)) this.lines = currentLines(this.lines);
    }
  }

  /** The marked lines if the file now has these. It changes nothing here. */
  linesFor(version: Stored, texts = () => this.#linesOf(version)): MarkedLines {
    if (this.version && idOf(this.version) === idOf(version)) return this.lines;
    const edited = changedByOthers(this.lines, texts());
    const lines = this.#setAside.some(isPending) ? withReturned(this.#setAside, this.lines, edited) : edited;
    return lines.some(isPending) ? realigned(lines) : lines;
  }

  #applyChange({ before, after, prompt, change, imported }: Extract<FileEvent, { kind: "change" }>): void {
    this.#reach(before, prompt.key);
    const isImported = imported !== undefined && (imported ? after.state.endsWith(imported) : after.state === "absent");
    if (isImported) {
      this.#reach(after);
      return;
    }
    const earlier = new Set(imported ? marksOf(this.lines) : []);
    const mark = { prompt, unsure: change.unsure, mayHoldEdits: change.mayHoldEdits === true };
    this.#arrive(after, changedByPi(this.lines, this.#linesOf(after), mark));
    if (!imported) return;
    const source = { path: after.path, state: (after.state.slice(0, -imported.length) + imported) as FileState };
    this.#keep(
      this.#heldBy(this.#linesOf(source))
        .flat()
        .filter((held) => !earlier.has(held)),
    );
  }

  /** A restore that returns to a version brings back what was pending then, less what has been kept since. */
  #applyRestore({ key, before, after, undone, isMerge, rejected }: Extract<FileEvent, { kind: "restore" }>): void {
    this.#reach(before, key);
    if (rejected) {
      // Among repeated lines, a diff of the two versions could not tell which of them came back.
      this.#reach(rejected);
      this.lines = withRejected(this.lines, new Set(linesAt(this.lines, rejected.ranges)));
      this.version = undefined;
    }
    const steps = isMerge ? [] : [...undone, ""];
    const earlier = steps.map((step) => this.#earlier.get(step + idOf(after))).find(Boolean);
    if (earlier) this.#arrive(after, withKept(earlier, this.#kept));
    else this.#reach(after);
  }

  /** A hunk that its own prompts committed stays pending, until a commit holds later work or other text inside it. */
  #applyCommit({ version, by }: Extract<FileEvent, { kind: "commit" }>): void {
    if (this.isSettled) return;
    const texts = this.#linesOf(version);
    if (this.#setAside.some(isPending)) this.#keep(marksHeldBy(this.#setAside, texts).flat());
    if (!this.lines.some(isPending)) return;
    const committed = new Set(texts.map(withoutLineEnd));
    const isAltered = ({ text, edit }: MarkedLine) => edit || (isText(text) && !committed.has(withoutLineEnd(text)));
    const altered = new Set(marksOf(currentLines(this.lines).filter(isAltered)));
    const isSpared = (mark: Mark) => this.#committedByPi.has(mark) && !altered.has(mark);
    const held = this.#heldBy(texts).filter((marks) => !marks.every(isSpared));
    for (const mark of held.flat()) if (mark.prompt.key === by) this.#committedByPi.add(mark);
    this.#keep(held.flat().filter((mark) => mark.prompt.key !== by));
  }

  /** The marks that a version from git holds, hunk by hunk. */
  #heldBy(texts: readonly string[]): Mark[][] {
    const [reviewed, current] = [textsOf(reviewedLines(this.lines)), textsOf(currentLines(this.lines))];
    const all = [marksOf(this.lines)];
    if (!isTextFile(texts) || !isTextFile(current))
      return texts.length === current.length && texts.at(-1) === current.at(-1) ? all : [];
    const held = marksHeldBy(this.lines, texts.with(MODE_LINE, modeLineLike(texts, [current, reviewed])));
    if (isTextFile(reviewed)) return held;
    // An added file is no longer that once a commit has some version of it.
    const header = this.lines.filter(({ text }) => !isText(text));
    return reviewed.length > 0 ? all : [[...marksOf(header), ...held.flat()]];
  }

  #keep(marks: readonly Mark[]): void {
    for (const mark of marks) this.#kept.add(mark);
    if (marks.length === 0) return;
    this.lines = withKept(this.lines, this.#kept);
    this.#setAside = withKept(this.#setAside, this.#kept);
  }

  /** `step` is the key of the step that starts from this version. */
  #reach(version: Stored, step?: string): void {
    const earlier = this.lines;
    this.#arrive(version, this.linesFor(version));
    if (step && earlier.some(isPending) && !this.lines.some(isPending)) this.#setAside = earlier;
    const name = step + idOf(version);
    if (step && this.#earlier.has(name) && !this.#earlier.get(name)) this.#earlier.set(name, this.lines);
  }

  #arrive(version: Stored, lines: MarkedLines): void {
    [this.version, this.lines] = [version, lines];
    if (this.#earlier.has(idOf(version))) this.#earlier.set(idOf(version), lines);
  }
}
