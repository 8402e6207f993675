import type { Stats } from "node:fs";
import type { Change } from "../../../core/changes.ts";
import { type FileState, isCarried, isFolder } from "../../../core/file-state.ts";
import { parentOf } from "../../../core/paths.ts";
import type { Disk, Found } from "../fs/disk.ts";
import { carryings } from "./carrying.ts";

interface Look {
  state: FileState;
  stat: Found;
}

/** The disk as a restore finds it. Each path is read once, and never through a link. */
export class Present {
  readonly #disk: Disk;
  readonly #read: (path: string, stat: Stats) => FileState;
  readonly #known = new Map<string, Look>();

  /** `read` gives the state of a path that exists. `changes` say where carried things may be. */
  constructor(disk: Disk, changes: readonly Change[], read: (path: string, stat: Stats) => FileState) {
    this.#disk = disk;
    const carried = new Set(
      carryings(changes).flatMap(({ path, before, after }) =>
        [before, after].filter(isCarried).map((state) => `${state} ${path}`),
      ),
    );
    this.#read = (path, stat) =>
      carried.size > 0 && carried.has(`carried:${stat.ino} ${path}`) ? `carried:${stat.ino}` : read(path, stat);
  }

  stateOf(path: string): FileState {
    return this.#look(path).state;
  }

  statOf(path: string): Found {
    return this.#look(path).stat;
  }

  #look(path: string): Look {
    let known = this.#known.get(path);
    if (!known) {
      const parent = parentOf(path);
      const above = parent === path ? undefined : this.#look(parent);
      const isBelowFolder = !above || isFolder(above.state) || above.stat === "unreadable";
      const stat = isBelowFolder ? this.#disk.find(path) : "absent";
      const state = stat === "absent" ? stat : stat === "unreadable" ? "unobserved:unreadable" : this.#read(path, stat);
      known = { state, stat };
      this.#known.set(path, known);
    }
    return known;
  }
}
