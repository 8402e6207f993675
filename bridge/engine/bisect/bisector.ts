// This folder finds the prompt after which a command first fails. points.ts lists the moments that can be tried,
// halving.ts chooses among them, and bisect-files.ts takes the files there and back. Pi's thread runs the command.
import { isAbsolute } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isKnownByInode, isObserved } from "../../../core/file-state.ts";
import { removeFile } from "../../../core/files.ts";
import { bisectingFile, realPath } from "../../../core/locations.ts";
import { ancestorsOf, toStoredPath } from "../../../core/paths.ts";
import type { BisectAnswer, BisectRecovery, BisectResult } from "../../../core/protocol.ts";
import { BISECT_LOCK, type Lock, tryLock } from "../../../core/store/locks.ts";
import { describeFault } from "../../../core/store/store.ts";
import { listNames } from "../../../core/words.ts";
import { forgetDeadProcesses } from "../cleanup/expiry.ts";
import { exclusively, LOCK_PATIENCE_MS, settlePending } from "../restore/journal.ts";
import type { OpenSession } from "../restore/open-session.ts";
import { lowerFirst, NotRestored, whyBisectForbids } from "../restore/refusals.ts";
import { fileNames } from "../restore/wording.ts";
import { isAlive } from "../working-copy/workspace.ts";
import { BisectFiles, type BisectParts } from "./bisect-files.ts";
import { decide, type Verdict, verdictOf } from "./halving.ts";
import { changesTo, pointsOf, revertOf, withoutPaths } from "./points.ts";
import { conclusionOf, describeRun, placeOf, progressOf, quoted, type Run, unrecordedPrompts } from "./wording.ts";

const PROMPT_END_MS = 1000;

/** What a bisect needs of Pi's thread. */
export interface BisectHost {
  /** Shows the progress, and runs the command until it and all that it started have ended. */
  runBisectCommand(progress: string): Promise<Run | "cancelled">;
}

type Conclusion = Omit<BisectResult, "notes" | "overwritten">;

export class Bisector {
  readonly #parts: BisectParts;
  readonly #host: BisectHost;
  #lock: Lock | undefined;

  constructor(parts: BisectParts, host: BisectHost) {
    this.#parts = parts;
    this.#host = host;
  }

