// Reduces prompts, steps and recovered edits to what the dialogs and the F8 window in Pi show of them.
import { describeChanges } from "../../core/changes.ts";
import { chainsOf } from "../../core/git/effects.ts";
import { describeGitChanges } from "../../core/git/wording.ts";
import type { History, Item, Prompt } from "../../core/history/history.ts";
import type { ContentReader } from "../../core/renames.ts";
import { recoveredFiles } from "../../core/store/records.ts";
import type { Store } from "../../core/store/store.ts";
import type { PromptView, StepView } from "./api.ts";

export function promptViewOf(history: History, prompt: Prompt, contents: ContentReader): PromptView {
  const { key, entry, last, number, text, changes, git, missing } = prompt;
  return {
    key,
    entry,
    last,
    number,
    text,
    files: describeChanges(changes, prompt.sequence, contents).length,
    changedGit: chainsOf(git).length > 0,
    isUndone: history.stacks.undone.has(key),
    isMissing: !!missing,
  };
}

export function stepViewOf(step: Item | undefined, contents: ContentReader): StepView | undefined {
  if (!step) return undefined;
  const files = describeChanges(step.changes, step.sequence, contents).map(({ path, kind, from, unsure }) => ({
    path,
    kind,
    unsure,
    ...(from && { from }),
  }));
  return {
    key: step.key,
    title: step.title,
    files,
    git: describeGitChanges(chainsOf(step.git)),
    missing: step.missing?.detail,
  };
}

export function recoverableViewsOf(store: Store) {
  return store.recoverable().map(({ key, time, record }) => ({
    key,
    time,
    title: record.title,
    files: recoveredFiles(record),
    unsaved: record.unsaved ?? [],
  }));
}
