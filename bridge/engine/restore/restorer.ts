// This folder writes the project's files. intent.ts says what each path should hold, plan.ts compares that with the
// disk, journal.ts makes the restore safe against a crash, and writer.ts carries it out. git-part.ts adds git's state.

import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { relative, sep } from "node:path";
import { type Change, describeChanges } from "../../../core/changes.ts";
import { type ByteSource, bytesOf, type ContentId, contentId, contentOf } from "../../../core/file-state.ts";
import { realPath } from "../../../core/locations.ts";
import { databaseOf, toAbsolutePath, toStoredPath } from "../../../core/paths.ts";
import type { Action, Choice, Outcome, Preview, Unchanged } from "../../../core/protocol.ts";
import type { RestoreEntry } from "../../../core/session/entries.ts";
import type { RestoreRecord } from "../../../core/store/records.ts";
import { describeFault } from "../../../core/store/store.ts";
import { listNames, messageOf, printable } from "../../../core/words.ts";
import type { Capture } from "../capture/capture.ts";
import type { OwnActivity } from "../capture/other-pis.ts";
import { now } from "../fs/disk.ts";
import { applyGit, waitForIndex } from "../git/apply.ts";
import type { GitPlan } from "../git/restore-plan.ts";
import type { Workspace } from "../working-copy/workspace.ts";
import { CurrentFiles } from "./current-files.ts";
import { chosenGitPart, planGitPart } from "./git-part.ts";
import { type Intent, intend, mayHaveBeenMoved } from "./intent.ts";
import * as journal from "./journal.ts";
import { exclusively, LOCK_PATIENCE_MS } from "./journal.ts";
import { findLiveFiles } from "./left-files.ts";
import { bytesToMerge, type Contents, MERGE_LIMIT } from "./merging.ts";
import type { OpenSession, SessionView } from "./open-session.ts";
import { type Plan, type PlanInputs, planRestore } from "./plan.ts";
import { type Circumstances, previewOf, promptsToPassOver } from "./questions.ts";
import { recordOf } from "./record.ts";
import { droppedVersions, lowerFirst, NotRestored, nothing, refusal, whyBisectForbids } from "./refusals.ts";
import { intendReject } from "./reject.ts";
import { fileNames, noteForModel, notes, summary } from "./wording.ts";
import { Writer } from "./writer.ts";

/** What a restore needs of Pi's thread. */
export interface RestoreHost {
  /** The text of the editors that have unsaved changes to any of these absolute paths. */
  unsaved(paths: string[]): Promise<{ path: string; bytes: Uint8Array }[]>;
  /** Makes the restore part of the session. If this rejects, the restore is rolled back. */
  commit(entry: Omit<RestoreEntry, "v">, noteForModel: string | undefined, replacedUnsaved: string[]): Promise<void>;
}

export interface RestoreOptions {
  /** From a preview that the user agreed to. */
  token?: string | undefined;
  choice?: Choice | undefined;
  /** Returns the preview instead of going on, if it has cautions. */
  unlessCautioned?: boolean;
}

/** What is found out before a restore is planned. */
interface Prepared extends Pick<PlanInputs, "unsaved" | "live" | "databases"> {
  intent: Intent;
  git: GitPlan;
  circumstances: Circumstances;
}

/** The one operation behind undo, redo, sync, revert and recover: make these paths look like this. */
export class Restorer {
  readonly #workspace: Workspace;
  readonly #capture: Capture;
  readonly #host: RestoreHost;

  constructor(workspace: Workspace, capture: Capture, host: RestoreHost) {
    this.#workspace = workspace;
    this.#capture = capture;
    this.#host = host;
  }

