import { setImmediate as nextTurn } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import type { TextDocument } from "vscode-languageserver-textdocument";
import { compose, describeChanges } from "../../core/changes.ts";
import type { UserRename } from "../../core/history/file-history.ts";
import { realPath } from "../../core/locations.ts";
import { toStoredPath } from "../../core/paths.ts";
import type { ContentReader } from "../../core/renames.ts";
import { Store } from "../../core/store/store.ts";
import { type Hunk, lineBefore } from "../../core/text/hunks.ts";
import type { Target } from "../model/targets.ts";
import { Blame, type BlameItem, type Revision, revisionsOf } from "./line-history.ts";
import type { FileItems } from "./other-sessions.ts";

export interface BranchMessage {
  session: string;
  workspace: string;
  storeFolder: string;
  /** The keys of the branch's prompts and restores, oldest first. */
  keys: string[];
  /** The keys of the items that the model says cannot be reverted, such as a running prompt. */
  unrevertable: readonly string[];
  moves: readonly UserRename[];
}

/** A larger content is not read, so its lines have no author. */
const SIZE_LIMIT = 20 * 1024 * 1024;

export interface LineAuthor {
  prompt: BlameItem;
  target: Target;
  canRevert: boolean;
  /** The command that was running, if the line may not be Pi's. */
  unsure: string | undefined;
}

/** A revert knows a rename only by the prompt's net change. Otherwise the file's one hunk holds the user's lines too. */
function hasOwnHunks({ item: { sequence }, path, moved }: Revision, contents: ContentReader): boolean {
  return (
    !moved || describeChanges(compose(sequence), sequence, contents).some((file) => file.path === path && file.from)
  );
}

interface DocumentHistory {
  path: string;
  revisions: Revision[];
  /** The hunks from the last revision to one version of the editor's text. */
  sinceLastRevision?: { version: number; hunks: Hunk[] | undefined };
}

/** Asks the window for a file's history in all sessions. `known` is the version that was last received. */
export type AskWindow = (path: string, known: number | undefined) => Promise<FileItems>;

/** Tells which prompt wrote each line of the open documents: one of the branch on show, or else of any session. */
export class Authors {
  #items = new Map<string, BlameItem>();
  #branch: (BranchMessage & { items: BlameItem[] }) | undefined;
  #store: Store | undefined;
  readonly #contents: ContentReader = {
    size: (id) => this.#openStore()?.contents.size(id),
    get: (id) => this.#openStore()?.contents.get(id),
  };
  #blame = this.#newBlame();
  #histories = new WeakMap<TextDocument, DocumentHistory>();
  readonly #wholeHistories = new WeakMap<TextDocument, DocumentHistory & { version: number }>();

  receive(items: readonly BlameItem[]): void {
    for (const item of items) this.#items.set(item.key, item);
  }

  setBranch(branch: BranchMessage | null): void {
    const items = branch?.keys.flatMap((key) => this.#items.get(key) ?? []) ?? [];
    this.#items = new Map(items.map((item) => [item.key, item]));
    this.#branch = branch ? { ...branch, items } : undefined;
    this.#histories = new WeakMap();
    if (this.#store?.folder === branch?.storeFolder) return;
    this.#store?.close();
    this.#store = undefined;
    this.#blame = this.#newBlame();
  }

  /** Computes the diffs that a hover would wait for, answering requests in between. Stops if the branch changes. */
  async prepare(document: TextDocument, ask?: AskWindow): Promise<void> {
    const branch = this.#branch;
    const history = ask ? await this.#wholeHistoryOf(document, ask) : this.#historyOf(document);
    for (const _ of this.#blame.prepare(history?.revisions ?? [])) {
      await nextTurn();
      if (branch !== this.#branch) return;
    }
  }

  /** Returns undefined unless a prompt is known to have written the line. */
  of(document: TextDocument, line: number): LineAuthor | undefined {
    return this.#authorIn(this.#historyOf(document), document, line);
  }

  /** Like `of`, but looks through every session and attempt. Only a change on the branch can be reverted. */
  async ofAnySession(document: TextDocument, line: number, ask: AskWindow): Promise<LineAuthor | undefined> {
    const author = this.#authorIn(await this.#wholeHistoryOf(document, ask), document, line);
    return author && { ...author, canRevert: false };
  }

  async #wholeHistoryOf(document: TextDocument, ask: AskWindow): Promise<DocumentHistory | undefined> {
    const path = this.#historyOf(document)?.path;
    if (path === undefined) return undefined;
    const known = this.#wholeHistories.get(document);
    const { version, items } = await ask(path, known?.version);
    if (!items || !this.#branch) return known;
    const history = { path, version, revisions: revisionsOf(path, items, this.#branch.moves, this.#contents) };
    this.#wholeHistories.set(document, history);
    return history;
  }

  #authorIn(history: DocumentHistory | undefined, document: TextDocument, line: number): LineAuthor | undefined {
    const last = history?.revisions.at(-1);
    // An editor shows one more line after the final newline.
    const isPastEnd = document.offsetAt({ line, character: 0 }) === document.getText().length;
    if (!this.#branch || !history || !last || isPastEnd) return undefined;
    if (history.sinceLastRevision?.version !== document.version) {
      history.sinceLastRevision = {
        version: document.version,
        hunks: this.#blame.since(last.after, document.getText()),
      };
    }
    const stored = history.sinceLastRevision.hunks && lineBefore(history.sinceLastRevision.hunks, line);
    const origin = stored === undefined ? undefined : this.#blame.trace(history.revisions, stored);
    if (!origin) return undefined;
    const { item, path } = origin.revision;
    const lines = { start: origin.line, end: origin.line + 1 };
    const into = path === history.path ? {} : { into: history.path };
    const target = { session: item.session ?? this.#branch.session, key: item.key, path, lines, ...into };
    // While a prompt runs its lines move, and by the time of a click the target could be another hunk.
    return {
      prompt: item,
      target,
      unsure: origin.unsure,
      canRevert: !this.#branch.unrevertable.includes(item.key) && hasOwnHunks(origin.revision, this.#contents),
    };
  }

  #historyOf(document: TextDocument): DocumentHistory | undefined {
    if (this.#branch && !this.#histories.has(document)) {
      const { workspace, items, moves } = this.#branch;
      const path = toStoredPath(workspace, realPath(fileURLToPath(document.uri)));
      this.#histories.set(document, { path, revisions: revisionsOf(path, items, moves, this.#contents) });
    }
    return this.#histories.get(document);
  }

  #openStore(): Store | undefined {
    this.#store ??= this.#branch && Store.read(this.#branch.storeFolder);
    return this.#store;
  }

  #newBlame(): Blame {
    return new Blame((id) => ((this.#contents.size(id) ?? 0) > SIZE_LIMIT ? undefined : this.#contents.get(id)));
  }
}
