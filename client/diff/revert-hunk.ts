import {
  commands,
  Disposable,
  type Range as EditorRange,
  Hover,
  languages,
  MarkdownString,
  type TextEditor,
  type Uri,
  window,
} from "vscode";
import type { Range } from "../../core/text/hunks.ts";
import type { Model } from "../model/model.ts";
import { canRevert, isRunning } from "../model/status.ts";
import type { Target } from "../model/targets.ts";
import { inform, registerCommand } from "../shared/messages.ts";
import { COMMANDS, revertLink } from "./hover-links.ts";
import { originOf, SCHEME, sourceOf } from "./uri.ts";
import { linesWorker } from "./worker-client.ts";

// The ways to revert one hunk from VS Code's diff editor: its title bar, its menus, the palette and a hover.

/** Finds the prompt whose diff has this document on one of its sides. */
async function promptOf(model: Model, uri: Uri | undefined) {
  const origin = uri && originOf(uri);
  const session = origin && (origin.session === model.current?.id ? model.current : await model.open(origin.session));
  const prompt = origin && session?.history.find(origin.key);
  return origin && session?.store && prompt?.kind === "prompt"
    ? { origin, session, store: session.store, prompt }
    : undefined;
}

async function hunkAt(model: Model, uri: Uri, at: Range): Promise<Target | undefined> {
  const found = await promptOf(model, uri);
  if (!found) throw new Error("this is not the diff of a prompt on the session's branch");
  const { origin, session, store, prompt } = found;
  if (isRunning(session, prompt.key)) throw new Error("Pi is still working on that prompt");
  if (!canRevert(session, prompt)) throw new Error("that prompt has no recorded change that is in effect");
  const source = sourceOf(uri);
  const shown = source && "content" in source ? source.content : undefined;
  const change = { changes: prompt.changes, sequence: prompt.sequence };
  const lines = await linesWorker.run(store, "findHunks", change, origin, shown, at);
  return lines && { session: origin.session, key: origin.key, path: origin.path, lines };
}

export function selectedLines({ start, end }: EditorRange): Range {
  const endsAboveLine = end.character === 0 && end.line > start.line;
  return { start: start.line, end: endsAboveLine ? end.line : end.line + 1 };
}

async function revertAt(model: Model, uri: Uri, at: Range): Promise<void> {
  const target = await hunkAt(model, uri, at);
  if (target) await commands.executeCommand(COMMANDS.revert, target);
  else inform("Pi did not change this line in this prompt. Put the cursor on a line that it changed.");
}

export function registerDiffHunks(model: Model): Disposable {
  const cannot = "The hunk cannot be reverted";
  async function markEditor(editor: TextEditor | undefined): Promise<void> {
    const found = await promptOf(model, editor?.document.uri);
    if (editor !== window.activeTextEditor) return;
    await commands.executeCommand("setContext", "piTimeline.inPromptDiff", found !== undefined);
  }

  void model.ready.then(() => markEditor(window.activeTextEditor));
  return Disposable.from(
    window.onDidChangeActiveTextEditor(markEditor),
    registerCommand("revertHunkAtCursor", cannot, () => {
      const editor = window.activeTextEditor;
      return editor && revertAt(model, editor.document.uri, selectedLines(editor.selection));
    }),
    registerCommand("revertHunkAtLine", cannot, ({ uri, lineNumber }: { uri: Uri; lineNumber: number }) =>
      revertAt(model, uri, { start: lineNumber - 1, end: lineNumber }),
    ),
    languages.registerHoverProvider(
      { scheme: SCHEME },
      {
        async provideHover(document, { line }) {
          const target = await hunkAt(model, document.uri, { start: line, end: line + 1 }).catch(() => undefined);
          if (!target) return undefined;
          const link = new MarkdownString(revertLink(target));
          link.isTrusted = { enabledCommands: [COMMANDS.revert] };
          return new Hover(link, document.lineAt(line).range);
        },
      },
    ),
  );
}
