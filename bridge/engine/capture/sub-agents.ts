// A Pi that a prompt started works for that prompt. While the prompt runs, its own Pi sees the sub-agent's changes and
// takes them in. Once it has ended, that Pi may be gone, so the sub-agent adds them to the prompt's step itself.
import { existsSync } from "node:fs";
import { type Change, overlay } from "../../../core/changes.ts";
import { contentOf } from "../../../core/file-state.ts";
import { contains, toAbsolutePath, toStoredPath } from "../../../core/paths.ts";
import type { ParentPrompt } from "../../../core/protocol.ts";
import { databaseFile } from "../../../core/store/database.ts";
import { Store } from "../../../core/store/store.ts";
import type { Workspace } from "../working-copy/workspace.ts";
import type { Call } from "./recording.ts";

function inStoreOf<T>({ store: own }: Workspace, parent: ParentPrompt, work: (store: Store) => T): T | undefined {
  if (parent.store === own.folder) return work(own);
  if (!existsSync(databaseFile(parent.store))) return undefined;
  const store = new Store(parent.store, "write");
  try {
    return work(store);
  } finally {
    store.close();
  }
}

export const isRunning = (workspace: Workspace, parent: ParentPrompt) =>
  inStoreOf(workspace, parent, (store) => store.prompts.get(parent.prompt)?.finished === false);

/** Adds a call's changes to the prompt that started this Pi, if that has ended or its Pi has died. Returns whether it did. */
export function addToParent(
  workspace: Workspace,
  parent: ParentPrompt,
  call: Call,
  isAlive: boolean,
): boolean | undefined {
  const { store: own, disk, processId } = workspace;
  // A work tree of the sub-agent's own is no part of the parent's project.
  const changes = (call.result?.changes ?? []).flatMap((change): Change[] => {
    const path = toAbsolutePath(disk.root, change.path);
    const isParents = parent.store === own.folder || contains(parent.workspace, path);
    return isParents ? [{ ...change, path: toStoredPath(parent.workspace, path) }] : [];
  });
  const key = `${parent.prompt}#sub-agent ${Math.round(call.started)} ${processId} ${call.start.key}`;
  return inStoreOf(workspace, parent, (store) =>
    store.db.transaction(() => {
      const prompt = store.prompts.get(parent.prompt);
      const snapshot = prompt?.after ?? prompt?.before;
      if (!prompt || !snapshot || prompt.isClosed || (!prompt.finished && isAlive)) return false;
      // The parent may have seen a change already, just before it ended.
      const earlier = store.calls.ownedBy(parent.prompt).filter((row) => row.key < key);
      const recorded = overlay(earlier.map(({ record }) => record.changes));
      const news = changes.filter(({ path, after }) => recorded.get(path)?.after !== after);
      const git = parent.store === own.folder && call.git?.length ? { git: call.git } : undefined;
      if (news.length === 0 && !git && !store.calls.get(key)) return false;
      for (const id of news.flatMap(({ before, after }) => [contentOf(before) ?? [], contentOf(after) ?? []].flat())) {
        store.contents.copyFrom(own.contents, id);
      }
      const { turn, call: id } = parent;
      store.calls.put(key, parent.prompt, {
        turn,
        call: id,
        changes: news,
        uncovered: [],
        ...git,
        snapshot,
      });
      return true;
    }),
  );
}
