import { commands, Disposable } from "vscode";
import { type DiffExtent, type FileDiff, linesShown } from "../../core/diff/layout.ts";
import { revertsOf } from "../../core/diff/reverts.ts";
import type { Comparison } from "../../core/history/compare.ts";
import type { Prompt } from "../../core/history/history.ts";
import { count, messageOf } from "../../core/words.ts";
import { baselineFor, changesInScope, type DiffTarget, isSame } from "../diff/changes.ts";
import { DiffWorker, storeOf } from "../diff/worker-client.ts";
import type { Session } from "../model/session.ts";
import { isAllReverted, type MarkedFile } from "../model/status.ts";
import { pickPrompt } from "../model/targets.ts";
import type { WindowReview } from "../review/index.ts";
import { changeOf } from "../review/listed-file.ts";
import { sentence } from "../shared/format.ts";
import { Thread } from "../shared/thread.ts";
import type { tokenizeDiff } from "../syntax/worker.ts";
import { type DiffScope, FromViewer, type PageSelection, type PromptTab, type ToViewer } from "./messages.ts";
import { type PageContext, PagePanel, START_HINT } from "./page.ts";
import { actOnPending, findPending, PENDING_VIEW, pendingView } from "./pending-scope.ts";
import {
  fileRow,
  filesOf,
  ownPrompts,
  promptView,
  tabsOf,
  type ViewedPrompt,
  versionOf,
  viewId,
} from "./prompt-view.ts";

/** How many files the page is given at a time. */
const FILES_AT_ONCE = 60;

/** The tab that steps through a session's prompts. It stays with its session when the Timeline moves to another. */
export class DiffViewer extends PagePanel<typeof FromViewer, ToViewer> {
  /** The viewer has a worker of its own, so that counting the Timeline's lines never keeps the page waiting. */
  readonly #worker = new DiffWorker();
  #diffs: Promise<unknown> = Promise.resolve();
  readonly #syntax = new Thread<{ tokenizeDiff: typeof tokenizeDiff }>("syntax/worker.mjs");
  #tokens: Promise<unknown> = Promise.resolve();
  #prompts: Prompt[] = [];
  #viewed: ViewedPrompt | undefined;
  /** The comparisons that the last render used, each with the objects that it was made from. */
  #compared = new Map<string, { inputs: unknown[]; comparison: Promise<Comparison> }>();
  #tabs: PromptTab[] = [];
  #filter = "";
  #limit = FILES_AT_ONCE;
  #toReveal: string | undefined;

  readonly #review: WindowReview;

  constructor(context: PageContext, review: WindowReview) {
    super(context, { name: "viewer", incoming: FromViewer });
    this.#review = review;
    const followReview = () => this.#isPending && this.refresh();
    const following = Disposable.from(
      review.files.onDidChange(followReview),
      review.decisions.onDidChange(followReview),
    );
    context.panel.onDidDispose(() => {
      following.dispose();
      this.#viewed = undefined;
      this.#worker.dispose();
      this.#syntax.dispose();
    });
  }

