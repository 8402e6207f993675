import { dirname, join } from "node:path";
import { isTooBroad, shortHash, workspaceCandidates } from "../../core/locations.ts";
import { ancestorsOf, toStoredPath } from "../../core/paths.ts";
import type { Settings } from "../../core/settings.ts";
import { readOptional } from "./fs/disk.ts";
import { Repository } from "./git/repository.ts";
import { IgnoreRules } from "./working-copy/ignore-rules.ts";
import { IGNORE_FILE } from "./working-copy/scan-context.ts";

/**
 * The git work tree around `cwd`, unless that is too big or ignores `cwd`. A session stays with the store of its last
 * step, though a repository has since come or gone around its folder.
 */
export function chooseWorkspace(cwd: string, settings: Settings, lastStore: string | undefined): string {
  const [workTree, folder] = workspaceCandidates(cwd);
  for (let above = folder ?? workTree; lastStore && !isTooBroad(above); above = dirname(above)) {
    if (shortHash(above) === lastStore) return above;
  }
  const repository = folder && Repository.at(workTree);
  if (!repository) return workTree;
  return repository.countTracked() > settings.maxFiles || ignores(repository, toStoredPath(workTree, folder))
    ? folder
    : workTree;
}

function ignores(repository: Repository, folder: string): boolean {
  const patternsIn = (path: string) => readOptional(join(repository.workTree, path, IGNORE_FILE)) ?? "";
  let rules: IgnoreRules | undefined = IgnoreRules.base("", false)
    .withRepository("", repository)
    .withPatterns("", patternsIn(""));
  for (const path of [folder, ...ancestorsOf(folder)].reverse())
    rules = rules?.enter(path)?.withPatterns(path, patternsIn(path));
  return rules === undefined;
}
