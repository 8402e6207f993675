import { setImmediate as nextTurn } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import type { TextDocument } from "vscode-languageserver-textdocument";
import { compose, describeChanges } from "../../core/changes.ts";
import type { ContentId } from "../../core/file-state.ts";
import { realPath } from "../../core/locations.ts";
import { toStoredPath } from "../../core/paths.ts";
import { Store } from "../../core/store/store.ts";
import { Blame } from "../../core/text/blame.ts";
import { type Hunk, lineBefore } from "../../core/text/hunks.ts";
import { type Link, lineageOf } from "../../core/text/lineage.ts";
import type { Target } from "../model/targets.ts";
import type { BranchMessage, WorkMessage } from "./messages.ts";

/** A larger content is not read, so its lines have no author. */
const SIZE_LIMIT = 20 * 1024 * 1024;

export interface Author {
  prompt: WorkMessage;
  target: Target;
  canRevert: boolean;
}

/** To a restore, a file that was moved and edited in one go is a new file, whose one hunk holds the user's lines too. */
function canRevert({ work: { sequence }, path, moved }: Link<WorkMessage>): boolean {
  return !moved || describeChanges(compose(sequence), sequence).some((file) => file.path === path && file.from);
}

interface Followed {
  path: string;
  links: Link<WorkMessage>[];
  /** From the last link to one version of the editor's text. */
  typed?: { version: number; hunks: Hunk[] | undefined };
}

/** Which prompt of one branch wrote the lines of the open documents. */
export class Authors {
  #works = new Map<string, WorkMessage>();
  #branch: (BranchMessage & { works: WorkMessage[] }) | undefined;
  #store: Store | undefined;
  #blame = this.#newBlame();
  #followed = new WeakMap<TextDocument, Followed>();

  receive(works: readonly WorkMessage[]): void {
    for (const work of works) this.#works.set(work.key, work);
  }

  setBranch(branch: BranchMessage | null): void {
    const works = branch?.keys.flatMap((key) => this.#works.get(key) ?? []) ?? [];
    this.#works = new Map(works.map((work) => [work.key, work]));
    this.#branch = branch ? { ...branch, works } : undefined;
    this.#followed = new WeakMap();
    if (this.#store?.folder === branch?.storeFolder) return;
    this.#store?.close();
    this.#store = undefined;
    this.#blame = this.#newBlame();
  }

  /** Does ahead of time what a hover would wait for, and lets requests in meanwhile. Stops at the next branch. */
  async prepare(document: TextDocument): Promise<void> {
    const branch = this.#branch;
    for (const _ of this.#blame.prepare(this.#follow(document)?.links ?? [])) {
      await nextTurn();
      if (branch !== this.#branch) return;
    }
  }

  /** Undefined unless the line is known to be a prompt's. */
  of(document: TextDocument, line: number): Author | undefined {
    const followed = this.#follow(document);
    const last = followed?.links.at(-1);
    // An editor shows one more line after the final newline.
    const isPastEnd = document.offsetAt({ line, character: 0 }) === document.getText().length;
    if (!this.#branch || !followed || !last || isPastEnd) return undefined;
    if (followed.typed?.version !== document.version) {
      followed.typed = { version: document.version, hunks: this.#blame.since(last.after, document.getText()) };
    }
    const stored = followed.typed.hunks && lineBefore(followed.typed.hunks, line);
    const credit = stored === undefined ? undefined : this.#blame.trace(followed.links, stored);
    if (!credit) return undefined;
    const { work, path } = credit.link;
    const lines = { start: credit.line, end: credit.line + 1 };
    const into = path === followed.path ? {} : { into: followed.path };
    const target = { session: this.#branch.session, key: work.key, path, lines, ...into };
    // While a prompt runs its lines move, and by the time of a click the target could be another hunk.
    return { prompt: work, target, canRevert: !this.#branch.running.includes(work.key) && canRevert(credit.link) };
  }

  #follow(document: TextDocument): Followed | undefined {
    if (this.#branch && !this.#followed.has(document)) {
      const { workspace, works, moves } = this.#branch;
      const path = toStoredPath(workspace, realPath(fileURLToPath(document.uri)));
      this.#followed.set(document, { path, links: lineageOf(path, works, moves, this.#blame.resembles) });
    }
    return this.#followed.get(document);
  }

  #newBlame(): Blame {
    return new Blame((content: ContentId) => {
      this.#store ??= this.#branch && Store.read(this.#branch.storeFolder);
      const contents = this.#store?.contents;
      return (contents?.size(content) ?? 0) > SIZE_LIMIT ? undefined : contents?.get(content);
    });
  }
}
