import { commands, type Disposable } from "vscode";
import type { WindowModel } from "../model/model.ts";

/** Keeps the `piTimeline.*` keys that the manifest's `when` clauses read. */
export function registerContextKeys(model: WindowModel): Disposable {
  const known = new Map<string, boolean>();
  let isLoaded = false;
  const update = () => {
    const session = model.current;
    const keys = {
      hasSession: session,
      hasPrompts: session?.history.items.length,
      connected: session?.bridge,
      canUndo: session?.history.stacks.undo.length,
      canRedo: session?.history.stacks.redo.length,
      outOfSync: session?.drift.length,
      canRecover: session?.canRecover,
      fault: session?.fault,
      pinned: model.sessions.pinned,
      // Last, so that no welcome view goes by the other keys before they are set.
      loaded: isLoaded,
    };
    for (const [key, value] of Object.entries(keys)) {
      if (known.get(key) === Boolean(value)) continue;
      known.set(key, Boolean(value));
      void commands.executeCommand("setContext", `piTimeline.${key}`, Boolean(value));
    }
  };
  void model.ready.finally(() => {
    isLoaded = true;
    update();
  });
  return model.onDidChange(update);
}
