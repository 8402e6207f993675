import { createHash } from "node:crypto";

/** Names bytes as git names a blob, so that a clean tracked file needs no reading. */
export type ContentId = string;

/** Why the bytes at a path were not looked at. */
export type Gap = "ignored" | "too large" | "unreadable" | "special";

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

export const fileState = (mode: number, id: ContentId): FileState => `file:${octal(mode)}:${id}`;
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

export function contentId(bytes: Uint8Array): ContentId {
  return createHash("sha1").update(`blob ${bytes.length}\0`).update(bytes).digest("hex");
}

export const EMPTY_CONTENT = contentId(new Uint8Array());
