// Pi processes see each other's writes, also from different workspaces where one lies in the other or a call names a
// path in it. Each appends what it is doing to a log of its own in one folder, and reads the others' logs.
import { appendFileSync, closeSync, type FSWatcher, mkdirSync, openSync, readSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Change } from "../../../core/changes.ts";
import { removeFile, watchPath } from "../../../core/files.ts";
import { namesIn } from "../../../core/locations.ts";
import { contains, toAbsolutePath, toStoredPath } from "../../../core/paths.ts";
import { DAY_MS } from "../../../core/settings.ts";
import type { NamedPath } from "../../../core/touched/named-paths.ts";
import { isAlive, type Workspace } from "../working-copy/workspace.ts";
import { namedSet, type OtherPiActivity, type Period } from "./attribution.ts";

/** A call or a restore of ours. Its paths are stored paths. */
export interface OwnActivity extends Period, Pick<OtherPiActivity, "git"> {
  key: string;
  isOpenEnded: boolean;
  named: readonly NamedPath[];
  changes?: readonly Pick<Change, "path" | "before" | "after" | "unsure">[];
}

/** One line of a log. A later line with the same key replaces it. */
interface LogLine {
  workspace: string;
  store: string;
  /** The keys of the prompt that is running, if any is, and of those that started this Pi. */
  prompt?: string | undefined;
  parents: string[];
  activity?: OwnActivity;
  /** This Pi has added to the step of a prompt that started it. */
  addedTo?: string;
}

interface OtherLog {
  offset: number;
  last?: LogLine;
}

type KnownActivity = Omit<OtherPiActivity, "isSubAgent"> &
  Pick<LogLine, "prompt" | "parents" | "store"> & { process: string };

export class OtherPis {
  /** The keys of the prompts that started this Pi. */
  parents: string[] = [];
  readonly #workspace: Workspace;
  readonly #folder: string;
  readonly #onStepExtended: (prompt: string) => void;
  readonly #logs = new Map<string, OtherLog>();
  readonly #activities = new Map<string, KnownActivity>();
  #watcher: FSWatcher | undefined;

  /** `onStepExtended` is told when a sub-agent has added changes to a prompt that has ended. */
  constructor(workspace: Workspace, onStepExtended: (prompt: string) => void) {
    this.#workspace = workspace;
    this.#folder = workspace.activityFolder;
    this.#onStepExtended = onStepExtended;
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    this.announce({});
  }

