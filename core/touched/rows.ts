import { createDisplay } from "./display.ts";
import { OPERATIONS } from "./operations.ts";
import { bitOf, type FileHistory } from "./replay.ts";
import type { Table } from "./table.ts";
import type { TouchedRow } from "./types.ts";

interface Listed {
  path: string;
  history: FileHistory;
  row: TouchedRow;
  /** Shared by the rows that have the same short name. */
  namesakes: { count: number };
  isOutdated?: true;
}

const newestFirst = ({ history: a }: Listed, { history: b }: Listed) =>
  b.timestamp - a.timestamp || b.sequence - a.sequence;

/** Returns a function that lists the table's files. It makes a new row only for a file that changed since its last call. */
export function createRowList(
  cwd: string,
  table: Table<FileHistory>,
  promptIds: readonly string[],
): () => TouchedRow[] {
  const shorten = createDisplay(cwd);
  const byPath = new Map<string, Listed>();
  const byName = new Map<string, Listed["namesakes"]>();
  let list: Listed[] = [];

  function add(path: string, history: FileHistory): Listed {
    const prompts: string[] = [];
    for (let link = history.prompts; link; link = link.earlier) prompts.push(promptIds[link.prompt] as string);
    const row = {
      path: path.startsWith("./") ? path.slice(2) : path,
      displayPath: shorten(path),
      operations: new Set(OPERATIONS.filter((operation) => history.operations & bitOf(operation))),
      lastTimestamp: history.timestamp,
      prompts: prompts.reverse(),
      deleted: history.deleted,
    };
    const namesakes = byName.get(row.displayPath) ?? { count: 0 };
    byName.set(row.displayPath, namesakes);
    namesakes.count++;
    const listed = { path, history, row, namesakes };
    byPath.set(path, listed);
    return listed;
  }

  function remove(path: string): void {
    const listed = byPath.get(path);
    if (!listed) return;
    byPath.delete(path);
    listed.isOutdated = true;
    listed.namesakes.count--;
  }

  return () => {
    const fresh: Listed[] = [];
    for (const path of table.takeChanged()) {
      remove(path);
      const history = table.values.get(path);
      if (history) fresh.push(add(path, history));
    }
    // The rest is in order already, so sorting takes one pass over it.
    list = fresh.concat(list.filter(({ isOutdated }) => !isOutdated)).sort(newestFirst);
    return list.map(({ path, row, namesakes }) => (namesakes.count > 1 ? { ...row, displayPath: path } : row));
  };
}
