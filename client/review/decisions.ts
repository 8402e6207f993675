import { Disposable, EventEmitter, type Memento, window } from "vscode";
import type { Picked } from "../../core/protocol.ts";
import { describePicks, itemsOf, moved, pick } from "../../core/review/pending.ts";
import type { Range } from "../../core/text/hunks.ts";
import { count, listNames } from "../../core/words.ts";
import type { Model } from "../model/model.ts";
import type { Session } from "../model/session.ts";
import { restore } from "../restore/flow.ts";
import { joined } from "../shared/format.ts";
import { ask, asPlainText, inform, showFailure, warn } from "../shared/messages.ts";
import { type LastingPick, type ListedFile, lasting, renewed } from "./listed-file.ts";
import type { PendingFiles } from "./pending-files.ts";

/** How long a hidden Pi stays after a reject, for the next one. */
const LINGER_MS = 60_000;

/** The key under which the window remembers the rejects that wait. */
const WAITING_KEY = "waitingRejects";

interface Reject {
  session: Session;
  /** By path. */
  picks: Map<string, LastingPick>;
  /** The user is told what it will do, and asked. */
  asksFirst: boolean;
  /** The user has yet to agree to it, so nothing shows it as under way. */
  isInQuestion: boolean;
}

/** A reject waits until Pi's prompt has ended, and is then running. */
export type RejectState = "waiting" | "running";

/** Keeps and rejects. Rejects take their turns, and wait while any Pi is working in the workspace. */
export class Decisions {
  readonly #changed = new EventEmitter<void>();
  /** Fires when a reject is asked for, begins or ends. */
  readonly onDidChange = this.#changed.event;
  readonly #kept = new EventEmitter<string | undefined>();
  /** Fires with a phrase for what was kept, or with nothing when a keep is taken back. */
  readonly onDidKeep = this.#kept.event;
  readonly #model: Model;
  readonly #files: PendingFiles;
  readonly #memento: Memento;
  readonly #subscriptions: Disposable;
  #rejects: Reject[] = [];
  #running: Reject | undefined;
  #hasRejected = false;

