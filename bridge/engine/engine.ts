// This folder is the engine, which runs in a worker thread inside Pi and is the only writer of history and of the
// project's files. This file is the thread's entry point, and answers the requests of Pi's thread.

import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { type MessagePort, parentPort } from "node:worker_threads";
import type { DiffExtent } from "../../core/diff/layout.ts";
import { contentOf } from "../../core/file-state.ts";
import { hasDrift } from "../../core/history/drift.ts";
import type { Item } from "../../core/history/history.ts";
import { attempt, storesFolder } from "../../core/locations.ts";
import { toStoredPath } from "../../core/paths.ts";
import type { Action, BisectAnswer, Move, Picked } from "../../core/protocol.ts";
import { describeDiff } from "../../core/review/patch.ts";
import type { Remote } from "../../core/rpc.ts";
import { Channel } from "../../core/rpc.ts";
import { type EntryOutline, lastStoreOf } from "../../core/session/entries.ts";
import { BISECT_LOCK, isLocked } from "../../core/store/locks.ts";
import { moveToOffer } from "../../core/store/moved.ts";
import { describeFault } from "../../core/store/store.ts";
import type { NamedPath } from "../../core/touched/named-paths.ts";
import {
  FileChecker,
  gapsInRecords,
  lastContentOf,
  recordedTurns,
  reportOf,
  type TouchedFile,
} from "../../core/touched/recorded.ts";
import type { DiffRequest, Host, OpenRequest, PickRequest, PromptView, StepView } from "./api.ts";
import { type BrowserScope, fileIn, listingOf, promptRows } from "./browsing/browsing.ts";
import type { Period } from "./capture/attribution.ts";
import type { CallEnd, CallStart } from "./capture/capture.ts";
import { isRunning } from "./capture/sub-agents.ts";
import { chooseWorkspace } from "./choose-workspace.ts";
import { platformOf } from "./fs/platform.ts";
import { OpenWorkspace } from "./open-workspace.ts";
import { previewMove } from "./restore/move-preview.ts";
import type { BranchEffect, OpenSession } from "./restore/open-session.ts";
import type { RestoreOptions } from "./restore/restorer.ts";
import { pathTest, picksAt } from "./reviewer.ts";
import { promptViewOf, recoverableViewsOf, stepViewOf } from "./step-views.ts";
import { Workspace } from "./working-copy/workspace.ts";

/** How long a Pi that is quitting waits for a clean-up, which can be taken up again later. */
const CLEANUP_GRACE_MS = 1000;

/** All that Pi's thread can ask of the worker. While the store is unusable, each method rejects with the cause. */
export class Engine {
  readonly #host: Remote<Host>;
  #opened: OpenWorkspace | undefined;
  #setup = "";
  #fault = "no session is open";
  #parent: BranchEffect | undefined;

  constructor(host: Remote<Host>) {
    this.#host = host;
  }

  /** Returns what the user should hear if the session is a fork whose files cannot all be synced. */
  async open({
    agentDir,
    settings,
    session,
    isFork,
    isHeadless,
    parents,
    isInteractive,
    recoverCommand,
  }: OpenRequest): Promise<string | undefined> {
    let [root, store] = [session.cwd, storesFolder(agentDir)];
    try {
      this.#closeIfMoved();
      ({ root, store } = chooseWorkspace(session.cwd, agentDir, settings, lastStoreOf(session.outlines)));
      const setup = JSON.stringify([root, store, settings]);
      const isReusable = setup === this.#setup && this.#opened?.workspace.storeFiles.every(existsSync);
      if (!isReusable) this.#closeWorkspace();
      const isNew = !this.#opened;
      const opened =
        this.#opened ?? new OpenWorkspace(new Workspace(root, agentDir, settings, platformOf(root), store), this.#host);
      this.#opened = opened;
      this.#setup = setup;
      if (session.file) opened.workspace.exclude(session.file);
      const openSession = opened.open(session);
      // An editor or a terminal that a prompt once opened passes its variables on to the user's own later sessions.
      opened.capture.workFor(parents.filter((parent) => !isInteractive || isRunning(opened.workspace, parent)));
      await opened.recoverFromCrash(recoverCommand);
      const lost = isFork && this.#parent ? openSession.arriveFrom(this.#parent) : undefined;
      opened.report();
      if (isNew && !isHeadless) setImmediate(() => this.#start(opened));
      else if (!isHeadless) setImmediate(() => opened.housekeeper.summariseSessions());
      return lost && cannotSync(lost);
    } catch (error) {
      this.#fail(root, describeFault(error, store), !existsSync(root));
      return undefined;
    }
  }

  #fail(workspace: string, fault: string, hasMoved: boolean): void {
    this.#closeWorkspace();
    this.#fault = fault;
    void this.#host.status({ workspace, undo: 0, redo: 0, drift: "", running: [], fault, hasMoved });
    void this.#host.warn(`Pi Timeline is not recording: ${fault}.`);
  }

