// This folder derives a branch's history from its entries and the store. The bridge and each window run the same code,
// so history is never sent between them.
import { type Change, compose, invert, type Uncovered } from "../changes.ts";
import { chainsOf, type GitEffect } from "../git/effects.ts";
import { Branch, type PromptSpan, type RestoreSpan, type Span } from "../session/branch.ts";
import type { EntryOutline, RestoreEntry } from "../session/entries.ts";
import { SessionTree } from "../session/tree.ts";
import type { CallRecord, Missing, PromptRecord, RestoreRecord } from "../store/records.ts";
import type { SnapshotId } from "../store/snapshots.ts";
import type { Store } from "../store/store.ts";
import { firstLine } from "../words.ts";

interface Recorded {
  key: string;
  time: number;
  /** How a sentence names it: `prompt 3 "Add a test"`, or a restore's title. */
  title: string;
  /** The net change: Pi's own for a prompt, what was written for a restore. */
  changes: Change[];
  /** The same changes, call by call. */
  sequence: Change[][];
  /** What a prompt's calls did to git's state, in order. A revert does nothing to it. */
  git: GitEffect[];
  /** Whether it is a unit of undo. Undo refuses a step that is `missing`, and never skips it. */
  isStep: boolean;
  missing: Missing | undefined;
  head: string | undefined;
}

export interface Prompt extends Recorded, Pick<PromptSpan, "kind" | "entry" | "last" | "number" | "text"> {
  /** The session that ran it. For a prompt that a fork inherited, that is another session. */
  session: string | undefined;
  before: SnapshotId | undefined;
  after: SnapshotId | undefined;
  /** The calls on this branch that changed something. */
  calls: CallRecord[];
  uncovered: Uncovered[];
  /** Why only named paths were covered. */
  limited: string | undefined;
  openEnded: PromptRecord["openEnded"];
  /** Its record says that it began and has not ended: it is running, or its Pi died. */
  isUnfinished: boolean;
}

export interface Restore extends Recorded, Pick<RestoreEntry, "op" | "through"> {
  kind: "restore";
  status: RestoreRecord["status"] | undefined;
  keptEdits: boolean;
  /** The paths that an undo left as they were. */
  left: readonly string[];
  /** What was asked for, if it is known. */
  action: RestoreRecord["action"];
}

/** An item is never mutated. One that changes is replaced, so its identity can key a cache. */
export type Item = Prompt | Restore;

export interface Undone {
  step: Item;
  /** What a redo applies. */
  sequence: Change[][];
}

export interface Stacks {
  /** The last is the next to undo. */
  undo: Item[];
  /** The last is the next to redo. */
  redo: Undone[];
  /** The keys of the steps that are not in effect, also where redo has since ended. */
  undone: Set<string>;
}

const CLEANED: Missing = { reason: "cleaned", detail: "its snapshots were cleaned up, or the store was deleted" };
const CLEARED: Missing = { reason: "cleaned", detail: "it has no record, and this session's history was cleaned up" };
const UNRECORDED: Missing = { reason: "unrecorded", detail: "it ran while the bridge was not recording" };
const UNKNOWN: Missing = { reason: "unrecorded", detail: "it ran without the bridge, or its record was removed" };
const ELSEWHERE: Missing = { reason: "elsewhere", detail: "it was recorded in another folder" };

type CallChanges = Pick<Prompt, "calls" | "sequence" | "changes" | "git">;

interface CallsRead {
  key: string;
  /** A record that is rewritten gets a new serial, so equal serials mean equal records. */
  serials: string;
  stored: CallRecord[];
  composed?: CallChanges;
}

/** Composes the calls' changes. Returns `known` if it has the same calls, so that caches keyed on its parts hold. */
function changesOf(calls: CallRecord[], known: CallChanges | undefined): CallChanges {
  if (known?.calls.length === calls.length && known.calls.every((call, at) => call === calls[at])) return known;
  const sequence = calls.map((call) => call.changes);
  return { calls, sequence, changes: compose(sequence), git: calls.flatMap((call) => call.git ?? []) };
}

/** The prompts, restores and stacks of a session's active branch: a pure function of its entries and the store. */
export class History {
  readonly tree: SessionTree;
  readonly #store: () => Store | undefined;
  readonly #storeId: string;
  readonly #cache = new Map<string, Item>();
  /** The calls that were read last. A running prompt is read again at each entry, and its calls may be huge. */
  #lastRead: CallsRead | undefined;
  readonly #otherBranches = new Map<string, History>();
  #branch = new Branch();
  #items: Item[] | undefined;
  #stacks: Stacks | undefined;

