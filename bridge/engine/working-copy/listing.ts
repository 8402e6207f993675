import { constants } from "node:fs";
import { childPath } from "../../../core/paths.ts";
import type { Disk, Stat } from "../fs/disk.ts";

/** A folder's names and the `lstat` of each, in a form that passes cheaply between threads. */
export interface Listing {
  names: string[];
  /** `FIELDS` numbers for each name. */
  numbers: number[];
}

const FIELDS = 6;
const [ABSENT, UNREADABLE] = [0, -1];

/** Undefined if the folder cannot be read. With more than `mostNames`, none is looked at. */
export function readListing(disk: Disk, folder: string, mostNames: number): Listing | undefined {
  const names = disk.list(folder);
  if (!names) return undefined;
  const numbers: number[] = [];
  for (const name of names.length > mostNames ? [] : names) {
    const stat = disk.stat(childPath(folder, name));
    if (typeof stat === "string") numbers.push(stat === "absent" ? ABSENT : UNREADABLE, 0, 0, 0, 0, 0);
    else numbers.push(stat.mode, stat.size, stat.ino, stat.dev, stat.ctimeMs, stat.mtimeMs);
  }
  return { names, numbers };
}

export function statIn({ numbers }: Listing, index: number): Stat | "absent" | "unreadable" {
  const mode = numbers[index * FIELDS];
  return mode === ABSENT ? "absent" : mode === UNREADABLE ? "unreadable" : new ListedStat(numbers, index * FIELDS);
}

class ListedStat implements Stat {
  readonly mode: number;
  readonly size: number;
  readonly ino: number;
  readonly dev: number;
  readonly ctimeMs: number;
  readonly mtimeMs: number;

  constructor(numbers: number[], at: number) {
    this.mode = numbers[at] as number;
    this.size = numbers[at + 1] as number;
    this.ino = numbers[at + 2] as number;
    this.dev = numbers[at + 3] as number;
    this.ctimeMs = numbers[at + 4] as number;
    this.mtimeMs = numbers[at + 5] as number;
  }

  isDirectory(): boolean {
    return (this.mode & constants.S_IFMT) === constants.S_IFDIR;
  }

  isSymbolicLink(): boolean {
    return (this.mode & constants.S_IFMT) === constants.S_IFLNK;
  }
}
