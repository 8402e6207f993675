import type { Stats } from "node:fs";
import { type FileState, isFolder } from "../../core/file-state.ts";
import { parentOf } from "../../core/paths.ts";
import type { Disk, Found } from "../disk.ts";

interface Look {
  state: FileState;
  stat: Found;
}

/** The disk as a restore finds it. Each path is read once, and never through a link. */
export class Present {
  readonly #disk: Disk;
  readonly #read: (path: string, stat: Stats) => FileState;
  readonly #known = new Map<string, Look>();

  /** `read` gives the state of a path that exists. */
  constructor(disk: Disk, read: (path: string, stat: Stats) => FileState) {
    this.#disk = disk;
    this.#read = read;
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
