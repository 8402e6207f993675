import type { History, Item } from "../../../core/history/history.ts";
import { listNames } from "../../../core/words.ts";

/** The prompts after a step, or all, that were no step. They may have changed what is not covered. */
export function passedOver({ items }: History, since: Item | undefined): Item[] {
  return items.slice(since ? items.indexOf(since) : 0).filter((item) => !item.isStep);
}

/** Sentences on what these prompts did that no restore can take back. */
export function gapsOf(items: readonly Item[]): string[] {
  const prompts = items.filter((item) => item.kind === "prompt");
  const gaps = prompts.flatMap((prompt) => prompt.uncovered);
  const names = [...new Set(gaps.map(({ path, why }) => `${path} (${why})`))];
  const limited = prompts.find((prompt) => prompt.limited)?.limited;
  return [
    ...(names.length > 0 ? [`Not covered, so left as it is: ${listNames(names)}.`] : []),
    ...(limited ? [`Only files that Pi named are covered in this folder, as ${limited}.`] : []),
  ];
}