  get #isPending(): boolean {
    return this.selection.scope === "pending";
  }

  go(selection: PageSelection, path?: string): void {
    const isThere = selection.session === undefined && this.selection.session === this.model.current?.id;
    if (!isThere) this.#move(selection);
    this.#toReveal = path;
  }

  #move(selection: PageSelection): void {
    const { session, key, scope } = this.selection;
    if (selection.session !== session || selection.key !== key || (selection.scope ?? "prompt") !== scope) {
      this.#filter = "";
      this.#limit = FILES_AT_ONCE;
    }
    this.selection = selection;
    this.refresh();
  }

  /** Goes to the nearest prompt to this index. */
  #select(index: number): void {
    const prompt = this.#prompts[Math.max(0, Math.min(index, this.#prompts.length - 1))];
    if (prompt) this.#show(prompt);
  }

  #show({ key }: Prompt): void {
    this.#move({ ...this.selection, key, ...(this.#isPending && { scope: "prompt" }) });
  }

  protected receive(message: FromViewer): unknown {
    switch (message.type) {
      case "step":
        return this.#select(this.#prompts.findLastIndex(({ key }) => key === this.selection.key) + message.by);
      case "go":
        return this.#select(message.number - (this.#prompts[0]?.number ?? 0));
      case "pick":
        return this.#pick();
      case "scope":
        return this.#move({ ...this.selection, scope: message.scope });
      case "followTimeline":
        return this.#move({});
      case "filter":
        [this.#filter, this.#limit] = [message.text, FILES_AT_ONCE];
        return this.refresh();
      case "moreFiles":
        this.#limit += FILES_AT_ONCE;
        return this.refresh();
      case "promptAction":
        if (message.view === PENDING_VIEW) return commands.executeCommand(`piTimeline.${message.action}`);
        return this.#viewed && viewId(this.#viewed) === message.view && this.#run(message.action, this.#viewed);
      case "fileAction":
        if (!this.#isPending) return this.#actOnFile(message);
        // An item's id says what the reader saw of it, whatever has become of the rest of the file.
        return (
          (message.item || findPending(this.#review, message.path, message.version)) &&
          actOnPending(this.#review, message)
        );
      case "fileDiff":
        // Diffs are made one at a time, so that those of a prompt which the reader has left can be skipped.
        this.#diffs = this.#diffs.then(() => this.#sendDiff(message.path, message.version, message.extent));
        return undefined;
    }
  }

  protected async render(session: Session): Promise<void> {
    const prompts = ownPrompts(session);
    this.#prompts = prompts;
    const prompt = prompts.findLast(({ key }) => key === this.selection.key) ?? prompts.at(-1);
    if (this.#isPending) return this.#renderPending(session, prompt);
    if (!prompt) return this.#showEmpty(session);
    const scope = this.selection.scope ?? "prompt";
    const selection = { session: session.id, key: prompt.key, scope };
    this.keep(selection);
    const { comparison, allReverted } = await this.#compare(session, prompt, scope);
    if (this.selection !== selection) return;
    const viewed = { session, prompt, scope, comparison };
    this.#viewed = viewed;

    const path = this.#toReveal;
    this.#toReveal = undefined;
    if (path) this.#filter = filesOf(viewed).findIndex((file) => file.path === path) < this.#limit ? "" : path;
    const { current } = this.model;
    const otherSession = current && current.id !== session.id ? current.title : undefined;
    this.#updateTabs(tabsOf(session, prompts, allReverted));
    this.update({ type: "prompt", prompt: promptView(viewed, this.#filter, this.#limit), otherSession });
    if (path) this.post({ type: "reveal", path });
  }

  /** What is pending is the same for every session of a project, so this scope follows the Timeline. */
  async #renderPending(session: Session, prompt: Prompt | undefined): Promise<void> {
    const { current = session } = this.model;
    if (current !== session) return this.#move({ session: current.id, scope: "pending" });
    const selection = { session: session.id, ...(prompt && { key: prompt.key }), scope: "pending" as const };
    this.keep(selection);
    await this.#review.files.settled;
    if (this.selection !== selection) return;
    this.#viewed = undefined;
    if (this.#tabs.length !== this.#prompts.length) this.#updateTabs(tabsOf(session, this.#prompts));
    const view = pendingView(this.#review, prompt?.number ?? 0, this.#filter, this.#limit);
    this.update({ type: "prompt", prompt: view, otherSession: undefined });
  }

  protected override start(): void {
    this.#tabs = [];
    super.start();
  }

  /**
   * Sends only the tabs from the first one that differs, so that a new prompt costs the same however many there are.
   */
  #updateTabs(tabs: PromptTab[]): void {
    const old = this.#tabs;
    const differs = old.findIndex(
      ({ number, mark, title }, at) =>
        number !== tabs[at]?.number || mark !== tabs[at].mark || title !== tabs[at].title,
    );
    const kept = differs < 0 ? old.length : differs;
    if (kept < Math.max(old.length, tabs.length)) this.post({ type: "tabs", kept, tabs: tabs.slice(kept) });
    this.#tabs = tabs;
  }

  #showEmpty(session: Session): void {
    this.#viewed = undefined;
    // This session has nothing to show, so the viewer follows the Timeline to its session.
    if (this.model.current && this.model.current !== session) this.#move({});
    const inherited = session.history.prompts.length;
    const title = inherited > 0 ? "This fork has no prompts of its own yet" : "No prompts yet";
    const hint = session.bridge ? "Send Pi a prompt, and its changes appear here." : START_HINT;
    const detail = inherited > 0 ? `The Timeline lists the ${count(inherited, "prompt")} that it inherited.` : hint;
    this.update({ type: "empty", title, detail: session.fault ? sentence(session.fault) : detail });
  }

  /**
   * Compares the prompt on show, and each that reverts have touched, as its tab says whether anything is left of it.
   * A prompt that changes becomes a new object, so a comparison is reused while the objects are the same.
   */
  async #compare(session: Session, shown: Prompt, shownScope: DiffScope) {
    const [earlier, compared] = [this.#compared, new Map()];
    const compare = (prompt: Prompt, scope: DiffScope): Promise<Comparison> => {
      const id = `${prompt.key} ${scope}`;
      const inputs = [
        prompt,
        ...(scope === "upTo" ? [baselineFor(session, prompt).prompt] : revertsOf(session, prompt)),
      ];
      const known = compared.get(id) ?? earlier.get(id);
      const isKnown = known && isSame(known.inputs, inputs);
      const comparison = isKnown
        ? known.comparison
        : changesInScope(session, prompt, scope === "upTo" ? scope : undefined);
      compared.set(id, { inputs, comparison });
      return comparison;
    };
    const allReverted = new Set<Prompt>();
    const comparison = await compare(shown, shownScope);
    for (const prompt of this.#prompts.filter((each) => revertsOf(session, each).length > 0)) {
      if (isAllReverted(filesOf({ comparison: await compare(prompt, "prompt") }))) allReverted.add(prompt);
    }
    this.#compared = compared;
    return { comparison, allReverted };
  }

  async #pick(): Promise<void> {
    const session = this.#isPending ? this.model.current : this.#viewed?.session;
    const prompt = session && (await pickPrompt(session, this.#prompts, "Go to a prompt by its number or its text"));
    if (prompt) this.#show(prompt);
  }

  /** Finds a file, unless it has changed since the page drew it. */
  #find(path: string, version: string): { viewed: ViewedPrompt; file: MarkedFile } | undefined {
    const viewed = this.#viewed;
    const file = viewed && filesOf(viewed).find((each) => each.path === path);
    return file && versionOf(viewed, file) === version ? { viewed, file } : undefined;
  }

  #run(command: string, { session, prompt, scope }: ViewedPrompt, more: Partial<DiffTarget> = {}) {
    const target: DiffTarget = { session: session.id, key: prompt.key, ...(scope === "upTo" && { scope }), ...more };
    return commands.executeCommand(`piTimeline.${command}`, target);
  }

  #actOnFile({ action, path, version, lines }: Extract<FromViewer, { type: "fileAction" }>): unknown {
    const found = this.#find(path, version);
    if (!found) return undefined;
    const row = fileRow(found.viewed, found.file);
    if ((action === "revertFile" && !row.canRevert) || (action === "revertHunk" && !(row.canRevertHunks && lines)))
      return undefined;
    return this.#run(action, found.viewed, { path, ...(lines && { lines }) });
  }

  /** How to get the diff and the tokens of a file, unless it has changed since the page drew it. */
  #sourceOf(path: string, version: string) {
    const { files } = this.#review;
    const [found, pending] = [this.#find(path, version), findPending(this.#review, path, version)];
    const [session, file] = found ? [found.viewed.session, found.file] : [files.session, pending && changeOf(pending)];
    if (!session || !file) return undefined;
    const unstored = async () => ({
      before: await files.run("bytes", path, "reviewed"),
      after: await files.run("bytes", path, "current"),
    });
    return {
      diff: (extent: DiffExtent) =>
        found ? this.#worker.run(storeOf(session), "diffFile", file, extent) : files.run("diff", path, extent),
      tokens: async ({ blocks }: FileDiff) =>
        this.#syntax
          .start()
          .tokenizeDiff(storeOf(session).folder, file, linesShown(blocks), pending && (await unstored())),
    };
  }

  async #sendDiff(path: string, version: string, extent: DiffExtent): Promise<void> {
    const source = this.#sourceOf(path, version);
    if (!source) return;
    let diff: FileDiff;
    try {
      diff = await source.diff(extent);
    } catch (error) {
      diff = { notes: [`This file cannot be shown, because ${messageOf(error)}.`], blocks: [] };
    }
    this.post({ type: "fileDiff", path, version, diff });
    // The text is on its way by now. Its colours have a queue of their own, so that no later diff waits for them.
    if (diff.blocks.length > 0) this.#tokens = this.#tokens.then(() => this.#sendTokens(path, version, diff));
  }

  async #sendTokens(path: string, version: string, diff: FileDiff): Promise<void> {
    try {
      const tokens = await this.#sourceOf(path, version)?.tokens(diff);
      if (tokens) this.post({ type: "tokens", path, version, tokens });
    } catch (error) {
      if (this.#viewed) this.log.warn(`${path} is shown without syntax colours, because ${messageOf(error)}.`);
    }
  }
}
