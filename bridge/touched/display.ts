import { existsSync } from "node:fs";
import { below, isAbsolute, nameOf, parentOf, resolvePath, rulesFor } from "./paths.ts";

const MAX_PATH = 4096;

/** Returns a function that gives each path its short name, or the whole path where two would look alike. */
export function createDisplay(cwd: string): (paths: string[]) => string[] {
  const repositories = new Map<string, string | undefined>();
  const names = new Map<string, string>();

  function repositoryAround(path: string): string | undefined {
    const folder = parentOf(path);
    if (folder === undefined) return undefined;
    if (!repositories.has(folder)) {
      repositories.set(folder, existsSync(resolvePath(".git", folder)) ? folder : repositoryAround(folder));
    }
    return repositories.get(folder);
  }

  function shorten(path: string): string {
    const slashed = (relative: string) => relative.replaceAll(rulesFor(path).sep, "/");
    const inCwd = path === cwd ? "." : below(cwd, path);
    if (inCwd) return slashed(inCwd);
    const repository = isAbsolute(path) && path.length <= MAX_PATH ? repositoryAround(path) : undefined;
    return repository ? `${nameOf(repository)}/${slashed(below(repository, path) ?? "")}` : path;
  }

  return (paths) => {
    const uses = new Map<string, number>();
    const short = paths.map((path) => {
      const name = names.get(path) ?? shorten(path);
      names.set(path, name);
      uses.set(name, (uses.get(name) ?? 0) + 1);
      return name;
    });
    return short.map((name, index) => (uses.get(name) === 1 ? name : (paths[index] as string)));
  };
}