  async bisect(session: OpenSession, command: string): Promise<BisectResult> {
    const { workspace, capture } = this.#parts;
    const refused = (why: string): BisectResult => ({
      kind: "failed",
      message: `Cannot bisect: ${why}. No file was changed.`,
      notes: [],
      overwritten: [],
    });
    await capture.settled();
    // A prompt that only read has ended for its user a moment before the store says so.
    for (const deadline = Date.now() + PROMPT_END_MS; this.#whyNotNow() && Date.now() < deadline; ) await sleep(20);
    const forbidden = this.#whyNotNow() ?? whyBisectForbids(workspace.store);
    if (forbidden) return refused(forbidden);
    const result = await this.#holdingLock(async () => {
      const files = await this.#betweenRestores(() => {
        return workspace.store.bisect
          ? undefined
          : BisectFiles.begin(this.#parts, `Bisect ${quoted(command)}`, session.id);
      });
      if (!files) return undefined;
      const notes: string[] = [];
      const conclusion = await this.#search(session, command, files, notes).catch((error): Conclusion => {
        return { kind: "failed", message: `The bisect stopped: ${this.#causeOf(error)}.` };
      });
      return this.#finish(files, conclusion, notes);
    });
    return result ?? refused("another Pi is restoring files in this folder");
  }

  /** Ends a bisect that a kill or a fault cut short. If anything has changed since, that takes an `answer`. */
  async recover(answer?: BisectAnswer): Promise<BisectRecovery> {
    const { store } = this.#parts.workspace;
    const recovery = await this.#holdingLock(async (): Promise<BisectRecovery | undefined> => {
      const record = store.bisect;
      if (!record) {
        removeFile(bisectingFile(store.folder));
        return { kind: "none" };
      }
      const forbidden = this.#whyNotNow();
      if (forbidden) throw new Error(forbidden);
      const files = await this.#betweenRestores(() => new BisectFiles(this.#parts, record));
      if (!files) return undefined;
      const lead = `A ${lowerFirst(files.title).replace(" ", " of ")} was interrupted`;
      if (answer === "leave") {
        await files.saveInsteadOfMovingBack();
        const { saved } = files;
        this.#end(files);
        const notes = saved.length > 0 ? [`The recovered edits have ${listNames(saved)} from before it.`] : [];
        const message = `${lead}. The files stay as they are.`;
        return { kind: "ended", result: { kind: "stopped", message, notes, overwritten: [] } };
      }
      const changed = answer ? [] : fileNames(await files.otherChanges());
      if (changed.length === 0)
        return { kind: "ended", result: await this.#finish(files, { kind: "stopped", message: `${lead}.` }, []) };
      const past = fileNames(record.written);
      const details = [
        `${lead}${past.length > 0 ? `, and left earlier versions of ${listNames(past)}` : ""}.`,
        `Changed since: ${listNames(changed, 10)}.`,
        ...(files.hasHeadMoved ? ["git's HEAD has moved too, and stays where it is."] : []),
        "Either way, the versions that give way go to the recovered edits.",
      ];
      return { kind: "question", question: "Put the files back as they were before the bisect?", details };
    });
    return recovery ?? { kind: "running" };
  }

  close(): void {
    this.#lock?.release();
  }

  /** The lock shows that a bisect's record is being looked after. Undefined if another holds it. */
  async #holdingLock<T>(work: () => Promise<T>): Promise<T | undefined> {
    const lock = tryLock(this.#parts.workspace.store.folder, BISECT_LOCK, 20);
    if (!lock) return undefined;
    this.#lock = lock;
    try {
      return await work();
    } finally {
      lock.release();
    }
  }

  /** Runs `work` while no restore is going on or half done. */
  #betweenRestores<T>(work: () => T): Promise<T | undefined> {
    const { workspace } = this.#parts;
    return workspace.queue.run(() =>
      exclusively(workspace, LOCK_PATIENCE_MS, () => settlePending(workspace).then(work)),
    );
  }

  #whyNotNow(): string | undefined {
    const { workspace, capture } = this.#parts;
    const { store } = workspace;
    if (capture.isInPrompt) return "Pi is working";
    const isAtWork = store.processes.since().some(({ key, record }) => record.isInPrompt && isAlive(store.folder, key));
    return isAtWork ? "another Pi is working in this folder" : undefined;
  }

  async #search(session: OpenSession, command: string, files: BisectFiles, notes: string[]): Promise<Conclusion> {
    const { points, kept } = await this.#findPoints(session, files, notes);
    if (points.length < 2)
      return { kind: "not found", message: "There is nothing to search: no change on this branch is in effect." };
    const verdicts: (Verdict | undefined)[] = points.map(() => undefined);
    let lastRun: Run = { code: 0, output: "" };
    for (let done = 0; ; done++) {
      const decision = decide(verdicts, (at) => revertOf(points, at));
      if (decision.kind === "no range" && decision.end === "start" && kept.length > 0)
        notes.push(`That run had what has changed since the last prompt in ${listNames(kept)}.`);
      if (decision.kind !== "run") return conclusionOf(decision, points, command, lastRun);
      const place = placeOf(points, decision.point);
      const forbidden = this.#whyNotNow();
      if (forbidden) throw new Error(forbidden);
      if (done > 0) await files.moveBack();
      if (files.leftInThePast.size > 0) throw new Error("another program has begun to write one of its files");
      await files.moveTo(changesTo(points, decision.point));
      const run = await this.#host.runBisectCommand(progressOf(place, done, decision.runsLeft));
      if (run === "cancelled") return { kind: "stopped", message: "The bisect was cancelled." };
      const verdict = verdictOf(run.code);
      if (verdict === "abort") {
        const message = `The bisect was aborted by ${quoted(command)} (${describeRun(run)}), on the files ${place}.`;
        return { kind: "failed", message };
      }
      verdicts[decision.point] = verdict;
      lastRun = run;
    }
  }

  async #findPoints({ history, drift, record }: OpenSession, files: BisectFiles, notes: string[]) {
    const { store, disk } = this.#parts.workspace;
    const { points, kept } = await files.notePresent((snapshot, stateOf) =>
      pointsOf(history, store.snapshots, { snapshot, stateOf, drift }),
    );
    const changes = points.flatMap((point) => point.changes);
    const uncovered = changes
      .filter(({ before, after }) => [before, after].some((state) => !isObserved(state) || isKnownByInode(state)))
      .map(({ path }) => path);
    const outside = history.stacks.undo.flatMap((step) => fileNames(step.changes)).filter(isAbsolute);
    const unchanged = [...new Set([...uncovered, ...outside])];
    notes.push(...unrecordedPrompts(history));
    if (unchanged.length > 0)
      notes.push(`The same in every run, as it is outside the project or not covered: ${listNames(unchanged)}.`);
    await files.leaveLive([...new Set(changes.map(({ path }) => path))]);
    // The command needs the folder that it runs in.
    const cwd = toStoredPath(disk.root, realPath(record.cwd));
    return { points: withoutPaths(points, new Set([...uncovered, ...files.left, cwd, ...ancestorsOf(cwd)])), kept };
  }

  /** If the files cannot be put back, the record stays, and `recover` tries again. */
  async #finish(files: BisectFiles, conclusion: Conclusion, earlierNotes: string[]): Promise<BisectResult> {
    try {
      await files.moveBack();
    } catch (error) {
      const failure = `The files could not be put back: ${this.#causeOf(error)}.`;
      const notes = [`${failure} Nothing is lost. It is tried again at the next start, prompt or bisect.`];
      return { ...conclusion, kind: "failed", notes, overwritten: files.saved };
    }
    const { leftInThePast, hasHeadMoved, saved } = files;
    const left = [...files.left.difference(leftInThePast)];
    const notes = [
      leftInThePast.size + left.length > 0 ? "The other files are as they were." : "The files are as they were.",
      ...earlierNotes,
    ];
    if (left.length > 0)
      notes.unshift(`Left alone, as another program is writing it or a version is not stored: ${listNames(left)}.`);
    if (leftInThePast.size > 0) {
      const names = listNames([...leftInThePast]);
      notes.unshift(`Not put back, as it is in use: ${names}. Your version is in the recovered edits.`);
    }
    if (hasHeadMoved) notes.push("git's HEAD moved meanwhile, and stays where it is.");
    this.#end(files);
    return { ...conclusion, notes, overwritten: saved.filter((path) => !leftInThePast.has(path)) };
  }

  #end(files: BisectFiles): void {
    files.end();
    forgetDeadProcesses(this.#parts.workspace.store);
  }

  /** A refusal's sentences speak of one restore, so only its reason is of use. */
  #causeOf(error: unknown): string {
    const reason = error instanceof NotRestored ? error.reason : undefined;
    return (reason ?? describeFault(error, this.#parts.workspace.store.folder)).replace(/\.$/, "");
  }
}