  /** `title` replaces the action's own. */
  preview(session: SessionView, action: Action, title?: string): Promise<Preview> {
    return this.#prepare(session, action, { title }, async (prepared) => {
      const { intent, circumstances } = prepared;
      const { store } = this.#workspace;
      const scratch = new Map<ContentId, Buffer | undefined>();
      const put = (source: ByteSource) => {
        const id = contentId(source);
        if (intent.merge && !store.contents.has(id))
          scratch.set(id, source.length > MERGE_LIMIT ? undefined : bytesOf(source));
        return id;
      };
      const { plan } = this.#plan(prepared, {
        put,
        get: (id) => (scratch.has(id) ? scratch.get(id) : bytesToMerge(store, id)),
      });
      return previewOf(intent, plan, prepared.git, circumstances);
    });
  }

  restore(session: OpenSession, action: Action, options: RestoreOptions = {}): Promise<Outcome | Preview> {
    return this.#prepare(session, action, options, async (prepared) => {
      const { intent } = prepared;
      if (options.token !== undefined && options.token !== session.token) {
        throw refusal(intent.title, "the session has moved on since you were asked; try again");
      }
      if (this.#capture.isInPrompt) throw refusal(intent.title, "Pi is working");
      if (!session.holdLease()) throw refusal(intent.title, "this session is open in another Pi");
      const outcome = await exclusively(this.#workspace, LOCK_PATIENCE_MS, async () => {
        this.#refuseDuringBisect(intent);
        await journal.settlePending(this.#workspace);
        return this.#run(session, prepared, options);
      });
      if (!outcome) throw refusal(intent.title, "another Pi is restoring files in this folder");
      return outcome;
    });
  }

  /**
   * A restore that leaves no entry, step or note, and does not touch editors or git. It has happened once `commit` has
   * run, which takes over its saved versions in the transaction that ends the journal. Throws if it has not.
   */
  restoreOutsideHistory(
    session: string,
    intent: Intent,
    liveFiles: Pick<Prepared, "live" | "databases">,
    commit: (plan: Plan) => void,
  ): Promise<void> {
    const workspace = this.#workspace;
    const { store, queue } = workspace;
    const id = randomUUID();
    const run = async () => {
      await journal.settlePending(workspace);
      await this.#fetchContents(intent);
      const { plan, files, record } = workspace.longTransaction(() => {
        const planned = this.#plan({ intent, unsaved: new Map(), ...liveFiles }, store.contents);
        const { op, title } = intent;
        const record: RestoreRecord = {
          status: "pending",
          op,
          title,
          session,
          changes: planned.plan.changes,
          drift: [],
        };
        journal.begin(workspace, id, record, planned.plan.saved);
        return { ...planned, record };
      }, "durable");
      const finish = () =>
        store.db.durably(() => {
          commit(plan);
          store.recovered.deleteOwnedBy(id);
          store.restores.delete(id);
        });
      // No look follows, as it could be made under an earlier .gitignore.
      await this.#write(id, record, files, finish, (activity) => this.#capture.otherPis.announce({ activity }));
      return true;
    };
    return queue.run(async () => {
      if (!(await exclusively(workspace, LOCK_PATIENCE_MS, run)))
        throw refusal(intent.title, "another Pi is restoring files in this folder");
    });
  }

  #refuseDuringBisect({ title }: Intent): void {
    const why = whyBisectForbids(this.#workspace.store);
    if (why) throw refusal(title, why);
  }

  /** Finishes or rolls back what a crash left, unless the restore is still going on. Returns what to tell the user. */
  recoverFromCrash(recoverCommand: string): Promise<string[]> {
    const { store, queue, restoringFile } = this.#workspace;
    return queue.run(async () => {
      try {
        if (!existsSync(restoringFile) && store.restores.ownedBy("pending").length === 0) return [];
        const records = (await exclusively(this.#workspace, 0, () => journal.settlePending(this.#workspace))) ?? [];
        return records.map(({ title, saved }) => {
          const more =
            saved.length > 0
              ? ` Another version of ${listNames(saved)} is in the recovered edits (${recoverCommand}).`
              : "";
          return `Pi stopped in the middle of a restore (${lowerFirst(title)}). It has been rolled back.${more}`;
        });
      } catch (error) {
        return [`An interrupted restore cannot be rolled back yet: ${describeFault(error, store.folder)}.`];
      }
    });
  }

  async #prepare<T>(
    session: SessionView,
    action: Action,
    { choice, token, title: givenTitle }: RestoreOptions & { title?: string | undefined },
    go: (prepared: Prepared) => Promise<T>,
  ): Promise<T | Unchanged> {
    const [workspace, capture] = [this.#workspace, this.#capture];
    const { store, disk, queue } = workspace;
    await capture.settled();
    const mayAsk = token === undefined && promptsToPassOver(session.history, action).length > 0;
    const isMissing = mayHaveBeenMoved(action, session.history, (path) => disk.stat(path) !== "absent");
    const snapshot = mayAsk || isMissing ? await capture.snapshotNow() : undefined;
    return queue.run(async () => {
      let title = "restore files";
      try {
        // A revert or a reject follows renames, which are found by the contents on both sides.
        if (action.op === "revert" || action.op === "reject") await workspace.copier.copy();
        const intent =
          action.op === "reject"
            ? await this.#intendReject(session.id, action, choice)
            : intend(action, { history: session.history, store, drift: session.record, snapshot }, choice);
        intent.title = givenTitle ?? intent.title;
        title = intent.title;
        this.#refuseDuringBisect(intent);
        const paths = intent.wanted.map(({ path }) => path);
        const [unsaved, liveFiles, git] = await Promise.all([
          this.#unsaved(paths),
          findLiveFiles(disk, paths, intent.op, capture.lastWrite),
          planGitPart(workspace, intent),
          this.#fetchContents(intent),
        ]);
        const circumstances = {
          workspace,
          session,
          snapshot,
          promptsWithSubAgents: capture.otherPis.promptsWithSubAgents,
        };
        return await go({ intent, git, unsaved, ...liveFiles, circumstances });
      } catch (error) {
        return (error instanceof NotRestored ? error : refusal(title, describeFault(error, store.folder))).outcome;
      }
    });
  }

  async #unsaved(paths: readonly string[]): Promise<Map<string, Buffer>> {
    const { root } = this.#workspace.disk;
    const editors = await this.#host.unsaved(paths.map((path) => toAbsolutePath(root, path)));
    return new Map(editors.map(({ path, bytes }) => [toStoredPath(root, path), Buffer.from(bytes)]));
  }

  async #intendReject(sessionId: string, action: Extract<Action, { op: "reject" }>, choice?: Choice) {
    const { review } = this.#workspace;
    const [unsaved] = await Promise.all([
      this.#unsaved(action.files.map(({ path }) => path)),
      review.refresh(sessionId),
    ]);
    return intendReject(action, review, unsaved, choice);
  }

  #lacking(changes: readonly Change[]): Change[] {
    return changes.filter(({ after }) => {
      const id = contentOf(after);
      return id !== undefined && !this.#workspace.store.contents.has(id);
    });
  }

  async #fetchContents({ wanted }: Intent): Promise<void> {
    const { store, copier } = this.#workspace;
    const lacking = this.#lacking(wanted);
    if (lacking.length === 0) return;
    store.db.transaction(() => copier.want(lacking, ["after"]));
    await copier.copy();
  }

  #plan(
    { intent, unsaved, live, databases }: Omit<Prepared, "git" | "circumstances">,
    contents: Contents,
  ): { plan: Plan; files: CurrentFiles } {
    const { disk, store, excluded } = this.#workspace;
    const scanner = this.#capture.workingCopy?.scanner;
    const files = new CurrentFiles(
      disk,
      intent.wanted,
      (path, stat) => scanner?.knownState(path, stat) ?? disk.read(path, stat, contents),
    );
    const lacking = this.#lacking(intent.wanted);
    const wasDropped = ({ after }: Change) => store.contents.lists.wasDropped(contentOf(after) ?? "");
    const dropped = new Set(lacking.filter(wasDropped).map(({ path }) => path));
    const lost = lacking.map(({ path }) => path).filter((path) => !dropped.has(path));
    if (lost.length > 0) throw refusal(intent.title, `the store has lost the contents of ${listNames(lost)}`);
    const plan = planRestore(intent, { disk, currentFiles: files, contents, unsaved, live, databases, dropped });
    const ours = plan.changes.find(({ path }) => excluded.has(path));
    if (ours) throw refusal(intent.title, `${printable(ours.path)} holds Pi's own history`);
    if (plan.changes.length === 0 && (intent.op === "revert" || intent.op === "recover")) {
      if (dropped.size > 0) throw refusal(intent.title, droppedVersions(listNames([...dropped])));
      const inUse = [...plan.left].filter(([, why]) => why === "live").map(([path]) => path);
      if (inUse.length > 0)
        throw refusal(intent.title, `another program is using ${listNames(inUse)}; stop it and try again`);
      if (intent.action.op === "take") throw nothing(`${listNames([intent.action.path])} is at that version already.`);
      throw nothing(
        intent.op === "revert" ? "That change is no longer in the files." : "The files already have those edits.",
      );
    }
    return { plan, files };
  }

  async #run(session: OpenSession, prepared: Prepared, options: RestoreOptions) {
    const { intent, unsaved, circumstances } = prepared;
    const workspace = this.#workspace;
    const { store, disk } = workspace;
    const id = randomUUID();
    const get = (content: ContentId) => bytesToMerge(store, content);
    const { lastWrite } = this.#capture;
    const git = chosenGitPart(prepared.git, options.choice);
    await waitForIndex(workspace.git, git.changes);
    const begun = workspace.longTransaction(() => {
      const { plan, files } = this.#plan(prepared, { get, put: (bytes) => store.contents.put(bytes) });
      const preview = options.unlessCautioned ? previewOf(intent, plan, prepared.git, circumstances) : undefined;
      if (preview && preview.cautions.length > 0) return preview;
      const record = { ...recordOf(session, intent, plan, prepared.git, options.choice), head: workspace.head() };
      journal.begin(workspace, id, record, plan.saved);
      return { plan, files, record };
    }, "durable");
    if ("kind" in begun) return begun;
    const { plan, files, record } = begun;
    const paths = plan.changes.map(({ path }) => path);
    const written = describeChanges(plan.changes, [], store.contents);
    const finish = async () => {
      await applyGit(workspace.git, store, git);
      const entry: Omit<RestoreEntry, "v"> = { kind: "restore", id, op: intent.op };
      if (intent.through !== undefined) entry.through = intent.through;
      const replaced = paths.filter((path) => unsaved.has(path)).map((path) => toAbsolutePath(disk.root, path));
      const top = relative(realPath(session.record.cwd), disk.root).replaceAll(sep, "/");
      await this.#host.commit(entry, noteForModel(intent, written, git, top), replaced);
    };
    await this.#write(id, record, files, finish, (activity) => {
      session.history.invalidate([id]);
      this.#capture.restored({ ...activity, git: git.changes });
    });
    try {
      journal.commit(workspace, id, record);
      if (intent.op === "undo") session.closePrompts(intent.steps, plan.saved);
    } catch {
      // The entry is what counts. The next start or restore sees it, and marks this one done.
    }
    Object.assign(session.record, journal.driftAfter(record));
    return {
      kind: "done" as const,
      message: summary(intent, written, git),
      notes: [...git.staying, ...git.notes, ...notes(intent, plan, session.history, workspace, lastWrite)],
      overwritten: [...new Set([...plan.overwritten, ...fileNames(plan.unsure)])].sort(),
      offered: [...new Set([...plan.offered, ...intent.savedDatabases.keys()].map(databaseOf))],
    };
  }

  /** Writes a journalled restore's files and then runs `finish`. If either fails, it is rolled back. */
  async #write(
    id: string,
    record: RestoreRecord,
    files: CurrentFiles,
    finish: () => unknown,
    onEnd: (activity: OwnActivity) => void,
  ) {
    const { disk, store } = this.#workspace;
    const { changes } = record;
    const activity = {
      key: id,
      started: now(),
      isOpenEnded: false,
      named: changes.map(({ path }) => ({ path, deep: false })),
    };
    try {
      this.#capture.otherPis.announce({ activity });
      const [failure] = await new Writer(disk, files, id, store.contents).apply(changes, "stop");
      if (failure) throw failure;
      await finish();
    } catch (error) {
      throw await this.#rollBack(id, record, error);
    } finally {
      onEnd({ ...activity, ended: now(), changes });
    }
  }

  async #rollBack(id: string, record: RestoreRecord, cause: unknown): Promise<NotRestored> {
    try {
      await journal.rollBack(this.#workspace, id, record);
      return refusal(record.title, messageOf(cause));
    } catch (error) {
      const message =
        `Cannot ${lowerFirst(record.title)}: ${messageOf(cause)}. Putting the files back failed too: ${messageOf(error)}. ` +
        "Nothing is lost. It is tried again at the next start or restore.";
      return new NotRestored({ kind: "refused", message });
    }
  }
}
