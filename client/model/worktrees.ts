// Finds the other worktrees of the repositories that a window has open. It reads git's files, and runs no git, so it
// works in a folder that is not trusted.
import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { attempt, namesIn, realPath } from "../../core/locations.ts";
import { rootsOf } from "./catalog.ts";

/** The path that one of git's one-line files points to. */
function pathIn(file: string): string | undefined {
  const line = attempt(() => readFileSync(file, "utf8"))?.trim();
  return line && resolve(dirname(file), line.replace(/^gitdir: /, ""));
}

function worktreesOf(root: string): string[] {
  const own = pathIn(join(root, ".git")) ?? join(root, ".git");
  const common = pathIn(join(own, "commondir")) ?? own;
  const linked = namesIn(join(common, "worktrees")).flatMap(
    (name) => pathIn(join(common, "worktrees", name, "gitdir")) ?? [],
  );
  return [common, ...linked]
    .filter((path) => basename(path) === ".git" && existsSync(path))
    .map((path) => realPath(dirname(path)));
}

/** Real paths, as `folders` are. */
export function otherWorktrees(folders: readonly string[]): string[] {
  const roots = rootsOf(folders);
  return [...new Set(roots.flatMap(worktreesOf))].filter((worktree) => !roots.includes(worktree));
}