  /** From now on the logs are read as they grow, and not only before each look and restore. */
  follow(onNews: () => void): void {
    try {
      this.#watcher ??= watchPath(this.#folder, (_event, name) => {
        if (name !== this.#workspace.processId) onNews();
      }).on("error", () => {});
    } catch {
      // The system is out of watches. The news then shows a little later.
    }
  }

  announce(news: Pick<LogLine, "prompt" | "activity" | "addedTo">): void {
    const { disk, store, processId } = this.#workspace;
    const line: LogLine = { workspace: disk.root, store: store.folder, parents: this.parents, ...news };
    // A Pi that starts later needs to know only that this one is at work, not what it has changed.
    if (line.activity?.changes && namesIn(this.#folder).length <= 1)
      line.activity = { ...line.activity, changes: [], git: [] };
    try {
      appendFileSync(join(this.#folder, processId), `${JSON.stringify(line)}\n`, { mode: 0o600 });
    } catch {
      // The others then judge our changes as they do those of any other program.
    }
  }

  /** Reads what the logs have gained. Returns the earliest start of the activities that have changed. */
  read(): number | undefined {
    let earliest: number | undefined;
    for (const process of namesIn(this.#folder).filter((name) => name !== this.#workspace.processId)) {
      for (const line of this.#newLines(process)) {
        if (line.addedTo) this.#onStepExtended(line.addedTo);
        if (!line.activity) continue;
        this.#activities.set(`${process} ${line.activity.key}`, this.#asSeenFromHere(process, line, line.activity));
        earliest = Math.min(earliest ?? line.activity.started, line.activity.started);
      }
    }
    for (const activity of this.#activities.values()) {
      // A call that a crash cut off has no end in the log.
      if (activity.ended === undefined && !isAlive(activity.store, activity.process)) activity.ended = activity.started;
    }
    return earliest;
  }

  #newLines(process: string): LogLine[] {
    const log = this.#logs.get(process) ?? { offset: 0 };
    this.#logs.set(process, log);
    try {
      const file = join(this.#folder, process);
      const bytes = Buffer.alloc(statSync(file).size - log.offset);
      if (bytes.length === 0) return [];
      const fd = openSync(file, "r");
      const length = bytes.subarray(0, readSync(fd, bytes, 0, bytes.length, log.offset)).lastIndexOf("\n") + 1;
      closeSync(fd);
      log.offset += length;
      const lines = bytes.toString("utf8", 0, length).split("\n").slice(0, -1);
      const parsed = lines.map((text): LogLine => JSON.parse(text));
      log.last = parsed.at(-1) ?? log.last;
      return parsed;
    } catch {
      // The log has just been removed, or a full disk has damaged it.
      return [];
    }
  }

  #asSeenFromHere(process: string, line: LogLine, activity: OwnActivity): KnownActivity {
    const { disk } = this.#workspace;
    const translate = (path: string) => toStoredPath(disk.root, toAbsolutePath(line.workspace, path));
    const sharesFiles = contains(disk.root, line.workspace) || contains(line.workspace, disk.root);
    return {
      process,
      store: line.store,
      prompt: line.prompt,
      parents: line.parents,
      started: activity.started,
      ended: activity.ended,
      isOpenEnded: activity.isOpenEnded && sharesFiles,
      named: namedSet(activity.named.map(({ path, deep }) => ({ path: translate(path), deep }))),
      changes: new Map(activity.changes?.map((change) => [translate(change.path), change])),
      git: line.workspace === disk.root ? activity.git : undefined,
    };
  }

  /** What the others have done since a prompt of ours began. Those that we work for or with are no strangers to it. */
  beside(prompt: string, since: number): OtherPiActivity[] {
    const isOurSide = (other: KnownActivity) =>
      [other.prompt, ...other.parents].some((key) => this.parents.includes(key ?? ""));
    return [...this.#activities.values()]
      .filter((other) => (other.ended ?? Number.POSITIVE_INFINITY) > since)
      .map((other) => ({ ...other, isSubAgent: other.parents.includes(prompt) }))
      .filter((other) => other.isSubAgent || !this.parents.includes(other.prompt ?? ""))
      .map((other) => (isOurSide(other) ? { ...other, isOpenEnded: false } : other));
  }

  /** The keys of the prompts that started a Pi which is still running. */
  get promptsWithSubAgents(): Set<string> {
    const running = [...this.#logs].filter(
      ([process, { last }]) => last?.parents.length && isAlive(last.store, process),
    );
    return new Set(running.flatMap(([, { last }]) => last?.parents ?? []));
  }

  /** Whether the Pi that ran this prompt is alive, and has gone on to no other. */
  isAtWorkOn(prompt: string): boolean {
    return [...this.#logs].some(([process, { last }]) => last?.prompt === prompt && isAlive(last.store, process));
  }

  forgetEndedBefore(time: number): void {
    for (const [key, { ended }] of this.#activities)
      if (ended !== undefined && ended < time) this.#activities.delete(key);
  }

  /** A log outlives its Pi only while another runs that may still need it. */
  close(): void {
    this.#watcher?.close();
    const { processId } = this.#workspace;
    const others = namesIn(this.#folder).filter((name) => name !== processId);
    const running = others.filter((process) => {
      this.#newLines(process);
      const store = this.#logs.get(process)?.last?.store;
      return store === undefined || isAlive(store, process);
    });
    for (const process of [...others, processId].filter((name) => !running.includes(name))) {
      const file = join(this.#folder, process);
      const isOld = (statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0) < Date.now() - DAY_MS;
      if (running.length === 0 || isOld) removeFile(file);
    }
  }
}
