// Sorts the store's records into a list of events for each file, following the file through its renames.
import { type Change, compose, describeChanges } from "../changes.ts";
import { type FileState, isFolder } from "../file-state.ts";
import { parseHead } from "../git/effects.ts";
import type { ContentReader } from "../renames.ts";
import type { CallRecord, KeepRecord, RestoreRecord, Row } from "../store/records.ts";
import { hasContent } from "./lines.ts";
import type { PromptName } from "./marked-lines.ts";
import type { FileEvent, Stored } from "./replay.ts";

/** One record's part in the review. */
export type Happening = { id: string; time: number } & (
  | { kind: "call"; prompt: PromptName; changes: MovingChange[]; imported: ReadonlyMap<string, string> }
  | { kind: "restore"; key: string; record: RestoreRecord }
  | { kind: "keep"; record: KeepRecord }
  /** Someone other than Pi moved a file. */
  | { kind: "move"; from: string; to: string }
  /** `files` holds the new commit's version of each path that differs from the old one's. */
  | { kind: "commit"; files: ReadonlyMap<string, FileState>; by: string | undefined }
);

/** With `from`, the file came from that path, and `before` is what it held there. */
type MovingChange = Change & { from?: string };

/** All that has happened to one file, under any of its names. */
export interface FileLog {
  path: string;
  names: Set<string>;
  events: FileEvent[];
  named: Change["named"];
  /** The time at which it was last known to be at `path`, if it was left there. */
  seenAt?: number | undefined;
  /** It came from a place that is not covered, so it may be the only copy. */
  movedIn: boolean;
  /** The log of an absent file whose name a restore gave to this one. It is back when this one leaves again. */
  hides?: FileLog | undefined;
}

/** A prompt's calls, in which each rename is one change. It takes the place of the first change to the new path. */
export function callsOf(
  prompt: PromptName,
  calls: readonly Pick<Row<CallRecord>, "serial" | "time" | "record">[],
  contents: ContentReader,
): Happening[] {
  const sequence = calls.map(({ record }) => record.changes);
  const renames = describeChanges(compose(sequence), sequence, contents).filter(({ from }) => from !== undefined);
  const lists: (MovingChange | undefined)[][] = sequence.map((changes) => [...changes]);
  const places = Map.groupBy(
    renames.length > 0 ? sequence.flatMap((changes, call) => changes.map((change, at) => ({ change, call, at }))) : [],
    ({ change }) => change.path,
  );
  for (const { path, from = "" } of renames) {
    const [arrivals = [], departures = []] = [places.get(path), places.get(from)];
    const [arrival, departure] = [arrivals[0], departures.at(-1)];
    const isInOrder = arrival && departure && departures.slice(0, -1).every(({ call }) => call < arrival.call);
    if (!isInOrder || !hasContent(departure.change.before)) continue;
    lists[departure.call]?.splice(departure.at, 1, undefined);
    lists[arrival.call]?.splice(arrival.at, 1, { ...arrival.change, from, before: departure.change.before });
  }
  let time = 0;
  return calls.map(({ serial, record, ...call }, at) => {
    // A record that is written again gets a new time, but the calls keep their order.
    time = Math.max(time, call.time);
    const changes = lists[at]?.filter((change) => change !== undefined) ?? [];
    const imported = new Map(record.git?.flatMap((effect) => effect.imported));
    return { kind: "call", id: `call ${serial}`, time, prompt, changes, imported };
  });
}

/** The commit that HEAD was at, at some time. It is "" if there was none. */
export interface HeadAt {
  time: number;
  commit: string;
  by?: string;
}

/** Where HEAD was when a prompt began, and around each of its calls that used git. */
export function headsOf(key: string, startHead: string, calls: readonly Row<CallRecord>[]): HeadAt[] {
  let time = 0;
  const heads = calls.flatMap((call) => {
    time = Math.max(time, call.time);
    return (call.record.git ?? []).flatMap((effect) => [
      { time: time - 0.5, commit: parseHead(effect.head.before).commit },
      { time: time + 0.5, commit: parseHead(effect.head.after).commit, by: key },
    ]);
  });
  return [{ time: (calls[0]?.time ?? 0) - 0.5, commit: startHead }, ...heads];
}

/** Turns a blob id from git, or a state that ends in one, into the store's form. */
export type Translate = <Text extends string>(text: Text) => Text;

export class FileLogs {
  /** By the path that each file has now. */
  readonly files = new Map<string, FileLog>();
  /** The last change of Pi's to each folder that it created or deleted. */
  readonly folders = new Map<string, Change>();
  /** The files that others have moved since Pi's last call, by their old names. */
  readonly #justMoved = new Map<string, FileLog>();
  readonly #changesByPrompt = new Map<string, { log: FileLog; before: Stored }[]>();
  readonly #translate: Translate;

