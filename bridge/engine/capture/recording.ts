import { type Change, compose, type Uncovered } from "../../../core/changes.ts";
import { type ContentId, contentOf, type FileState } from "../../../core/file-state.ts";
import type { PromptRecord } from "../../../core/store/records.ts";
import type { SnapshotId } from "../../../core/store/snapshots.ts";
import { timeResolution } from "../fs/disk.ts";
import type { Named } from "../working-copy/named-paths.ts";
import type { ObservedChange } from "../working-copy/tree-update.ts";
import type { Workspace } from "../working-copy/workspace.ts";
import { type CallStart, ToolCall } from "./call.ts";
import { claimChanges, claimInFlight, ForeignClaims } from "./claims.ts";

export type Call = ToolCall<Recording>;

/** One prompt while it is being captured, and its records in the store. */
export class Recording {
  readonly key: string;
  readonly record: PromptRecord;
  /** Files that left an observed path. One of these that turns up elsewhere was renamed, not moved in. */
  readonly leftInodes = new Set<number>();
  /** Files that were moved in, and stay so however they are renamed. */
  readonly movedInInodes = new Set<number>();
  hasWritingCalls = false;
  readonly #workspace: Workspace;
  readonly #calls = new Map<Call, Change[]>();
  readonly #lastWriters = new Map<string, Call>();
  readonly #saves = new Map<string, Set<ContentId>>();

  constructor(workspace: Workspace, key: string, session: string) {
    this.#workspace = workspace;
    this.key = key;
    this.record = { session, finished: false };
  }

  get isStep(): boolean {
    return compose(this.#calls.values()).length > 0;
  }

  save(fields: Partial<PromptRecord> = {}): void {
    const { store } = this.#workspace;
    Object.assign(this.record, fields);
    store.db.transaction(() => {
      store.prompts.put(this.key, this.record.session, this.record);
      store.use(this.record.session, [this.key]);
    });
  }

  begin(start: CallStart, named: Named[]): Call {
    // A write to a file with several names changes the others too, which only a sweep can find.
    const hasTwins = named.some(({ path }) => {
      const stat = this.#workspace.disk.stat(path);
      return typeof stat !== "string" && stat.isFile() && stat.nlink > 1;
    });
    const call = new ToolCall<Recording>(this, this.#calls.size, start, named, start.isOpenEnded || hasTwins);
    this.#calls.set(call, []);
    return call;
  }

  /** Tells other processes what the call is about to write. */
  announce(call: Call): void {
    const paths = call.named.map(({ path }) => path);
    if (paths.length > 0) claimInFlight(this.#workspace, this.#keyOf(call), call.started, paths);
  }

  /** Returns the call that got the change. Records replay in order, so a path never goes back to an earlier call. */
  attribute(change: ObservedChange, call: Call): Call {
    const last = this.#lastWriters.get(change.path);
    const writer = last && last.serial > call.serial ? last : call;
    writer.note(change, this.#workspace.disk);
    this.#lastWriters.set(change.path, writer);
    return writer;
  }

  /** Notes a save in the editor. Returns the calls whose result it may alter. */
  noteSave(path: string, content: ContentId): Call[] {
    this.#saves.set(path, (this.#saves.get(path) ?? new Set<ContentId>()).add(content));
    return [...this.#calls.keys()].filter((call) => call.saw(path));
  }

  wasMadeByCall(born: number): boolean {
    return this.#calls
      .keys()
      .some(({ started, ended }) => born >= started - timeResolution(born) && born <= (ended ?? 0) + 1);
  }

  wasSaved(path: string, state: FileState): boolean {
    return this.#saves.get(path)?.has(contentOf(state) ?? "") ?? false;
  }

  /** Writes the call's result as it stands. Call it inside a transaction. */
  store(call: Call, snapshot: SnapshotId): { changes: Change[]; uncovered: Uncovered[] } {
    const { calls } = this.#workspace.store;
    const result = call.result(new ForeignClaims(this.#workspace, call.started));
    const key = this.#keyOf(call);
    this.#calls.set(call, result.changes);
    if (result.changes.length + result.uncovered.length === 0) calls.delete(key);
    else calls.put(key, this.key, { turn: call.start.turn, call: call.start.outermost, ...result, snapshot });
    if (call.ended !== undefined) claimChanges(this.#workspace, key, call.started, result.changes);
    return result;
  }

  #keyOf(call: Call): string {
    return `${this.key}#${String(call.serial).padStart(6, "0")}`;
  }
}
