import { type ContentId, EMPTY_CONTENT } from "../file-state.ts";
import { shortHash } from "../locations.ts";
import { diffContents } from "./diff.ts";
import { type Hunk, lineBefore, within } from "./hunks.ts";
import type { Link, Work } from "./lineage.ts";
import { decodeText, hasWords } from "./text.ts";

/** A hunk with a hash of each side's text. */
interface SignedHunk extends Hunk {
  removed: string;
  added: string;
}

interface Difference {
  hunks: SignedHunk[];
  /** The share of the lines with words in them that stayed, of the side that has fewer. */
  likeness: number;
}

function differenceOf(a: Buffer, b: Buffer): Difference | undefined {
  const diff = diffContents(a, b);
  if (diff.kind !== "text") return undefined;
  const { before, after, hunks } = diff;
  const wordy = (lines: string[]) => lines.filter(hasWords).length;
  const [had, has] = [wordy(before), wordy(after)];
  const stayed = hunks.reduce((left, hunk) => left - wordy(within(after, hunk.after)), has);
  return {
    hunks: hunks.map((hunk) => ({
      ...hunk,
      removed: shortHash(JSON.stringify(within(before, hunk.before))),
      added: shortHash(JSON.stringify(within(after, hunk.after))),
    })),
    likeness: stayed / Math.max(Math.min(had, has), 1),
  };
}

/** The prompt's link that last changed a line, and where the line was when that prompt ended. */
export interface Credit<W extends Work> {
  link: Link<W>;
  line: number;
}

/** A line of the content on one side of a link. */
interface Place {
  at: number;
  side: "before" | "after";
  line: number;
}

/** Follows lines back through stored contents. It keeps the diffs that it has made, which are small, and no text. */
export class Blame {
  readonly #read: (content: ContentId) => Buffer | undefined;
  readonly #differences = new Map<string, Difference | undefined>();

  constructor(read: (content: ContentId) => Buffer | undefined) {
    this.#read = (content) => (content === EMPTY_CONTENT ? Buffer.alloc(0) : read(content));
  }

  resembles = (a: ContentId, b: ContentId): boolean => (this.#between(a, b)?.likeness ?? 0) >= 0.5;

  /** The hunks from a stored content to an editor's text. */
  since(content: ContentId, text: string): Hunk[] | undefined {
    const stored = this.#read(content);
    // The editor shows decoded text, so the stored content is decoded before the two are compared.
    const diff = stored && diffContents(Buffer.from(decodeText(stored)), Buffer.from(text));
    return diff?.kind === "text" ? diff.hunks : undefined;
  }

  /** Makes the diffs that `trace` may need, newest first, pausing after each link. */
  *prepare(links: readonly Link<Work>[]): Generator<void> {
    for (let at = links.length - 1; at >= 0; at--) {
      const { before, after } = links[at] as Link<Work>;
      this.#between(before, after);
      this.#between(links[at - 1]?.after ?? before, before);
      yield;
    }
  }

  /** Who wrote a line of the last link's `after`. Undefined unless it is known to be a prompt. */
  trace<W extends Work>(links: readonly Link<W>[], line: number): Credit<W> | undefined {
    let place: Place | undefined = { at: links.length - 1, side: "after", line };
    let atEndOfWork: Credit<W> | undefined;
    while (place) {
      const link: Link<W> | undefined = links[place.at];
      if (!link) return undefined;
      if (place.side === "before") {
        const previous: Link<W> | undefined = links[place.at - 1];
        const line: number | undefined = previous && this.#lineBefore(previous.after, link.before, place.line);
        place = line === undefined ? undefined : { at: place.at - 1, side: "after", line };
      } else if (link.work.kind === "restore") {
        place = this.#beforeRestore(links, place);
      } else {
        if (atEndOfWork?.link.work !== link.work) atEndOfWork = { link, line: place.line };
        const hunks = this.#between(link.before, link.after)?.hunks;
        const line: number | undefined = hunks && lineBefore(hunks, place.line);
        if (line === undefined) return hunks && atEndOfWork;
        place = { at: place.at, side: "before", line };
      }
    }
    return undefined;
  }

  /** A restore writes nothing new, so each line that it brings back is looked for where it was last seen. */
  #beforeRestore(links: readonly Link<Work>[], { at, line }: Place): Place | undefined {
    const { before, after } = links[at] as Link<Work>;
    for (let seen = at - 1; seen >= 0; seen--) {
      const side = (["after", "before"] as const).find((each) => links[seen]?.[each] === after);
      if (side) return { at: seen, side, line };
    }
    const hunks = this.#between(before, after)?.hunks;
    const hunk = hunks?.find((each) => each.after.start <= line && line < each.after.end);
    if (!hunk) return hunks && { at, side: "before", line: lineBefore(hunks, line) as number };
    const [origin, rival] = links.slice(0, at).flatMap((link, index) => {
      const theirs = link.work.kind === "prompt" ? this.#between(link.before, link.after)?.hunks : undefined;
      const same = theirs?.filter((each) => each.removed === hunk.added) ?? [];
      return same.map(
        (each): Place => ({ at: index, side: "before", line: each.before.start + line - hunk.after.start }),
      );
    });
    return rival ? undefined : origin;
  }

  #lineBefore(before: ContentId, after: ContentId, line: number): number | undefined {
    const hunks = this.#between(before, after)?.hunks;
    return hunks && lineBefore(hunks, line);
  }

  #between(before: ContentId, after: ContentId): Difference | undefined {
    if (before === after) return { hunks: [], likeness: 1 };
    const pair = before + after;
    if (!this.#differences.has(pair)) {
      const [a, b] = [this.#read(before), this.#read(after)];
      if (a && b) this.#differences.set(pair, differenceOf(a, b));
    }
    return this.#differences.get(pair);
  }
}
