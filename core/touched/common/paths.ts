// A session may come from another system, so its own paths decide between Windows and POSIX rules.
import { homedir } from "node:os";
import { posix, win32 } from "node:path";
import { fileURLToPath } from "node:url";

const WINDOWS_ROOT = /^(?:[a-z]:[\\/]|\\\\)/i;
const SHELL_DRIVE = /^(?:\/mnt|\/cygdrive)?\/([a-z])(?:\/|$)/i;
const NEEDS_FOLDING = /\/\/|(?:^|\/)\.{0,2}$|(?:^|\/)\.\.?\//;

/** A longer path names nothing, so the disk is not asked about it. */
export const MAX_PATH = 4096;

/** The base of a session whose cwd is not known. Paths resolved against it start with `./`. */
export const UNKNOWN_CWD = ".";

export const isAbsolute = (path: string): boolean => path.startsWith("/") || WINDOWS_ROOT.test(path);

export const isWindowsPath = (path: string): boolean => WINDOWS_ROOT.test(path);

export const rulesFor = (path: string) => (isWindowsPath(path) ? win32 : posix);

export const isDevice = (path: string): boolean => path.startsWith("/dev/");

/** The one spelling of `path`, seen from the resolved folder `base`. */
export function resolvePath(path: string, base: string): string {
  if (rulesFor(isAbsolute(base) ? base : path) === win32) {
    return win32.resolve(base, path.replace(SHELL_DRIVE, "$1:/")).replace(/^[a-z]:/, (drive) => drive.toUpperCase());
  }
  const joined = path.startsWith("/") ? path : `${base}/${path}`;
  if (!NEEDS_FOLDING.test(joined)) return joined;
  return joined.startsWith("/") ? posix.resolve(joined) : `./${posix.join(joined, ".")}`;
}

export const resolveCwd = (cwd: unknown): string =>
  typeof cwd === "string" && cwd !== "" ? resolvePath(cwd, UNKNOWN_CWD) : UNKNOWN_CWD;

export const expandHome = (path: string, home?: string): string =>
  /^~(?:$|[\\/])/.test(path) ? (home || homedir()) + path.slice(1) : path;

/** Whether Git Bash looks for a path below its own folder, as it does for `/tmp/a` but not for `/c/a`. */
export const isMountedByGitBash = (path: string): boolean => path.startsWith("/") && !SHELL_DRIVE.test(path);

/** The path in a `file://` URL, or else the text itself. Throws if the URL is malformed. */
export const decodeFileUrl = (text: string, cwd: string): string =>
  text.startsWith("file://") ? fileURLToPath(text, { windows: isWindowsPath(cwd) }) : text;

/** Resolves a path as Pi's own tools do, which ignore `$HOME` on Windows. Throws on a malformed `file://` URL. */
export const resolveToolPath = (path: string, cwd: string, home?: string): string =>
  resolvePath(expandHome(decodeFileUrl(path, cwd), isWindowsPath(cwd) ? undefined : home), cwd);

/** The folder that holds a resolved path; undefined at the top. */
export function parentOf(path: string): string | undefined {
  const end = path.lastIndexOf(rulesFor(path).sep);
  return end > 0 ? path.slice(0, end) : undefined;
}

export const nameOf = (path: string): string => rulesFor(path).basename(path);

export const isWithin = (folder: string, path: string): boolean => path === folder || below(folder, path) !== undefined;

/** The part of a resolved path below `folder`; undefined unless it is strictly inside. */
export function below(folder: string, path: string): string | undefined {
  if (!path.startsWith(folder) || path === folder) return undefined;
  const { sep } = rulesFor(folder);
  if (folder.endsWith(sep)) return path.slice(folder.length);
  return path[folder.length] === sep ? path.slice(folder.length + 1) : undefined;
}
