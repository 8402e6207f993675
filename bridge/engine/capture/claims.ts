import type { Change } from "../../../core/changes.ts";
import { isAtOrBelow } from "../../../core/paths.ts";
import { LINEAGE_VARIABLE } from "../../../core/protocol.ts";
import { isAlive, type Workspace } from "../working-copy/workspace.ts";

// Pi processes in one workspace see each other's writes. Each says here which are its own.

const IN_FLIGHT = Number.MAX_SAFE_INTEGER;

export function claimInFlight({ store, processId }: Workspace, key: string, started: number, writing: string[]): void {
  store.claims.put(key, processId, { lineage: lineage(), started, writing, changes: [] }, IN_FLIGHT);
}

export function claimChanges({ store, processId }: Workspace, key: string, started: number, changes: Change[]): void {
  const hasCompany = changes.length > 0 && store.processes.othersSince(processId, 0).length > 0;
  if (hasCompany) store.claims.put(key, processId, { lineage: lineage(), started, writing: [], changes });
  else store.claims.delete(key);
}

/** What other processes have claimed since a call began. */
export class ForeignClaims {
  readonly #started: number;
  readonly #writing = new Set<string>();
  readonly #changes = new Map<string, (Change & { started: number })[]>();

  constructor({ store, processId }: Workspace, started: number) {
    this.#started = started;
    for (const { owner, record } of store.claims.othersSince(processId, started)) {
      // A Pi that our own call started, such as a sub-agent, works for that call.
      if (record.lineage.slice(0, -1).includes(process.pid)) continue;
      if (record.writing.length > 0 && isAlive(store, owner))
        for (const path of record.writing) this.#writing.add(path);
      for (const change of record.changes) {
        const claimed = { ...change, started: record.started };
        this.#changes.set(change.path, [...(this.#changes.get(change.path) ?? []), claimed]);
      }
    }
  }

  /** The parts of a change that are ours: those before, between and after the others' changes to its path. */
  subtractFrom<T extends Change>(change: T, isNamed: boolean): T[] {
    const { path } = change;
    if (!isNamed && isAtOrBelow(path, this.#writing)) return [];
    const claimed = this.#changes.get(path) ?? [];
    // Those that led to the state from which we saw it change came before our call.
    const theirs = claimed.slice(claimed.findLastIndex((other) => other.after === change.before) + 1);
    // A shell call that ends first claims all that it sees, so our naming the path is the better evidence.
    if (theirs.length === 0 || (isNamed && theirs.every((other) => other.before === change.before))) return [change];
    const parts: T[] = [];
    let state = change.before;
    for (const other of theirs) {
      if (other.started >= this.#started) parts.push({ ...change, before: state, after: other.before });
      state = other.after;
    }
    parts.push({ ...change, before: state });
    return parts.filter((part) => part.before !== part.after);
  }
}

/** The process ids of the Pi processes that this one descends from, and then its own. */
const lineage = () => (process.env[LINEAGE_VARIABLE] ?? "").split(",").map(Number);
