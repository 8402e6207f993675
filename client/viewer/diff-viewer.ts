import { commands } from "vscode";
import type { ComparedFile } from "../../core/history/compare.ts";
import type { Prompt } from "../../core/history/history.ts";
import { count, messageOf } from "../../core/words.ts";
import { baselineFor, changesInScope, type DiffTarget } from "../diff/changes.ts";
import type { Extent, FileDiff } from "../diff/layout.ts";
import { DiffWorker, storeOf } from "../diff/worker-client.ts";
import type { Session } from "../model/session.ts";
import { leftByReverts } from "../model/status.ts";
import { pickPrompt } from "../model/targets.ts";
import { FromViewer, type Place, type Scope, type Stop, type ToViewer } from "./messages.ts";
import { Page, type PageNeeds, START_HINT } from "./page.ts";
import { fileRow, filesOf, ownPrompts, promptView, stopsOf, type Viewed, versionOf, viewId } from "./prompt-view.ts";
import { sentence } from "./wording.ts";

/** How many files the page is given at a time. */
const FILES_AT_ONCE = 60;

/** The tab that steps through a session's prompts. It stays with its session when the Timeline moves to another. */
export class DiffViewer extends Page<typeof FromViewer, ToViewer> {
  /** Its own, so that counting the Timeline's lines never keeps the page waiting. */
  readonly #worker = new DiffWorker();
  #diffs: Promise<unknown> = Promise.resolve();
  #prompts: Prompt[] = [];
  #viewed: (Viewed & { baseline: Prompt | undefined }) | undefined;
  #stops: Stop[] = [];
  #filter = "";
  #limit = FILES_AT_ONCE;
  #toReveal: string | undefined;

  constructor(needs: PageNeeds) {
    super(needs, { name: "viewer", icon: "diff-multiple", incoming: FromViewer });
    needs.panel.onDidDispose(() => {
      this.#viewed = undefined;
      this.#worker.dispose();
    });
  }

  go(place: Place, path?: string): void {
    const isThere = place.session === undefined && this.place.session === this.model.current?.id;
    if (!isThere) this.#move(place);
    this.#toReveal = path;
  }