  /** `store` gives undefined while the workspace has no store. `storeId` is the base name of the store's folder. */
  constructor(store: () => Store | undefined, storeId: string, tree = new SessionTree()) {
    this.#store = store;
    this.#storeId = storeId;
    this.tree = tree;
  }

  /** Adds new entries from anywhere in the session, and moves to the branch that ends at `leaf`. */
  update(outlines: Iterable<EntryOutline>, leaf: string | null): void {
    const stepped = this.tree.add(outlines);
    const from = this.leaf;
    const path = this.tree.pathTo(leaf, from);
    if (from !== null && leaf !== from && path[0]?.parent !== from) {
      this.#branch = new Branch();
      this.invalidate();
    }
    const changed = [...stepped, ...this.#branch.extend(path)];
    if (changed.length > 0) this.invalidate(changed);
  }

  /** The history of the branch that ends at any entry. Later changes to this history do not keep it up to date. */
  at(leaf: string | null): History {
    const history = new History(this.#store, this.#storeId, this.tree);
    history.update([], leaf);
    return history;
  }

  /** Like `at`, for an entry that ends a branch. It is kept, and hears of the same changes to the store. */
  otherBranch(leaf: string): History {
    const other = this.#otherBranches.get(leaf) ?? this.at(leaf);
    this.#otherBranches.set(leaf, other);
    return other;
  }

  /** Says that the store's records for these keys, or for any, have changed. */
  invalidate(keys?: Iterable<string>): void {
    for (const [leaf, other] of this.#otherBranches) {
      if (this.tree.leaves.has(leaf)) other.invalidate(keys);
      else this.#otherBranches.delete(leaf);
    }
    if (!keys) {
      this.#cache.clear();
      this.#lastRead = undefined;
    }
    for (const key of keys ?? []) this.#cache.delete(key);
    this.#items = this.#stacks = undefined;
  }

  get leaf(): string | null {
    return this.path.at(-1)?.id ?? null;
  }

  /** The branch's entries, oldest first. The array grows with the branch, and a move to another branch replaces it. */
  get path(): readonly EntryOutline[] {
    return this.#branch.path;
  }

  get hasNewerEntries(): boolean {
    return this.#branch.hasNewerEntries;
  }

  /** The prompts and restores, oldest first. Throws if the store cannot be read. */
  get items(): readonly Item[] {
    this.#items ??= this.itemsOf(this.spans);
    return this.#items;
  }

  /** The prompts and restores as the entries alone describe them, which costs no reading of the store. */
  get spans(): readonly Span[] {
    return this.#branch.spans;
  }

  itemsOf(spans: readonly Span[]): Item[] {
    return spans
      .map((span) => this.#item(span))
      .filter((item) => item.kind === "prompt" || item.status !== "rolled back");
  }

  get prompts(): Prompt[] {
    return this.items.filter((item) => item.kind === "prompt");
  }

  find(key: string): Item | undefined {
    return this.items.findLast((item) => item.key === key);
  }

  get stacks(): Stacks {
    this.#stacks ??= stacksOf(this.items);
    return this.#stacks;
  }

  #item(span: Span): Item {
    let item = this.#cache.get(span.key);
    if (!item) {
      item = span.kind === "prompt" ? this.#prompt(span) : this.#restore(span);
      this.#cache.set(span.key, item);
    }
    return item;
  }

  #prompt({ turns, ...span }: PromptSpan): Prompt {
    const store = this.#store();
    const record = store?.prompts.get(span.key);
    const read: Pick<CallsRead, "stored" | "composed"> =
      store && record ? this.#readCalls(store, span.key) : { stored: [] };
    const { stored } = read;
    // If Pi died or is still working, the last turn's calls may have changed files but have no result entry.
    const openTurn = record?.finished ? undefined : stored.at(-1)?.turn;
    const onBranch = stored.filter(({ turn, call }) =>
      turn === openTurn ? turns.has(turn) : turns.get(turn)?.has(call),
    );
    read.composed = changesOf(onBranch, read.composed);
    const { calls, sequence, changes, git } = read.composed;
    const entry = this.tree.stepEntries.get(span.key);
    let missing = record?.missing;
    if (entry?.failed) missing ??= { reason: "failed", detail: entry.failed };
    if (!record) missing ??= this.#whyUnknown(span);
    const isWhole = calls.length === stored.length;
    return {
      ...span,
      title: `prompt ${span.number} "${firstLine(span.text, 50)}"`,
      session: record?.session,
      before: record?.before,
      after: (isWhole ? record?.after : undefined) ?? calls.at(-1)?.snapshot ?? record?.before,
      calls,
      sequence,
      changes,
      git,
      uncovered: [...new Map(calls.flatMap((call) => call.uncovered).map((gap) => [gap.path, gap])).values()],
      limited: record?.limited,
      openEnded: record?.openEnded,
      isUnfinished: record?.finished === false,
      head: record?.head,
      missing,
      isStep: missing ? turns.size > 0 && Boolean(entry ?? record?.hadStep) : changes.length + chainsOf(git).length > 0,
    };
  }

  #readCalls(store: Store, key: string): CallsRead {
    const last = this.#lastRead;
    if (last?.key === key && last.serials === store.calls.serialsOwnedBy(key).join()) return last;
    const rows = store.calls.ownedBy(key);
    this.#lastRead = { key, serials: rows.map((row) => row.serial).join(), stored: rows.map((row) => row.record) };
    return this.#lastRead;
  }

