import { describeDrift } from "../../core/git/wording.ts";
import { reachOf } from "../../core/history/history.ts";
import { PromptIndex } from "../../core/history/search.ts";
import type { Remote } from "../../core/rpc.ts";
import { describeFault } from "../../core/store/store.ts";
import { listNames } from "../../core/words.ts";
import type { Host } from "./api.ts";
import { Bisector } from "./bisect/bisector.ts";
import { Capture } from "./capture/capture.ts";
import { Housekeeper } from "./cleanup/housekeeper.ts";
import { OpenSession, type SessionStart } from "./restore/open-session.ts";
import { Restorer } from "./restore/restorer.ts";
import { fileNames } from "./restore/wording.ts";
import { Reviewer } from "./reviewer.ts";
import { StoreLink } from "./store-link.ts";
import type { Workspace } from "./working-copy/workspace.ts";

const OPEN_ELSEWHERE =
  "This session is already open in another Pi. Prompts from both would go to separate branches, so quit this one, or use /clone to go on in a copy.";

/** The reasons for which a file is not covered that a user would not expect. */
const WARNED_GAPS = new Set(["too large", "unreadable", "in use", "not downloaded"]);

/** Everything that works on one workspace, wired together. It outlives sessions, so that they share one baseline. */
export class OpenWorkspace {
  readonly workspace: Workspace;
  readonly capture: Capture;
  readonly restorer: Restorer;
  readonly reviewer: Reviewer;
  readonly bisector: Bisector;
  readonly housekeeper: Housekeeper;
  readonly link: StoreLink;
  readonly index: PromptIndex;
  session: OpenSession | undefined;
  readonly #host: Remote<Host>;
  readonly #said = new Set<string>();
  #isClosed = false;

  constructor(workspace: Workspace, host: Remote<Host>) {
    this.workspace = workspace;
    this.#host = host;
    this.link = new StoreLink(workspace.store.folder, workspace.disk.root);
    this.index = new PromptIndex(workspace.store, { saves: true });
    this.capture = new Capture(workspace, {
      changed: (prompt, files) => this.#changed(prompt, files),
      stepped: (prompt, failed) => void host.stepped(prompt, workspace.store.id, failed),
      completed: (prompt, isStep) => this.#completed(prompt, isStep),
      extended: (prompt) => this.#extended(prompt),
      uncovered: (gaps) => {
        const news = gaps.filter(({ path, why }) => WARNED_GAPS.has(why) && this.#isNews(path));
        const names = listNames(news.map(({ path, why }) => `${path} (${why})`));
        const limit = news.some(({ why }) => why === "too large")
          ? " The limits are under `timeline` in settings.json."
          : "";
        if (news.length > 0) void host.warn(`Undo will not cover ${names}.${limit}`);
      },
      limited: (why) =>
        this.#warnOnce(`Undo covers only the files that Pi names in ${workspace.disk.root}, as ${why}.`),
      failed: (why) => this.#warnOnce(`Pi Timeline could not record changes: ${why}.`),
      gitFailed: (why) => this.#warnOnce(`Undo will not cover what Pi did to git: ${why}.`),
    });
    this.restorer = new Restorer(workspace, this.capture, host);
    this.reviewer = new Reviewer(workspace, this.capture, {
      session: () => this.session?.id,
      kept: () => this.announce([]),
      counted: () => this.#sendStatus(),
    });
    this.bisector = new Bisector(this, host);
    this.housekeeper = new Housekeeper(
      workspace,
      () => this.announce(undefined),
      (error) =>
        this.#warnOnce(`Pi Timeline could not record changes: ${describeFault(error, workspace.store.folder)}.`),
    );
    this.housekeeper.tidyAtStart();
  }

  open(start: SessionStart): OpenSession {
    this.session?.close();
    this.session = new OpenSession(this.workspace, start);
    if (!this.session.holdLease()) void this.#host.warn(OPEN_ELSEWHERE);
    return this.session;
  }

  async recoverFromCrash(recoverCommand: string): Promise<void> {
    for (const message of await this.restorer.recoverFromCrash(recoverCommand)) void this.#host.warn(message);
    this.session?.reread();
    this.capture.recoverCutOffCalls();
  }

  /** Tells Pi's thread that these records changed, or that any may have, and what the status now is. */
  announce(keys: string[] | undefined): void {
    this.session?.history.invalidate(keys);
    void this.#host.changed(keys, []);
    this.report();
  }

  report(): void {
    if (!this.#isClosed) this.reviewer.countSoon();
    this.workspace.whenIdle.add(
      "memory",
      () => this.capture.running.length === 0 && this.housekeeper.collectGarbageIfDue(),
    );
    this.#sendStatus();
  }

  #sendStatus(): void {
    if (!this.session || this.#isClosed) return;
    const drift = describeDrift(fileNames(this.session.drift).length, this.session.record.gitDrift !== undefined);
    const status = {
      workspace: this.workspace.disk.root,
      store: this.workspace.store.id,
      storeFolder: this.workspace.store.folder,
      storeFiles: this.workspace.storeFiles,
      running: this.capture.running,
      sweepMs: this.capture.workingCopy?.sweepMs,
      pending: this.reviewer.count,
      drift,
    };
    try {
      void this.#host.status({ ...status, ...reachOf(this.session.history.stacks) });
    } catch (error) {
      void this.#host.status({ ...status, undo: 0, redo: 0, fault: describeFault(error, this.workspace.store.folder) });
    }
  }

  /** Windows hear of a change once both its sides are in the store. The tool call does not wait for that. */
  #changed(prompt: string, files: string[]): void {
    this.session?.history.invalidate([prompt]);
    setImmediate(async () => {
      if (!this.#isClosed) await this.housekeeper.copyWanted();
      void this.#host.changed([prompt], files);
    });
  }

  #completed(prompt: string, isStep: boolean): void {
    try {
      if (isStep) this.session?.noteStep(prompt);
    } catch {
      // The capture that comes next will report the store's fault.
    }
    setImmediate(() => {
      this.report();
      if (isStep) void this.housekeeper.cleanUpIfDue("step");
    });
  }

  #extended(prompt: string): void {
    const history = this.session?.history;
    history?.invalidate([prompt]);
    if (!history?.find(prompt)?.isStep) return;
    if (!history.tree.stepEntries.has(prompt) && this.#isNews(prompt))
      void this.#host.stepped(prompt, this.workspace.store.id, undefined);
    this.#changed(prompt, []);
    this.#completed(prompt, true);
  }

  #isNews(subject: string): boolean {
    return this.#said.size < this.#said.add(subject).size;
  }

  #warnOnce(message: string): void {
    // Work that was cut off by closing the store has not failed.
    if (!this.#isClosed && this.#isNews(message)) void this.#host.warn(message);
  }

  close(): void {
    this.#isClosed = true;
    this.reviewer.close();
    this.housekeeper.close();
    this.bisector.close();
    this.capture.close();
    this.session?.close();
    this.workspace.close();
  }
}
