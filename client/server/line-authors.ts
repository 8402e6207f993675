import { createRequire } from "node:module";
import { join } from "node:path";
import { Disposable, type LogOutputChannel, type Memento, window, workspace } from "vscode";
import { realPath } from "../../core/locations.ts";
import { toStoredPath } from "../../core/paths.ts";
import type { Model } from "../model/model.ts";
import type { Session } from "../model/session.ts";
import type * as LanguageClient from "./language-client.ts";
import { Moves } from "./moves.ts";

const SETTING = "piTimeline.lineHover";

function startServer(log: LogOutputChannel): LanguageClient.Server {
  const bundle = join(import.meta.dirname, "language-client.cjs");
  const { Server }: typeof LanguageClient = createRequire(bundle)(bundle);
  return new Server(log);
}

function shownPaths(session: Session): string[] {
  const files = window.visibleTextEditors.map(({ document }) => document.uri).filter(({ scheme }) => scheme === "file");
  return files.map(({ fsPath }) => toStoredPath(session.workspace, realPath(fsPath)));
}

/** Starts the language server once a file that Pi changed on the current branch is shown. */
export function registerLineAuthors(model: Model, memento: Memento, log: LogOutputChannel): Disposable {
  const moves = new Moves(memento);
  let server: LanguageClient.Server | undefined;
  let followed: Session | undefined;
  let isDisposed = false;

  const isOn = () => !isDisposed && workspace.getConfiguration().get(SETTING, true);

  function isNeeded(session: Session): boolean {
    const names = new Set(shownPaths(session).flatMap((path) => moves.namesOf(session, path)));
    return names.size > 0 && session.history.items.some(({ changes }) => changes.some(({ path }) => names.has(path)));
  }

  function update(): void {
    const session = model.current;
    if (!isOn()) {
      server?.dispose();
      server = undefined;
    } else if (session && !server && isNeeded(session)) server = startServer(log);
    server?.follow(session, session ? moves.of(session) : []);
  }

  async function lookAtShown(): Promise<void> {
    const session = model.current;
    followed = session;
    if (session && isOn()) for (const path of shownPaths(session)) await moves.detect(session, path);
    update();
  }

  void model.ready.then(lookAtShown);
  return Disposable.from(
    model.onDidChange(() => (model.current === followed ? update() : lookAtShown())),
    window.onDidChangeVisibleTextEditors(lookAtShown),
    workspace.onDidChangeConfiguration((event) => event.affectsConfiguration(SETTING) && lookAtShown()),
    workspace.onDidRenameFiles(({ files }) => {
      for (const { oldUri, newUri } of files) if (model.current) moves.renamed(model.current, oldUri, newUri);
      update();
    }),
    new Disposable(() => {
      isDisposed = true;
      update();
    }),
  );
}