  constructor(model: Model, files: PendingFiles, memento: Memento) {
    this.#model = model;
    this.#files = files;
    this.#memento = memento;
    void this.#offerDropped(memento.get(WAITING_KEY, []));
    // A hidden Pi holds its session's lease, so it goes at the first sign that the user may start a Pi of their own.
    const endHiddenPis = () => {
      if (!this.#hasRejected || this.#running) return;
      this.#hasRejected = false;
      void model.headless.endAll();
    };
    this.#subscriptions = Disposable.from(
      this.#changed,
      this.#kept,
      this.onDidChange(() => this.#rememberWaiting()),
      model.onDidChange(() => void this.#runRejects()),
      model.onDidChange(() => model.current?.live && endHiddenPis()),
      window.onDidChangeWindowState(({ focused }) => focused || endHiddenPis()),
      window.onDidStartTerminalShellExecution(endHiddenPis),
    );
  }

  /** How many rejects are waiting for a prompt to end. */
  get waiting(): number {
    return this.#agreed.filter((reject) => this.#mustWait(reject)).length;
  }

  get #agreed(): Reject[] {
    return this.#rejects.filter(({ isInQuestion }) => !isInQuestion);
  }

  /** The items of a file that are about to be rejected, by their ids. */
  rejectsIn(file: ListedFile, rejects = this.#agreed): Map<string, RejectState> {
    const states = new Map<string, RejectState>();
    for (const reject of rejects) {
      const picked = reject.picks.get(file.path);
      const items = (picked && renewed(file, picked)?.items) ?? [];
      for (const id of items) states.set(id, this.#mustWait(reject) ? "waiting" : "running");
    }
    return states;
  }

  /** The selected lines, by the ids of the hunks of which only those are about to be rejected. */
  selectionsIn(file: ListedFile): Map<string, Range> {
    const selections = new Map<string, Range>();
    for (const wanted of this.#agreed.flatMap(({ picks }) => picks.get(file.path) ?? [])) {
      const picked = renewed(file, wanted);
      const first = picked?.lines && file.hunks.find(({ id }) => picked.items.includes(id));
      if (first && picked.lines)
        for (const id of picked.items) selections.set(id, moved(picked.lines, first.after.start));
    }
    return selections;
  }

  async keep(picks: readonly LastingPick[]): Promise<void> {
    await this.#files.settled;
    const { found, stale } = this.#renew(picks);
    if (stale) throw new Error(`${stale} has changed since; look at it again`);
    if (found.length === 0) return;
    await this.#files.run(
      "keep",
      found.map(({ picked }) => picked),
    );
    await this.#announceKeep(describePicks(found));
  }

  async takeBackKeep(): Promise<void> {
    const paths = await this.#files.run("takeBackKeep");
    if (paths.length === 0) return inform("There is no keep to take back.");
    await this.#announceKeep(undefined);
  }

  /** Returns at once. Whatever keeps the reject from happening is shown to the user. */
  reject(picks: readonly LastingPick[], asksFirst = false): void {
    const { session } = this.#files;
    if (!session) return;
    // What is about to be rejected already is left out, as the second half of a double click must do nothing.
    const fresh = picks.flatMap((picked) => {
      const file = this.#files.get(picked.path);
      const [taken, now] = [file && this.rejectsIn(file, this.#rejects), renewed(file, picked)];
      if (!file || !now?.items.some((id) => taken?.has(id))) return [picked];
      const items = now.items.filter((id) => !taken?.has(id));
      if (now.lines) inform("Part of that change is about to be rejected already. Reject these lines after that.");
      return items.length > 0 && !now.lines ? [lasting(file, { path: file.path, items })] : [];
    });
    if (fresh.length === 0) return;
    const reject = { session, picks: new Map(fresh.map((one) => [one.path, one])), asksFirst, isInQuestion: asksFirst };
    if (asksFirst && this.#mustWait(reject)) void this.#askAhead(fresh);
    else this.#rejects.push(reject);
    this.#changed.fire();
    void this.#runRejects();
  }

  /** A dialog that opened when the prompt ended would take the keys that the user is typing for something else. */
  async #askAhead(picks: readonly LastingPick[]): Promise<void> {
    const { found } = this.#renew(picks);
    if (await ask(`Reject ${describePicks(found)} when Pi has finished?`, [describeReject(found)], "Reject"))
      this.reject(picks);
  }

  #rememberWaiting(): void {
    const waiting = this.#agreed.filter((reject) => reject !== this.#running).map(({ picks }) => [...picks.values()]);
    if (waiting.length > 0 || this.#memento.get(WAITING_KEY, []).length > 0)
      void this.#memento.update(WAITING_KEY, waiting);
  }

  /** A window that opens writes no file by itself, as it may be days later. */
  async #offerDropped(dropped: LastingPick[][]): Promise<void> {
    if (dropped.length === 0) return;
    await this.#model.ready;
    await this.#files.refresh();
    this.#rememberWaiting();
    const paths = new Set(this.#renew(dropped.flat()).found.map(({ file }) => file.path));
    if (paths.size === 0) return;
    const message = `The window closed while a reject was waiting for Pi, so it did not happen in ${listNames([...paths])}.`;
    if (await window.showWarningMessage(asPlainText(message), "Reject Again"))
      for (const picks of dropped) this.reject(picks);
  }

  /** Drops the waiting rejects that hold any of these picks' items, or else all. */
  cancel(picks?: readonly LastingPick[]): void {
    const named = (some: Iterable<LastingPick>) =>
      this.#renew(some).found.flatMap(({ picked }) => picked.items.map((id) => `${id} ${picked.path}`));
    const unwanted = new Set(named(picks ?? []));
    const stays = (reject: Reject) =>
      picks !== undefined && !named(reject.picks.values()).some((name) => unwanted.has(name));
    this.#rejects = this.#rejects.filter((reject) => reject === this.#running || stays(reject));
    this.#changed.fire();
  }

  dispose(): void {
    this.#rejects = [];
    this.#subscriptions.dispose();
  }

  #renew(picks: Iterable<LastingPick>) {
    const found: { file: ListedFile; picked: Picked }[] = [];
    const stale: string[] = [];
    for (const wanted of picks) {
      const file = this.#files.get(wanted.path);
      const picked = renewed(file, wanted);
      if (file && picked) found.push({ file, picked });
      else if (file) stale.push(file.path);
    }
    return { found, stale: listNames(stale) };
  }

  async #announceKeep(what: string | undefined): Promise<void> {
    for (const { state, peer } of this.#model.server.bridges)
      if (state.workspace === this.#files.session?.workspace) peer.notify("reviewed", {});
    await this.#files.refresh();
    this.#kept.fire(what);
  }

  #mustWait(reject: Reject): boolean {
    const isWorking = ({ workspace, bridge }: Session) => workspace === reject.session.workspace && bridge?.busy;
    return reject !== this.#running && this.#model.sessions.running.some(isWorking);
  }

  async #runRejects(): Promise<void> {
    const next = this.#rejects[0];
    if (!next || this.#running) return;
    if (this.#mustWait(next)) return this.#changed.fire();
    this.#running = next;
    this.#changed.fire();
    await this.#run(next).catch((error) => void showFailure("Cannot reject", error));
    await this.#files.refresh();
    this.#rejects = this.#rejects.filter((reject) => reject !== next);
    [this.#running, this.#hasRejected] = [undefined, true];
    this.#changed.fire();
    await this.#runRejects();
  }

  async #run(reject: Reject): Promise<void> {
    const { session: asked, picks, asksFirst } = reject;
    await this.#files.settled;
    const { session } = this.#files;
    if (session?.workspace !== asked.workspace) throw new Error("the window has since moved to another project");
    const { found, stale } = this.#renew(picks.values());
    if (stale) warn(`What you rejected in ${stale} has changed since, so it is still pending. Look at it again.`);
    if (found.length === 0) return;
    const action = { op: "reject" as const, files: found.map(({ picked }) => picked) };
    const preface = asksFirst ? describeReject(found) : undefined;
    const onStage = (stage: "asking" | "writing") => {
      reject.isInQuestion = stage === "asking";
      this.#changed.fire();
    };
    await this.#model.headless.lingerAfter(session.id, LINGER_MS, () =>
      restore(this.#model, session, action, { preface, onStage }),
    );
  }
}

/** Picks all that some files have now. */
export const pickAll = (files: readonly ListedFile[]) => files.map((file) => lasting(file, pick(file)));

function describeReject(found: readonly { file: ListedFile; picked: Picked }[]): string {
  const items = found.flatMap(({ file, picked }) => itemsOf(file).filter(({ id }) => picked.items.includes(id)));
  const prompts = new Set(items.flatMap((item) => item.prompts.map(({ key }) => key)));
  const namesOf = (kind: ListedFile["kind"]) =>
    listNames(found.flatMap(({ file }) => (file.kind === kind ? [file.path] : [])));
  const [added, deleted] = [namesOf("added"), namesOf("deleted")];
  const renames = found.flatMap(({ file }) =>
    file.rename && items.includes(file.rename) ? [`${file.path} back to ${file.reviewed.path}`] : [],
  );
  return joined(
    " ",
    `This takes out ${count(items.length, "change")} made by ${count(prompts.size, "prompt")}.`,
    added && `It deletes ${added}.`,
    deleted && `It brings back ${deleted}.`,
    renames.length > 0 && `It moves ${listNames(renames)}.`,
    "What you have kept stays, and Undo takes the reject back.",
  );
}