  #closeIfMoved(): void {
    const opened = this.#opened;
    const why = opened?.link.check(opened.capture.isInPrompt);
    if (opened && why) this.#fail(opened.workspace.disk.root, why, true);
  }

  likelyMove(agentDir: string) {
    const { workspace, session } = this.#open;
    return moveToOffer(agentDir, workspace.disk.root, session.lastStore);
  }

  async #start({ capture, housekeeper }: OpenWorkspace): Promise<void> {
    await capture.takeBaseline();
    await housekeeper.tidyAfterBaseline();
    await housekeeper.summariseSessions();
  }

  get #open(): OpenWorkspace & { session: OpenSession } {
    this.#closeIfMoved();
    if (!this.#opened?.session) throw new Error(this.#fault);
    this.#opened.workspace.whenIdle.postpone();
    return this.#opened as OpenWorkspace & { session: OpenSession };
  }

  /** The branch has grown by these entries. */
  append(outlines: EntryOutline[], leaf: string | null): void {
    this.#open.session.history.update(outlines, leaf);
  }

  /** The user chose another place in the tree. Says whether that alters which changes are in effect. */
  async move(
    outlines: EntryOutline[],
    leaf: string | null,
  ): Promise<{ matters: boolean; warning: string | undefined }> {
    const opened = this.#open;
    const { session } = opened;
    await opened.capture.settled();
    const old = session.effect;
    session.history.update(outlines, leaf);
    const lost = session.arriveFrom(old);
    opened.announce([]);
    return { matters: hasDrift(old) || hasDrift(session.record), warning: lost && cannotSync(lost) };
  }

  async beginPrompt(key: string): Promise<void> {
    const opened = this.#open;
    const { session, capture, housekeeper } = opened;
    const begun = capture.beginPrompt(key, session.id, session.history.find(key)?.title ?? "a prompt");
    this.#noteIfInPrompt(opened);
    opened.report();
    const before = await begun;
    // The status tells Pi's thread how long a sweep takes, which is how long it may have to wait for a look.
    if (capture.workingCopy?.looksAtAllQuickly === false) opened.report();
    const previous = session.history.items.findLast((item) => item.kind === "prompt" && item.key !== key && item.after);
    if (previous?.kind !== "prompt" || !previous.after || !before || previous.after === before) return;
    await housekeeper.copyDifference(previous.after, before);
    void this.#host.changed([key], []);
  }

  beginCall(call: CallStart, latest?: number): Promise<void> {
    return this.#open.capture.beginCall(call, latest);
  }

  endCall(id: string, end: CallEnd, time: number): Promise<void> {
    return this.#open.capture.endCall(id, end, time);
  }

  lookAroundHooks(period?: Period): Promise<number> {
    return this.#open.capture.lookAroundHooks(period);
  }

  async endPrompt(): Promise<void> {
    const opened = this.#open;
    const ended = opened.capture.endPrompt();
    this.#noteIfInPrompt(opened);
    await ended;
    opened.report();
  }

  /** Another Pi starts no bisect during a prompt. A fault of the store is reported by the capture. */
  #noteIfInPrompt({ workspace, capture }: OpenWorkspace): void {
    attempt(() => workspace.updateProcessRecord({ isInPrompt: capture.isInPrompt }));
  }

  pause(mayHaveWritten: boolean): Promise<void> {
    return this.#open.capture.pause(mayHaveWritten);
  }

  /** Ends a `pause`. */
  async resume(latest: number): Promise<void> {
    await this.#opened?.capture.resume(latest);
  }

  /** Wakes Pi's thread, which is blocked on `done`, once all that it has asked for so far is over. */
  async wake(done: Int32Array): Promise<void> {
    await this.#opened?.workspace.queue.run(() => {});
    Atomics.store(done, 0, 1);
    Atomics.notify(done, 0);
  }

  usersCommands(commands: (Period & { named: NamedPath[] })[]): Promise<void> {
    return this.#open.capture.usersCommands(commands);
  }

  editorChanged(realPath: string, content?: string): Promise<void> {
    const { capture, workspace } = this.#open;
    const spelled = content === undefined ? realPath : workspace.disk.realPath(realPath);
    return capture.editorChanged(toStoredPath(workspace.disk.root, spelled), content);
  }

  preview(action: Action) {
    const { restorer, session } = this.#open;
    return restorer.preview(session, action);
  }

  async previewMove(move: Move) {
    const { capture, restorer, session } = this.#open;
    await capture.settled();
    return previewMove(restorer, session, move);
  }

  async restore(action: Action, options: RestoreOptions) {
    const opened = this.#open;
    const outcome = await opened.restorer.restore(opened.session, action, options);
    const last = opened.session.history.items.at(-1);
    opened.announce(last ? [last.key] : []);
    opened.housekeeper.checkpointSoon();
    return outcome;
  }

  /** The pending files, or the net change of some prompts. On Pi's thread, their bytes are not `Buffer`s. */
  async changedFiles(request: DiffRequest) {
    return this.#open.reviewer.files(await this.#promptsWith(request.prompts), request.paths);
  }

  /** The same as a patch, with notes above it. It is empty if there are none. */
  async diff(request: DiffRequest): Promise<string> {
    return describeDiff(await this.changedFiles(request), request.paths);
  }

  /** The same as paths. For prompts, every path that they changed is given, also the old name of a renamed file. */
  async changedPaths(keys: string[] | undefined, paths?: string[]): Promise<string[]> {
    const prompts = await this.#promptsWith(keys);
    const files = prompts?.flatMap(({ changes }) => changes) ?? (await this.changedFiles({}));
    return [...new Set(files.map(({ path }) => path))].filter(pathTest(paths)).sort();
  }

  async pick(request: PickRequest) {
    return picksAt(await this.changedFiles({ paths: request.paths }), request);
  }

  async #promptsWith(keys: string[] | undefined) {
    return keys && (await this.#history()).prompts.filter(({ key }) => keys.includes(key));
  }

  /** Returns the keep's key. Rejects if a pick is out of date. */
  keep(picks: Picked[]): Promise<string> {
    return this.#open.reviewer.keep(picks);
  }

  /** Takes back a keep, or else the latest one. Returns the paths of its files. */
  takeBackKeep(key?: string): string[] {
    return this.#open.reviewer.takeBackKeep(key);
  }

  /** A window has kept something, or taken a keep back. */
  reviewChanged(): void {
    this.#open.announce([]);
  }

  bisect(command: string) {
    const opened = this.#open;
    return opened.bisector.bisect(opened.session, command).finally(() => opened.announce([]));
  }

  /** Whether any Pi is running a bisect in this workspace. */
  isBisecting(): boolean {
    return isLocked(this.#open.workspace.store.folder, BISECT_LOCK);
  }

  async recoverBisect(answer?: BisectAnswer) {
    const opened = this.#open;
    const recovery = await opened.bisector.recover(answer);
    if (recovery.kind === "ended") opened.announce([]);
    return recovery;
  }

  async snapshot(): Promise<string> {
    const { capture, session, housekeeper } = this.#open;
    const snapshot = await capture.snapshotNow();
    if (!snapshot) throw new Error("the files could not be read");
    const previous = session.history.prompts.findLast((prompt) => prompt.after)?.after;
    if (previous) await housekeeper.copyDifference(previous, snapshot);
    return snapshot;
  }

  /** The next undo and the next redo. */
  async nextSteps(): Promise<{ undo: StepView | undefined; redo: StepView | undefined }> {
    const { undo, redo } = (await this.#history()).stacks;
    const { contents } = this.#open.workspace.store;
    return { undo: stepViewOf(undo.at(-1), contents), redo: stepViewOf(redo.at(-1)?.step, contents) };
  }

  /** Oldest first. */
  async prompts(): Promise<PromptView[]> {
    const history = await this.#history();
    return history.prompts.map((prompt) => promptViewOf(history, prompt, this.#open.workspace.store.contents));
  }

  /** Newest first. */
  async recoverable() {
    await this.#open.capture.settled();
    return recoverableViewsOf(this.#open.workspace.store);
  }

  /** For /timeline: the prompts of this branch, or those of all sessions that match a query. */
  promptRows(query: string) {
    return promptRows(this.#open, query);
  }

  listing(scope: BrowserScope) {
    return listingOf(this.#open, scope);
  }

  fileView(scope: BrowserScope, path: string, extent: DiffExtent) {
    return fileIn(this.#open, scope, path, extent);
  }

  /** What the snapshots saw the calls of each turn of the branch do, and why that may not be all. */
  async reportTurns() {
    const history = await this.#history();
    const turns = history.prompts.flatMap((prompt) => recordedTurns(history, prompt));
    const { disk, store } = this.#open.workspace;
    return {
      reports: new Map(turns.map((one) => [one.turn, reportOf(disk.root, one, store.contents)])),
      gaps: gapsInRecords(history),
    };
  }

  /** Leaves out the files that never existed, and gives the others their status. */
  checkTouched(files: TouchedFile[]) {
    const { session, workspace } = this.#open;
    const checker = new FileChecker(session.history, workspace.store, workspace.disk.root);
    return files.filter((file) => !checker.neverExisted(file)).map((file) => ({ ...file, ...checker.statusOf(file) }));
  }

  /** The last bytes that the branch recorded for an absolute path. */
  async lastContent(path: string): Promise<Uint8Array | undefined> {
    const { session, workspace, housekeeper } = this.#open;
    await housekeeper.copyWanted();
    const content = contentOf(lastContentOf(session.history, toStoredPath(workspace.disk.root, path)) ?? "absent");
    return content === undefined ? undefined : workspace.store.contents.get(content);
  }

  async #history() {
    const { capture, session } = this.#open;
    if (capture.hasWorkToKeep) await capture.settled();
    return session.history;
  }

  /** Ends the session, once all that it changed is in the store. The workspace stays open unless Pi `isQuitting`. */
  async close(isQuitting: boolean): Promise<void> {
    this.#closeIfMoved();
    const opened = this.#opened;
    if (!opened?.session) return;
    const { capture, housekeeper, session } = opened;
    // A prompt that only read is not worth waiting for the baseline.
    if (capture.workingCopy || capture.hasWorkToKeep) {
      await capture.settled();
      await housekeeper.copyWanted();
    }
    try {
      this.#parent = isQuitting ? undefined : session.effect;
    } finally {
      session.close();
      if (isQuitting) {
        await Promise.race([housekeeper.finished(), sleep(CLEANUP_GRACE_MS)]);
        this.#closeWorkspace();
      }
    }
  }

  #closeWorkspace(): void {
    this.#opened?.close();
    this.#opened = undefined;
  }
}

const cannotSync = ({ title, missing }: Item) => `The files of ${title} cannot be synced: ${missing?.detail}.`;

// A buffer that shares a pool cannot be freed alone, and keeps the whole pool alive. This holds for our thread only.
Buffer.poolSize = 1024;

const channel: Channel<Host> = new Channel<Host>(parentPort as MessagePort, () => engine, {
  news: ["status", "changed"],
});
const engine = new Engine(channel.remote);
