import type { FileTouchOperation, TouchedRow } from "../../core/touched/types.ts";

export type TouchedFile = Omit<TouchedRow, "operations"> & { operations: FileTouchOperation[] };

/** A list as its new files and as runs of the list before it, so that its size follows what changed. */
export type ListUpdate = (TouchedFile | [start: number, end: number])[];

export function updateBetween(before: readonly TouchedRow[], now: readonly TouchedRow[]): ListUpdate {
  const places = new Map(before.map((row, at) => [row, at]));
  const update: ListUpdate = [];
  for (const row of now) {
    const [at, last] = [places.get(row), update.at(-1)];
    if (at === undefined) update.push({ ...row, operations: [...row.operations] });
    else if (Array.isArray(last) && last[1] === at) last[1]++;
    else update.push([at, at + 1]);
  }
  return update;
}

export const applyUpdate = (before: readonly TouchedFile[], update: ListUpdate): TouchedFile[] =>
  update.flatMap((part) => (Array.isArray(part) ? before.slice(...part) : part));
