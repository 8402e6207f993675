import { createHash, hash as hashAtOnce } from "node:crypto";

/** Names bytes as git names a blob, so that a clean tracked file needs no reading. */
export type ContentId = string;

/** Why the bytes at a path were not looked at. One that is "in use" is locked by another program, as Windows allows. */
export type Gap = "ignored" | "too large" | "unreadable" | "special" | "in use" | "not downloaded";

/**
 * What is at a path. Equal states are equal strings. Modes are octal; a link's content is its target.
 * `carried` is only in changes: something unobserved that was renamed, known by its inode.
 */
export type FileState =
  | "absent"
  | `file:${string}:${ContentId}`
  | `link:${ContentId}`
  | `folder:${string}`
  | `unobserved:${Gap}`
  | `carried:${number}`;

export type Kind = "absent" | "file" | "link" | "folder" | "unobserved" | "carried";

const ID_LENGTH = 40;
const octal = (mode: number) => (mode & 0o7777).toString(8);

// A joined string is flat, and takes half the memory of a template's. The tree of a workspace holds one for each file.
export const fileState = (mode: number, id: ContentId) => ["file", octal(mode), id].join(":") as FileState;
export const linkState = (id: ContentId): FileState => `link:${id}`;
export const folderState = (mode: number): FileState => `folder:${octal(mode)}`;

export function kindOf(state: FileState): Kind {
  return state === "absent" ? state : (state.slice(0, state.indexOf(":")) as Kind);
}

export const isFolder = (state: FileState) => state.startsWith("folder:");
export const isKnownByInode = (state: FileState) => state.startsWith("carried:");
export const isObserved = (state: FileState) => !state.startsWith("unobserved:");

export function gapOf(state: FileState): Gap | undefined {
  return isObserved(state) ? undefined : (state.slice(state.indexOf(":") + 1) as Gap);
}

/** The content of a file or link. */
export function contentOf(state: FileState): ContentId | undefined {
  return state.startsWith("file:") || state.startsWith("link:") ? state.slice(-ID_LENGTH) : undefined;
}

/** The permission bits of a file or folder. */
export function modeOf(state: FileState): number {
  return Number.parseInt(state.slice(state.indexOf(":") + 1), 8);
}

/** Bytes that need not be in memory all at once, such as those of an open file. A `Buffer` is one too. */
export interface ByteSource {
  readonly length: number;
  /** Copies all the bytes from `start` up to `end`, and returns how many those are. */
  copy(target: Uint8Array, targetStart: number, start: number, end: number): number;
}

/** A content of more bytes than this is read, stored and written a part at a time. */
export const LARGE_BYTES = 1 << 20;

/** Its digest is a content's id, once it has been given all `size` bytes. */
export const contentHash = (size: number) => createHash("sha1").update(`blob ${size}\0`);

const part = Buffer.allocUnsafeSlow(LARGE_BYTES / 4);
/** Below this size, to copy the bytes behind their header costs less than to make a hash object. */
const SMALL_BYTES = 32 << 10;
const small = Buffer.allocUnsafeSlow(SMALL_BYTES + 16);

export function contentId(source: Uint8Array | ByteSource): ContentId {
  if (source instanceof Uint8Array && source.length < SMALL_BYTES) {
    const start = small.write(`blob ${source.length}\0`, "latin1");
    small.set(source, start);
    return hashAtOnce("sha1", small.subarray(0, start + source.length));
  }
  const hash = contentHash(source.length);
  if (source instanceof Uint8Array) return hash.update(source).digest("hex");
  for (let start = 0; start < source.length; start += part.length) {
    hash.update(part.subarray(0, source.copy(part, 0, start, Math.min(source.length, start + part.length))));
  }
  return hash.digest("hex");
}

/** A copy of all the bytes, in memory. */
export function bytesOf(source: ByteSource): Buffer {
  const bytes = Buffer.allocUnsafe(source.length);
  source.copy(bytes, 0, 0, bytes.length);
  return bytes;
}

export const EMPTY_CONTENT = contentId(new Uint8Array());

export const octalMode = (state: FileState) => modeOf(state).toString(8);

export const NOT_STORED = "its content was cleaned up, or is no longer in the store";
