import { isUtf8 } from "node:buffer";
import nodePath, { type PlatformPath } from "node:path";

// A stored path is relative to the workspace, or absolute outside it, and has "/" between names on every platform.
// The workspace itself is "".

export function parentOf(path: string): string {
  const slash = path.lastIndexOf("/");
  if (slash < 0) return "";
  const isDiskRoot = slash === 0 || (slash === 2 && path[1] === ":" && nodePath.isAbsolute(path));
  return path.slice(0, isDiskRoot ? slash + 1 : slash);
}

export const baseName = (path: string) => path.slice(path.lastIndexOf("/") + 1);
export const childPath = (parent: string, name: string) => (parent ? `${parent}/${name}` : name);

/** Equal for the spellings of a path that are one file on a disk which ignores case and Unicode form. */
export const folded = (path: string) => path.normalize("NFD").toUpperCase();

/** The folders above a stored path, nearest first, without the workspace or a disk's root. */
export function* ancestorsOf(path: string): Generator<string> {
  for (let above = parentOf(path); above !== parentOf(above); above = parentOf(above)) yield above;
}

export function isAtOrBelow(path: string, tops: ReadonlySet<string>): boolean {
  return tops.size > 0 && (tops.has(path) || ancestorsOf(path).some((above) => tops.has(above)));
}

/** Whether `path` is `folder` or below it. Both are absolute. */
export function contains(folder: string, path: string, platform: PlatformPath = nodePath): boolean {
  const relative = platform.relative(folder, path);
  return relative !== ".." && !relative.startsWith(`..${platform.sep}`) && !platform.isAbsolute(relative);
}

export function toStoredPath(workspace: string, absolute: string, platform: PlatformPath = nodePath): string {
  const path = contains(workspace, absolute, platform) ? platform.relative(workspace, absolute) : absolute;
  return path.replaceAll(platform.sep, "/");
}

export function toAbsolutePath(workspace: string, stored: string, platform: PlatformPath = nodePath): string {
  return platform.resolve(workspace, stored);
}

// Linux allows names that are not UTF-8. Each high byte of such a name is kept as a lone surrogate, U+DC80 to U+DCFF.
const ESCAPE = 0xdc00;

export function decodePath(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  const names = bytes.toString("latin1").split("/");
  if (names.length > 1) return names.map((name) => decodePath(Buffer.from(name, "latin1"))).join("/");
  return String.fromCharCode(...Array.from(bytes, (byte) => (byte < 0x80 ? byte : ESCAPE + byte)));
}

/** An absolute path as `node:fs` must be given it. */
export function encodePath(path: string): string | Buffer {
  if (path.isWellFormed() || process.platform === "win32") return path;
  return Buffer.concat(
    Array.from(path, (char) => (char.isWellFormed() ? Buffer.from(char) : Buffer.of(char.charCodeAt(0) - ESCAPE))),
  );
}

/** A path as git compares it: with one character for each of its bytes. */
export function asBytes(path: string): string {
  return /[^\0-\x7f]/.test(path) ? Buffer.from(encodePath(path)).toString("latin1") : path;
}

const SIDE_FILE_ENDINGS = ["-wal", "-shm", "-journal"];

/** The database that a path would be a side file of, or else the path itself. */
export function databaseOf(path: string): string {
  const ending = SIDE_FILE_ENDINGS.find((candidate) => path.endsWith(candidate));
  return ending && !path.endsWith(`/${ending}`) ? path.slice(0, -ending.length) || path : path;
}

/** The paths that would make up one SQLite database with this one: the database first, and then its side files. */
export function databaseSetOf(path: string): string[] {
  const database = databaseOf(path);
  return [database, ...SIDE_FILE_ENDINGS.map((ending) => database + ending)];
}
