import { type Change, compose, invert } from "../core/changes.ts";
import type { Mark } from "../core/entries.ts";
import { contentId } from "../core/file-state.ts";
import { History, type Item } from "../core/history.ts";
import { type Lock, leaseName, tryLock } from "../core/store/locks.ts";
import { Present } from "./restore/present.ts";
import type { Site } from "./site.ts";

export interface SessionStart {
  id: string;
  file: string | undefined;
  cwd: string;
  marks: Mark[];
  leaf: string | null;
}

/** What a branch has done to the files: the steps in effect, and how far the disk is known to be from that. */
export interface Footing {
  steps: readonly Item[];
  drift: Change[];
}

/** The session that this Pi has open: its history, its lease, and how its branch and the files have come apart. */
export class OpenSession {
  readonly id: string;
  readonly file: string | undefined;
  readonly history: History;
  drift: Change[];
  readonly #site: Site;
  readonly #cwd: string;
  #lease: Lock | undefined;

  constructor(site: Site, { id, file, cwd, marks, leaf }: SessionStart) {
    const { store } = site;
    this.#site = site;
    this.#cwd = cwd;
    this.id = id;
    this.file = file;
    this.history = new History(() => store, store.id);
    this.history.update(marks, leaf);
    this.drift = store.sessions.get(id)?.drift ?? [];
    this.holdLease();
    const keys = marks.flatMap((mark) => {
      if (mark.kind === "ours" && mark.data.kind === "restore") return [mark.data.id];
      return mark.kind === "user" || (mark.kind === "ours" && mark.data.kind === "run") ? [mark.key] : [];
    });
    store.db.transaction(() => {
      store.use(id, keys);
      this.save();
    });
  }

  /** Takes in what recovery from a crash has done to the session's records. */
  reread(): void {
    this.drift = this.#site.store.sessions.get(this.id)?.drift ?? [];
    this.history.invalidate();
  }

  /** False while another Pi has this session open. */
  holdLease(): boolean {
    this.#lease ??= tryLock(this.#site.store.folder, leaseName(this.id), 50);
    return this.#lease !== undefined;
  }

  /** Changes whenever a restore would mean something else. */
  get token(): string {
    const { undo, redo } = this.history.stacks;
    return [this.history.items.at(-1)?.key, undo.length, redo.length, this.drift.length].join();
  }

  get footing(): Footing {
    return { steps: this.history.stacks.undo, drift: this.drift };
  }

  /**
   * Works out the drift after a move from another branch or session: only on the paths of steps where the two
   * differ. Returns a step among those that is missing, whose files can therefore not be synced.
   */
  arriveFrom(old: Footing): Item | undefined {
    const [from, to] = [partsOf(old.steps), partsOf(this.history.stacks.undo)];
    const differs = from.findIndex((part, at) => part.id !== to[at]?.id);
    const shared = differs < 0 ? from.length : differs;
    const [left, entered] = [from.slice(shared), to.slice(shared)];
    const changesOf = (parts: typeof from) => compose(parts.map((part) => part.changes));
    const { disk } = this.#site;
    const present = new Present(disk, (path, stat) => disk.read(path, stat, contentId));
    const drift = compose([old.drift, invert(changesOf(left)), changesOf(entered)]);
    this.drift = drift.filter(({ path, after }) => present.stateOf(path) !== after);
    this.save();
    return [...left, ...entered].find((part) => part.step.missing)?.step;
  }

  /** A new step makes the branch agree with the disk on its paths. */
  noteStep(changes: readonly Change[]): void {
    const paths = new Set(this.drift.length > 0 ? changes.map(({ path }) => path) : []);
    this.drift = this.drift.filter(({ path }) => !paths.has(path));
    this.save();
  }

  save(): void {
    this.#site.store.sessions.put(this.id, this.id, { file: this.file, cwd: this.#cwd, drift: this.drift });
  }

  close(): void {
    this.#lease?.release();
    this.#lease = undefined;
  }
}

/** Call by call, as two branches may part in the middle of a prompt. */
function partsOf(steps: readonly Item[]) {
  return steps.flatMap((step) =>
    (step.missing ? [[]] : step.sequence).map((changes, at) => ({ id: `${step.key}#${at}`, step, changes })),
  );
}