  /** `happenings` are oldest first. */
  constructor(happenings: readonly Happening[], translate: Translate = (text) => text) {
    this.#translate = translate;
    for (const happening of happenings) this.#add(happening);
  }

  #add(happening: Happening): void {
    const { id } = happening;
    if (happening.kind === "call") {
      this.#justMoved.clear();
      for (const change of happening.changes) this.#addChange(happening, change);
    } else if (happening.kind === "restore") this.#addRestore(happening);
    else if (happening.kind === "move") this.#addMove(happening);
    else if (happening.kind === "keep") {
      for (const kept of happening.record.files) this.files.get(kept.path)?.events.push({ kind: "keep", id, ...kept });
    } else {
      for (const [path, state] of happening.files) {
        // A commit is noticed late, so it may be older than a move.
        const log = this.files.get(path) ?? (hasContent(state) ? this.#justMoved.get(path) : undefined);
        log?.events.push({ kind: "commit", id, version: { path, state: this.#translate(state) }, by: happening.by });
      }
    }
  }

  /** The new name needs no event, as it is one more of the differences that count as someone else's edit. */
  #addMove({ from, to, time }: Extract<Happening, { kind: "move" }>): void {
    const log = this.files.get(from);
    if (!log || this.files.has(to)) return;
    this.#move(log, from, to);
    this.#justMoved.set(from, log);
    log.seenAt = time + 1;
  }

  #addChange(call: Extract<Happening, { kind: "call" }>, change: MovingChange): void {
    const { id, prompt, imported } = call;
    const { from = change.path, ...own } = change;
    const { path } = own;
    // The deletion of the file that had the new name may be pending too, and a reject must bring both back.
    if (from !== path && this.files.has(path)) {
      this.#addChange(call, { ...own, path: from, after: "absent" });
      this.#addChange(call, { ...own, before: "absent" });
      return;
    }
    if (isFolder(change.before) !== isFolder(change.after)) this.folders.set(path, change);
    if (!hasContent(change.before) && !hasContent(change.after)) return;
    const log = this.files.get(from) ?? { path, names: new Set([from]), events: [], named: undefined, movedIn: false };
    this.#move(log, from, path);
    log.named = change.named;
    log.seenAt = hasContent(change.after) ? call.time : undefined;
    log.movedIn ||= change.movedIn === true;
    const [before, after] = [
      { path: from, state: change.before },
      { path, state: change.after },
    ];
    const changes = this.#changesByPrompt.get(prompt.key) ?? [];
    changes.push({ log, before });
    this.#changesByPrompt.set(prompt.key, changes);
    const blob = imported.get(path);
    log.events.push({
      kind: "change",
      id: `${id} ${from}`,
      before,
      after,
      prompt,
      change,
      imported: blob && this.#translate(blob),
    });
  }

  /** A restore has renamed a file if it removed it, and added one under a name that the file once had. */
  #addRestore({ id, key, time, record }: Extract<Happening, { kind: "restore" }>): void {
    const arrivals = new Map(record.changes.filter(({ before }) => !hasContent(before)).map((one) => [one.path, one]));
    const found = record.changes.flatMap((change) => {
      const log = this.files.get(change.path);
      const names = log && !hasContent(change.after) ? [...log.names] : [];
      const target = names.map((name) => arrivals.get(name)).find((one) => one && hasContent(one.after)) ?? change;
      return log ? [{ log, change, target }] : [];
    });
    const { undone = [] } = record;
    const rejected = new Map(record.rejected?.map((picked) => [picked.path, picked]));
    const isMerge = (record.op === "revert" && record.action?.op !== "take") || record.keptEdits === true;
    const movedTo = new Set(found.flatMap(({ change, target }) => (target === change ? [] : [target])));
    for (const { log, change, target } of found.filter((one) => !movedTo.has(one.change))) {
      this.#move(log, change.path, target.path);
      log.seenAt = hasContent(target.after) ? time : undefined;
      const [before, after] = [
        { path: change.path, state: change.before },
        { path: target.path, state: target.after },
      ];
      log.events.push({
        kind: "restore",
        id,
        key,
        before,
        after,
        undone,
        isMerge,
        rejected: rejected.get(change.path),
      });
    }
    // An undo writes nothing to a file on which its steps cancel out, but it takes them back all the same.
    const done = new Set([...found.map(({ log }) => log.path), ...(record.left ?? [])]);
    for (const { log, before } of isMerge ? [] : undone.flatMap((step) => this.#changesByPrompt.get(step) ?? [])) {
      if (done.has(log.path) || before.path !== log.path) continue;
      done.add(log.path);
      log.events.push({ kind: "restore", id, key, before, after: before, undone, isMerge });
    }
  }

  #move(log: FileLog, from: string, to: string): void {
    if (from !== to) {
      if (log.hides) this.files.set(from, log.hides);
      else this.files.delete(from);
      log.hides = this.files.get(to);
    }
    this.files.set(to, log);
    log.names.add(to);
    log.path = to;
  }
}
