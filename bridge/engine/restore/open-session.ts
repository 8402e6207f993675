import type { Change } from "../../../core/changes.ts";
import { isObserved } from "../../../core/file-state.ts";
import { afterMove, afterStep, hasDrift } from "../../../core/history/drift.ts";
import { History, type Item } from "../../../core/history/history.ts";
import { HASH_ONLY } from "../../../core/read-state.ts";
import { type EntryOutline, lastStoreOf } from "../../../core/session/entries.ts";
import { type Lock, leaseName, tryLock } from "../../../core/store/locks.ts";
import type { Drift, SessionRecord } from "../../../core/store/records.ts";
import type { Workspace } from "../working-copy/workspace.ts";
import { CurrentFiles, withoutImpossibleRenames } from "./current-files.ts";

export interface SessionStart {
  id: string;
  file: string | undefined;
  cwd: string;
  pi: SessionRecord["pi"];
  outlines: EntryOutline[];
  leaf: string | null;
}

/** What a branch has done to the files: the steps in effect, and how far the disk is known to be from that. */
export interface BranchEffect extends Drift {
  steps: readonly Item[];
}

/** What a restore is planned from. */
export interface SessionView {
  readonly id: string;
  readonly history: History;
  readonly record: Drift;
  readonly token: string;
}

/** The session that this Pi has open: its history, its lease, and the files that are out of sync with its branch. */
export class OpenSession {
  readonly id: string;
  readonly file: string | undefined;
  readonly history: History;
  readonly record: SessionRecord;
  /** The store of its last step when it was opened, which may not be this one. */
  readonly lastStore: string | undefined;
  readonly #workspace: Workspace;
  #lease: Lock | undefined;

  constructor(workspace: Workspace, { id, file, cwd, pi, outlines, leaf }: SessionStart) {
    const { store } = workspace;
    this.#workspace = workspace;
    this.id = id;
    this.file = file;
    this.lastStore = lastStoreOf(outlines);
    this.history = new History(() => store, store.id);
    this.history.update(outlines, leaf);
    this.record = { drift: [], masked: [], ...store.sessions.get(id), file, cwd, ...(pi && { pi }) };
    this.holdLease();
    const keys = outlines.flatMap((outline) => {
      if (outline.kind === "ours" && outline.data.kind === "restore") return [outline.data.id];
      return outline.kind === "user" || (outline.kind === "ours" && outline.data.kind === "run") ? [outline.key] : [];
    });
    store.db.transaction(() => {
      store.use(id, keys);
      this.#save();
    });
  }

  get drift(): Change[] {
    return this.record.drift;
  }

  /** Takes in what recovery from a crash has done to the session's records. */
  reread(): void {
    const stored = this.#workspace.store.sessions.get(this.id);
    this.record.drift = stored?.drift ?? [];
    this.record.gitDrift = stored?.gitDrift;
    this.history.invalidate();
  }

  /** Takes the lock that marks the session as open here. Returns false while another Pi holds it. */
  holdLease(): boolean {
    this.#lease ??= tryLock(this.#workspace.store.folder, leaseName(this.id), 50);
    return this.#lease !== undefined;
  }

  /** Text that changes whenever a restore would mean something else. */
  get token(): string {
    const { undo, redo } = this.history.stacks;
    const calls = undo.reduce((sum, step) => sum + step.sequence.length, 0);
    return [
      this.history.items.at(-1)?.key,
      calls,
      undo.length,
      redo.length,
      this.drift.length,
      this.record.gitDrift?.length,
    ].join();
  }

  get effect(): BranchEffect {
    const { drift, masked, gitDrift } = this.record;
    return { steps: this.history.stacks.undo, drift, masked, gitDrift };
  }

  /** Works out the drift after a move from another branch or session. Returns a step whose files cannot be synced. */
  arriveFrom(old: BranchEffect): Item | undefined {
    const { drift, lost } = this.#driftOn(this.history, old);
    this.#save(drift);
    return lost;
  }

  /** The session as it would be after a move to the branch that ends at `leaf`. Nothing is changed. */
  afterMoveTo(leaf: string | null): SessionView & { lost: Item | undefined } {
    const history = this.history.at(leaf);
    const { drift, lost } = this.#driftOn(history, this.effect);
    return { id: this.id, history, record: drift, token: this.token, lost };
  }

  #driftOn(history: History, old: BranchEffect): { drift: Drift; lost: Item | undefined } {
    const { drift, masked, gitDrift, lost } = afterMove(old, old.steps, history.stacks.undo);
    const { disk } = this.#workspace;
    const files = new CurrentFiles(disk, drift, (path, stat) => disk.read(path, stat, HASH_ONLY));
    const differing = drift.filter(({ path, after }) => isObserved(after) && files.stateOf(path) !== after);
    return { drift: { drift: withoutImpossibleRenames(differing, files), masked, gitDrift }, lost };
  }

  noteStep(key: string): void {
    const step = hasDrift(this.record) ? this.history.find(key) : undefined;
    this.#save(step && afterStep(this.record, step));
  }

  /** Keeps sub-agents from adding to what was undone, and drops the recovered edits that the undo has saved again. */
  closePrompts(steps: readonly Item[], saved: readonly { changes: Change[] }[]): void {
    const { history } = this;
    const { store } = this.#workspace;
    const versions = new Set(saved.flatMap(({ changes }) => changes.map(({ path, before }) => `${before} ${path}`)));
    store.db.transaction(() => {
      for (const { key } of history.items.slice(history.items.findLastIndex((item) => item.key === steps[0]?.key))) {
        const prompt = store.prompts.get(key);
        if (prompt?.openEnded && !prompt.isClosed)
          store.prompts.put(key, prompt.session, { ...prompt, isClosed: true });
        for (const row of prompt ? store.recovered.ownedBy(key) : []) {
          if (row.record.changes.every(({ path, before }) => versions.has(`${before} ${path}`)))
            store.recovered.delete(row.key);
        }
      }
    });
  }

  #save(drift?: Drift): void {
    this.#workspace.store.sessions.put(this.id, this.id, Object.assign(this.record, drift));
  }

  close(): void {
    this.#lease?.release();
    this.#lease = undefined;
  }
}
