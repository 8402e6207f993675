import { existsSync } from "node:fs";
import { findRenamed, hasSameInode, identify, linkStore, type StoreLocation } from "../../core/store/location.ts";
import { printable } from "../../core/words.ts";

/** Why a Pi cannot go on in the folder that it was started in, as a clause. */
export function describeDeparture(path: string, newPath?: string): string {
  const where = newPath ? `has been moved to ${printable(newPath)}` : "has been moved or deleted";
  return `the folder ${printable(path)} ${where}; start Pi again where the project is now`;
}

/**
 * Ties a store to its workspace's folder while a Pi runs there. Pi goes on using the old path after a rename, so the
 * engine must notice one before it records that every file is gone, or restores files to where the project was.
 */
export class StoreLink {
  readonly #storeFolder: string;
  #location: StoreLocation;
  /** A prompt deleted the folder. Undo may make it again, and the history goes with the next folder at its path. */
  #wasDeletedByPrompt = false;

  constructor(storeFolder: string, root: string) {
    this.#storeFolder = storeFolder;
    this.#location = linkStore(storeFolder, root);
  }

  /** Returns why the folder is no longer at its path, or undefined while it is. */
  check(isInPrompt: boolean): string | undefined {
    const { path, identity } = this.#location;
    const found = identify(path);
    if (hasSameInode(identity, found) || this.#wasDeletedByPrompt) {
      // In a container, the first write to a folder of the image changes its birth time.
      if (found && (found.birth !== identity.birth || this.#wasDeletedByPrompt)) this.#link(path);
      return undefined;
    }
    const newPath = findRenamed(this.#location);
    if (newPath) this.#link(newPath);
    this.#wasDeletedByPrompt = isInPrompt && !newPath;
    return this.#wasDeletedByPrompt ? undefined : describeDeparture(path, newPath);
  }

  #link(path: string): void {
    this.#wasDeletedByPrompt = false;
    // The user may have deleted the store.
    if (existsSync(this.#storeFolder)) this.#location = linkStore(this.#storeFolder, path);
  }
}