  /**
   * Says why a prompt has no record. One that changed nothing has no step entry, but an earlier step entry shows that
   * the bridge had been in use.
   */
  #whyUnknown({ key, time }: Pick<PromptSpan, "key" | "time">): Missing {
    const { stepEntries, firstStepTime } = this.tree;
    const entry = stepEntries.get(key);
    if (entry) return entry.store === this.#storeId ? CLEANED : ELSEWHERE;
    // Once the record of a step is lost, the lack of another record says nothing about the bridge.
    const first = stepEntries.values().find((step) => step.store === this.#storeId && !step.failed);
    if (first && !this.#store()?.prompts.get(first.prompt)) return CLEARED;
    return firstStepTime < time ? UNKNOWN : UNRECORDED;
  }

  #restore({ key, time, data }: RestoreSpan): Restore {
    const record = this.#store()?.restores.get(key);
    // Unsaved text that a merge wrote out is the user's edit, and is no part of what an undo or a redo takes back.
    const changes = (record?.changes ?? [])
      .map(({ usersVersion, ...change }) => ({ ...change, before: usersVersion ?? change.before }))
      .filter(({ before, after }) => before !== after);
    return {
      kind: "restore",
      key,
      time,
      op: data.op,
      ...(data.through === undefined ? {} : { through: data.through }),
      title: record?.title ?? `an earlier ${data.op}`,
      status: record?.status,
      action: record?.action,
      left: record?.left ?? [],
      keptEdits: record?.keptEdits ?? false,
      changes,
      sequence: [changes],
      git: [],
      head: record?.head,
      missing: !record || record.status === "cleaned" ? CLEANED : undefined,
      isStep: data.op === "revert",
    };
  }
}

/** How many undos and redos are possible: each stack counts down to its first step that is missing. */
export function reachOf({ undo, redo }: Stacks): { undo: number; redo: number } {
  return {
    undo: undo.length - 1 - undo.findLastIndex((step) => step.missing),
    redo: redo.length - 1 - redo.findLastIndex(({ step }) => step.missing),
  };
}

function stacksOf(items: readonly Item[]): Stacks {
  const stacks: Stacks = { undo: [], redo: [], undone: new Set() };
  const { undo, redo, undone } = stacks;
  for (const item of items) {
    if (item.isStep) {
      undo.push(item);
      redo.length = 0;
    } else if (item.kind === "restore" && item.op === "undo") {
      const at = undo.findLastIndex((step) => step.key === item.through);
      const left = new Set(item.left);
      for (const step of at < 0 ? [] : undo.splice(at).reverse()) {
        const sequence =
          left.size > 0 ? step.sequence.map((changes) => changes.filter(({ path }) => !left.has(path))) : step.sequence;
        redo.push({ step, sequence: item.keptEdits ? [invert(item.changes)] : sequence });
        undone.add(step.key);
      }
    } else if (item.kind === "restore" && item.op === "redo") {
      const at = redo.findLastIndex(({ step }) => step.key === item.through);
      for (const { step } of at < 0 ? [] : redo.splice(at).reverse()) {
        undo.push(step);
        undone.delete(step.key);
      }
    }
  }
  return stacks;
}
