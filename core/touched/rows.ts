import { existsSync } from "node:fs";
import { below, isAbsolute, MAX_PATH, nameOf, parentOf, resolvePath, rulesFor } from "./common/paths.ts";
import { bitOf, type FileHistory } from "./replay.ts";
import type { PathTable } from "./table.ts";
import { OPERATIONS, type TouchedRow } from "./types.ts";

interface CachedRow {
  path: string;
  history: FileHistory;
  row: TouchedRow;
  /** All rows with the same short name share this counter. */
  sameName: { count: number };
  isOutdated?: true;
}

const newestFirst = ({ history: a }: CachedRow, { history: b }: CachedRow) =>
  b.timestamp - a.timestamp || b.sequence - a.sequence;

/** Returns a function that lists the table's files. It makes a new row only for a file that changed since its last call. */
export function createRowList(
  cwd: string,
  table: PathTable<FileHistory>,
  promptIds: readonly string[],
): () => TouchedRow[] {
  const shorten = createDisplay(cwd);
  const byPath = new Map<string, CachedRow>();
  const byName = new Map<string, CachedRow["sameName"]>();
  let list: CachedRow[] = [];

  function add(path: string, history: FileHistory): CachedRow {
    const prompts: string[] = [];
    for (let link = history.prompts; link; link = link.earlier) prompts.push(promptIds[link.prompt] as string);
    const row = {
      path: path.startsWith("./") ? path.slice(2) : path,
      displayPath: shorten(path),
      operations: new Set(OPERATIONS.filter((operation) => history.operations & bitOf(operation))),
      lastTimestamp: history.timestamp,
      prompts: prompts.reverse(),
      deleted: history.deleted,
      unsure: history.unsure,
      isUnconfirmed: history.isUnconfirmed,
    };
    const sameName = byName.get(row.displayPath) ?? { count: 0 };
    byName.set(row.displayPath, sameName);
    sameName.count++;
    const cached = { path, history, row, sameName };
    byPath.set(path, cached);
    return cached;
  }

  function remove(path: string): void {
    const cached = byPath.get(path);
    if (!cached) return;
    byPath.delete(path);
    cached.isOutdated = true;
    cached.sameName.count--;
  }

  return () => {
    const fresh: CachedRow[] = [];
    for (const path of table.takeChanged()) {
      remove(path);
      const history = table.values.get(path);
      if (history) fresh.push(add(path, history));
    }
    // The unchanged rows are in order already, so the sort needs only one pass over them.
    list = fresh.concat(list.filter(({ isOutdated }) => !isOutdated)).sort(newestFirst);
    return list.map(({ path, row, sameName }) => (sameName.count > 1 ? { ...row, displayPath: path } : row));
  };
}

/** Returns a function that gives a path its short name. */
function createDisplay(cwd: string): (path: string) => string {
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
