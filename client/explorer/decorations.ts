// This folder marks, in the Explorer, the files that Pi changed on the branch in view.
import { Disposable, EventEmitter, type Uri, window, workspace } from "vscode";
import { toStoredPath } from "../../core/paths.ts";
import { changedWhile } from "../../core/words.ts";
import { fileOf } from "../diff/editors.ts";
import type { Model } from "../model/model.ts";
import type { Session } from "../model/session.ts";
import { capitalised } from "../shared/format.ts";
import { realPathOf } from "../shared/working-files.ts";
import { ChangedFiles } from "./changed-files.ts";

const SETTING = "piTimeline.explorerDecorations";

/** For more files than this, VS Code is told to ask again about those that it shows. */
const MOST_NAMED = 200;

/** The mark has no colour, so that git's colour still shows. */
export function registerExplorerDecorations(model: Model): Disposable {
  const changed = new EventEmitter<Uri[] | undefined>();
  const files = new ChangedFiles();
  let shown: Session | undefined;

  const update = () => {
    const session = workspace.getConfiguration().get(SETTING) ? model.current : undefined;
    const paths = files.update(session?.history.stacks.undo ?? []);
    const isSame = session === shown;
    shown = session;
    if (paths.size === 0) return;
    const canName = session && isSame && paths.size <= MOST_NAMED;
    changed.fire(canName ? [...paths].map((path) => fileOf(session, path)) : undefined);
  };
  return Disposable.from(
    changed,
    model.onDidChange(update),
    workspace.onDidChangeConfiguration((event) => event.affectsConfiguration(SETTING) && update()),
    window.registerFileDecorationProvider({
      onDidChangeFileDecorations: changed.event,
      provideFileDecoration(uri) {
        if (!shown || uri.scheme !== "file") return undefined;
        const path = toStoredPath(shown.workspace, realPathOf(uri));
        const [step, unsure] = [files.lastStep(path), files.unsure(path)];
        if (!step) return undefined;
        if (unsure !== undefined) return { badge: "π?", tooltip: capitalised(changedWhile(unsure)) };
        return { badge: "π", tooltip: `Changed by Pi${step.kind === "prompt" ? ` in prompt ${step.number}` : ""}` };
      },
    }),
  );
}
