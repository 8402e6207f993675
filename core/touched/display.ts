import { existsSync } from "node:fs";
import { below, isAbsolute, nameOf, parentOf, resolvePath, rulesFor } from "./paths.ts";

const MAX_PATH = 4096;

/** Returns a function that gives a path its short name. */
export function createDisplay(cwd: string): (path: string) => string {
  const repositories = new Map<string, string | undefined>();

  function repositoryAround(path: string): string | undefined {
    const folder = parentOf(path);
    if (folder === undefined) return undefined;
    if (!repositories.has(folder)) {
      repositories.set(folder, existsSync(resolvePath(".git", folder)) ? folder : repositoryAround(folder));
    }
    return repositories.get(folder);
  }

  return (path) => {
    const slashed = (relative: string) => relative.replaceAll(rulesFor(path).sep, "/");
    const inCwd = path === cwd ? "." : below(cwd, path);
    if (inCwd) return slashed(inCwd);
    const repository = isAbsolute(path) && path.length <= MAX_PATH ? repositoryAround(path) : undefined;
    return repository ? `${nameOf(repository)}/${slashed(below(repository, path) ?? "")}` : path;
  };
}
