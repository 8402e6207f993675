import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { isTooBroad, storesFolder, workspaceCandidates } from "../../core/locations.ts";
import { toStoredPath } from "../../core/paths.ts";
import type { Settings } from "../../core/settings.ts";
import { belongsTo, listStores, storeIdsOf } from "../../core/store/location.ts";
import { Repository } from "./git/repository.ts";
import { describeDeparture } from "./store-link.ts";
import { ignoresFolder } from "./working-copy/ignore-rules.ts";

/** The folder that a Pi in `cwd` records, and the folder of its store. `lastStore` is that of the session's last step. */
export function chooseWorkspace(cwd: string, agentDir: string, settings: Settings, lastStore: string | undefined) {
  if (!existsSync(cwd)) throw new Error(describeDeparture(cwd));
  const root = chooseRoot(cwd, agentDir, settings, lastStore);
  const ids = storeIdsOf(agentDir, root);
  return { root, store: join(storesFolder(agentDir), ids.find((id) => id === lastStore) ?? ids[0]) };
}

/**
 * The git work tree around `cwd`, unless that is too big or ignores `cwd`. A session stays with the store of its last
 * step, though a repository has since come or gone around its folder.
 */
function chooseRoot(cwd: string, agentDir: string, settings: Settings, lastStore: string | undefined): string {
  const last = lastStore && listStores(agentDir).find(({ id }) => id === lastStore);
  const [workTree, folder] = workspaceCandidates(cwd);
  for (let above = folder ?? workTree; last && !isTooBroad(above); above = dirname(above)) {
    if (belongsTo(last, above)) return above;
  }
  const repository = folder && Repository.at(workTree);
  if (!repository) return workTree;
  return repository.countTracked() > settings.maxFiles || ignoresFolder(repository, toStoredPath(workTree, folder))
    ? folder
    : workTree;
}