  #move(place: Place): void {
    const { session, key, scope } = this.place;
    if (place.session !== session || place.key !== key || (place.scope ?? "prompt") !== scope) {
      this.#filter = "";
      this.#limit = FILES_AT_ONCE;
    }
    this.place = place;
    this.refresh();
  }

  /** Goes to the nearest prompt to this index. */
  #select(index: number): void {
    const prompt = this.#prompts[Math.max(0, Math.min(index, this.#prompts.length - 1))];
    if (prompt) this.#move({ ...this.place, key: prompt.key });
  }

  protected receive(message: FromViewer): unknown {
    switch (message.type) {
      case "step":
        return this.#select(this.#prompts.findLastIndex(({ key }) => key === this.place.key) + message.by);
      case "go":
        return this.#select(message.number - (this.#prompts[0]?.number ?? 0));
      case "pick":
        return this.#pick();
      case "scope":
        return this.#move({ ...this.place, scope: message.scope });
      case "followTimeline":
        return this.#move({});
      case "filter":
        [this.#filter, this.#limit] = [message.text, FILES_AT_ONCE];
        return this.refresh();
      case "moreFiles":
        this.#limit += FILES_AT_ONCE;
        return this.refresh();
      case "promptAction":
        return this.#viewed && viewId(this.#viewed) === message.view && this.#run(message.action, this.#viewed);
      case "fileAction":
        return this.#actOnFile(message);
      case "fileDiff":
        // One at a time, so that those of a prompt that the reader has left are dropped unread.
        this.#diffs = this.#diffs.then(() => this.#sendDiff(message.path, message.version, message.extent));
        return undefined;
    }
  }

  protected async render(session: Session): Promise<void> {
    const prompts = ownPrompts(session);
    this.#prompts = prompts;
    const prompt = prompts.findLast(({ key }) => key === this.place.key) ?? prompts.at(-1);
    if (!prompt) return this.#showEmpty(session);
    const scope = this.place.scope ?? "prompt";
    const place = { session: session.id, key: prompt.key, scope };
    this.keep(place);
    const compared = await this.#compare(session, prompt, scope);
    if (this.place !== place) return;
    const steps = scope === "prompt" ? session.history.stacks.undo : [];
    const viewed = { ...compared, reverted: leftByReverts(steps, prompt.key) };
    this.#viewed = viewed;

    const path = this.#toReveal;
    this.#toReveal = undefined;
    if (path) this.#filter = filesOf(viewed).findIndex((file) => file.path === path) < this.#limit ? "" : path;
    const { current } = this.model;
    const otherSession = current && current.id !== session.id ? current.title : undefined;
    this.#updateStops(stopsOf(session, prompts));
    this.update({ type: "prompt", prompt: promptView(viewed, this.#filter, this.#limit), otherSession });
    if (path) this.post({ type: "reveal", path });
  }

  protected override start(): void {
    this.#stops = [];
    super.start();
  }

  /** Sends only the end that differs, so that one more prompt costs the same however many there are. */
  #updateStops(stops: Stop[]): void {
    const old = this.#stops;
    const differs = old.findIndex(
      ({ number, mark, title }, at) =>
        number !== stops[at]?.number || mark !== stops[at].mark || title !== stops[at].title,
    );
    const kept = differs < 0 ? old.length : differs;
    if (kept < Math.max(old.length, stops.length)) this.post({ type: "stops", kept, stops: stops.slice(kept) });
    this.#stops = stops;
  }

  #showEmpty(session: Session): void {
    this.#viewed = undefined;
    // With nothing to read here, there is no reason to stay behind.
    if (this.model.current && this.model.current !== session) this.#move({});
    const inherited = session.history.prompts.length;
    const title = inherited > 0 ? "This fork has no prompts of its own yet" : "No prompts yet";
    const hint = session.bridge ? "Send Pi a prompt, and its changes appear here." : START_HINT;
    const detail = inherited > 0 ? `The Timeline lists the ${count(inherited, "prompt")} that it inherited.` : hint;
    this.update({ type: "empty", title, detail: session.fault ? sentence(session.fault) : detail });
  }

  /** A prompt that changes is a new object, so the same objects mean the same comparison. */
  async #compare(session: Session, prompt: Prompt, scope: Scope) {
    const baseline = scope === "upTo" ? baselineFor(session, prompt).prompt : undefined;
    if (this.#viewed?.prompt === prompt && this.#viewed.baseline === baseline) return this.#viewed;
    const comparison = await changesInScope(session, prompt, scope === "upTo" ? scope : undefined);
    return { session, prompt, scope, comparison, baseline };
  }

  async #pick(): Promise<void> {
    const prompt =
      this.#viewed &&
      (await pickPrompt(this.#viewed.session, this.#prompts, "Go to a prompt by its number or its text"));
    if (prompt) this.#move({ ...this.place, key: prompt.key });
  }

  /** The file, if it is still as the page last saw it. */
  #find(path: string, version: string): { viewed: Viewed; file: ComparedFile } | undefined {
    const viewed = this.#viewed;
    const file = viewed && filesOf(viewed).find((each) => each.path === path);
    return file && versionOf(viewed, file) === version ? { viewed, file } : undefined;
  }

  #run(command: string, { session, prompt, scope }: Viewed, more: Partial<DiffTarget> = {}) {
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

  async #sendDiff(path: string, version: string, extent: Extent): Promise<void> {
    const found = this.#find(path, version);
    if (!found) return;
    let diff: FileDiff;
    try {
      const { session, reverted } = found.viewed;
      diff = await this.#worker.run(storeOf(session), "diffFile", found.file, extent, reverted?.(path));
    } catch (error) {
      diff = { notes: [`This file cannot be shown, because ${messageOf(error)}.`], blocks: [] };
    }
    this.post({ type: "fileDiff", path, version, diff });
  }
}
