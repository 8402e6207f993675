// With `core.autocrlf`, which is the default on Windows, a text file has CRLF where git's blob has LF. Such a file is
// read once. If its blob gives back exactly its bytes, a note of that stands in for a copy. git's settings play no part.
import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type ByteSource, bytesOf, type ContentId, contentId, LARGE_BYTES } from "../../../core/file-state.ts";
import { namesIn, shortHash } from "../../../core/locations.ts";
import { linksFolder } from "./object-links.ts";

const NOTES = /^crlf-\w+$/;

/** Whether a file of this size can be a blob of that size with a CR before each LF. A large file is always copied. */
export const mayBeWithCrlf = (size: number, blobSize: number) =>
  size > blobSize && size <= Math.min(2 * blobSize, LARGE_BYTES);

export const withCrlf = (blob: ByteSource) =>
  Buffer.from(bytesOf(blob).toString("latin1").replaceAll("\n", "\r\n"), "latin1");

/** The id of the blob from which `withCrlf` makes these bytes. There is none if some LF lacks its CR. */
export function blobWithoutCrlf(bytes: ByteSource): ContentId | undefined {
  const text = bytesOf(bytes).toString("latin1");
  return /(?<!\r)\n/.test(text) ? undefined : contentId(Buffer.from(text.replaceAll("\r\n", "\n"), "latin1"));
}

/** The notes lie among the links to git's objects, so they last as long as those, and every Pi can use them. */
export function saveCrlfNotes(storeFolder: string, blobsByContent: ReadonlyMap<ContentId, string>): void {
  if (blobsByContent.size === 0) return;
  const text = JSON.stringify([...blobsByContent]);
  const file = join(linksFolder(storeFolder), `crlf-${shortHash(text)}`);
  const draft = `${file}.${crypto.randomUUID()}`;
  writeFileSync(draft, text, { mode: 0o600, flush: true });
  renameSync(draft, file);
}

/** Reads the notes of all Pis, each file once. */
export class CrlfNotes {
  readonly #folder: string;
  readonly #read = new Set<string>();
  readonly #blobs = new Map<ContentId, string>();

  constructor(storeFolder: string) {
    this.#folder = linksFolder(storeFolder);
  }

  /** By content: the blob from which `withCrlf` makes it. */
  get blobs(): ReadonlyMap<ContentId, string> {
    for (const name of namesIn(this.#folder).filter((name) => NOTES.test(name) && !this.#read.has(name))) {
      const notes: [ContentId, string][] = JSON.parse(readFileSync(join(this.#folder, name), "utf8"));
      for (const [content, blob] of notes) this.#blobs.set(content, blob);
      this.#read.add(name);
    }
    return this.#blobs;
  }
}
