import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import { contains } from "../../core/paths.ts";
import { belongsTo, findRenamed, isInPlace, listStores } from "../../core/store/location.ts";

/** A path that a store's workspace has had, and the path that it has now. The two may be equal. */
export interface Move {
  storeId: string;
  from: string;
  to: string;
}

/** The moves of projects into, out of and within these folders. Those from deeper paths come first. */
export function movesAround(agentDir: string, folders: readonly string[]): Move[] {
  const isNear = (path: string) => folders.some((folder) => contains(folder, path) || contains(path, folder));
  const moves = listStores(agentDir).flatMap((store) => {
    const { id, location } = store;
    if (!location) return [];
    const paths = [location.path, ...location.earlierPaths];
    const elsewhere = () => (isInPlace(location) ? location.path : findRenamed(location));
    const to = folders.find((folder) => belongsTo(store, folder)) ?? (paths.some(isNear) ? elsewhere() : undefined);
    if (to === undefined || paths.every((path) => path === to)) return [];
    return [...new Set([to, ...paths])].map((from) => ({ storeId: id, from, to }));
  });
  return moves.sort((a, b) => b.from.length - a.from.length);
}

/**
 * Where a path that a session named is now. It follows a move of the store that recorded the session. If the path is
 * gone, it follows any move, so that sessions that ran without the bridge come along.
 */
export function afterMoves(moves: readonly Move[], path: string, isRecordedIn: (storeId: string) => boolean): string {
  const around = moves.filter(({ from }) => contains(from, path));
  const move = around.find(({ storeId }) => isRecordedIn(storeId)) ?? (existsSync(path) ? undefined : around[0]);
  return move ? join(move.to, relative(move.from, path)) : path;
}
