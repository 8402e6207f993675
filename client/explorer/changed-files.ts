import type { Change } from "../../core/changes.ts";
import { isFolder } from "../../core/file-state.ts";
import type { Item } from "../../core/history/history.ts";

/** Which files the steps in effect leave changed. An update costs as much as the steps that came or went. */
export class ChangedFiles {
  readonly #changes = new Map<string, { step: Item; change: Change }[]>();
  #steps: readonly Item[] = [];

  /** Takes the undo stack, and returns the paths for which `lastStep` may have changed. */
  update(steps: readonly Item[]): Set<string> {
    const differs = this.#steps.findIndex((step, at) => step.changes !== steps[at]?.changes);
    const kept = differs < 0 ? this.#steps.length : differs;
    const paths = new Set<string>();
    for (const { path } of this.#steps.slice(kept).flatMap((step) => step.changes)) {
      const changes = this.#changes.get(path);
      changes?.pop();
      if (changes?.length === 0) this.#changes.delete(path);
      paths.add(path);
    }
    for (const step of steps.slice(kept)) {
      for (const change of step.changes) {
        const changes = this.#changes.get(change.path);
        if (changes) changes.push({ step, change });
        else this.#changes.set(change.path, [{ step, change }]);
        paths.add(change.path);
      }
    }
    this.#steps = steps;
    return paths;
  }

  /** The command that was running when the file last changed in a way that may not be Pi's, if it ever did. */
  unsure(path: string): string | undefined {
    const changes = this.#changes.get(path)?.filter(({ step }) => step.kind === "prompt");
    return changes?.map(({ change }) => change.unsure).findLast((command) => command !== undefined);
  }

  /** The last step that changed the file, unless the steps together leave it as it was. */
  lastStep(path: string): Item | undefined {
    const changes = this.#changes.get(path) ?? [];
    const [first, last] = [changes[0], changes.at(-1)];
    if (!last || first?.change.before === last.change.after) return undefined;
    return last.change.after === "absent" || isFolder(last.change.after) ? undefined : last.step;
  }
}
