import type { NamedPath } from "../../../core/touched/named-paths.ts";
import { now } from "../fs/disk.ts";
import type { Look, LookScope, ObservedChange, WorkingCopy } from "../working-copy/working-copy.ts";
import type { Workspace } from "../working-copy/workspace.ts";
import { names, overlaps } from "./attribution.ts";
import type { OtherPis } from "./other-pis.ts";
import type { Call, Recording } from "./recording.ts";

/** The prompts that can still gain changes: the one that runs, and those that wait for their last check. */
export class OpenRecordings {
  /** Oldest first. */
  readonly all = new Set<Recording>();
  readonly #workspace: Workspace;
  readonly #otherPis: OtherPis;
  readonly #onStored: (recording: Recording, call: Call) => void;
  /** The paths that sub-agents have changed or named since the last look. */
  readonly #subAgentsPaths = new Set<string>();
  #savedCalls = "";

  constructor(workspace: Workspace, otherPis: OtherPis, onStored: (recording: Recording, call: Call) => void) {
    this.#workspace = workspace;
    this.#otherPis = otherPis;
    this.#onStored = onStored;
  }

  get #active(): Recording[] {
    return [...this.all].filter((recording) => !recording.record.missing);
  }

  /**
   * Makes a look, attributes what it finds and stores the results. `andThen` runs in the same transaction, so that a
   * sub-agent's change is either seen by a prompt's last look or added to its step afterwards.
   */
  record(workingCopy: WorkingCopy, look: Look, andThen?: () => void): void {
    const recordings = this.#active;
    this.readOtherPis();
    const isIdle = look.paths.length + this.#subAgentsPaths.size === 0 && look.scope === "reported" && !look.unreported;
    if (isIdle && !andThen && !recordings.some((recording) => recording.hasUnsavedWork)) {
      workingCopy.markChecked(look);
      return;
    }
    const calls = recordings.flatMap(({ evidence }) => evidence.calls.filter((call) => call.checked === undefined));
    const isNamed = (path: string) => calls.some((call) => names(call.named, path));
    const stored = this.#workspace.longTransaction(() => {
      if (andThen) this.readOtherPis();
      const paths = [...look.paths, ...this.#subAgentsPaths];
      this.#subAgentsPaths.clear();
      for (const change of workingCopy.look({ ...look, paths }, isNamed)) ownerOf(change, recordings)?.observe(change);
      const changed = recordings.flatMap((recording) =>
        recording.store(workingCopy.snapshot).map((call) => ({ recording, call })),
      );
      andThen?.();
      this.#saveRunningCalls();
      return changed;
    });
    for (const { recording, call } of stored) {
      if (call.ended !== undefined) this.announce(recording, call);
      this.#onStored(recording, call);
    }
  }

  async look(workingCopy: WorkingCopy, scope: LookScope, named: readonly NamedPath[] = []): Promise<void> {
    this.record(workingCopy, await workingCopy.prepare(scope, named));
  }

  /** Tells other Pi processes that a call has begun, or has ended and what it changed. */
  announce(recording: Recording, { start, started, ended, isOpenEnded, result, git }: Call): void {
    const changes = result?.changes.map(({ path, before, after, unsure }) => ({
      path,
      before,
      after,
      ...(unsure !== undefined && { unsure: "" }),
    }));
    const activity = { key: start.key, named: start.named, started, ended, isOpenEnded, ...(changes && { changes }) };
    const sure = git?.flatMap((effect) => (effect.unsure === undefined ? effect.changes : []));
    this.#otherPis.announce({ prompt: recording.key, activity: { ...activity, git: sure } });
  }

  /** Adds what other Pi processes have announced to each prompt's evidence. */
  readOtherPis(): void {
    const earliest = this.#otherPis.read();
    for (const recording of this.all) {
      const { evidence, key, began, record } = recording;
      if (record.finished || (earliest === undefined && evidence.otherPis.length === 0 && evidence.calls.length > 0))
        continue;
      evidence.otherPis = this.#otherPis.beside(key, began);
      if (earliest === undefined) continue;
      recording.reconsider(earliest);
      const news = evidence.otherPis.filter(({ isSubAgent, started }) => isSubAgent && started >= earliest);
      for (const path of news.flatMap(({ changes }) => [...changes.keys()])) this.#subAgentsPaths.add(path);
    }
    this.#otherPis.forgetEndedBefore(this.all.values().next().value?.began ?? now());
  }

  /** If this process dies, the next one looks at what these calls did. */
  #saveRunningCalls(): void {
    const calls = this.#active.flatMap(({ evidence }) => evidence.calls.filter((call) => call.checked === undefined));
    const keys = calls.map(({ start }) => start.key).join();
    if (keys !== this.#savedCalls) this.#workspace.updateProcessRecord({ calls: calls.map(({ start }) => start) });
    this.#savedCalls = keys;
  }

  close(recording: Recording): void {
    this.all.delete(recording);
  }

  /** Marks every open prompt as failed, and returns their keys. */
  abandon(cause: string): string[] {
    return this.#active.map((recording) => {
      try {
        recording.save({
          missing: { reason: "failed", detail: `capture failed: ${cause}` },
          hadStep: recording.hasWritingCalls,
        });
        for (const call of recording.evidence.calls) this.announce(recording, { ...call, ended: call.ended ?? now() });
      } catch {
        // The session's entry for the prompt says the same.
      }
      return recording.key;
    });
  }
}

/** A change goes to a prompt that has ended only if it was made during one of that prompt's open-ended calls. */
function ownerOf(change: ObservedChange, recordings: readonly Recording[]): Recording | undefined {
  const isDuringCall = ({ evidence }: Recording) =>
    evidence.calls.some((call) => call.isOpenEnded && overlaps(call, change));
  return recordings.length <= 1
    ? recordings[0]
    : (recordings.findLast(isDuringCall) ?? recordings.find(({ record }) => !record.finished));
}
