import { randomUUID } from "node:crypto";
import { join } from "node:path";
import type { Static, TSchema } from "bundled-typebox";
import { Check } from "bundled-typebox/value";
import { type LogOutputChannel, Uri, type Webview, type WebviewPanel } from "vscode";
import { messageOf } from "../../core/words.ts";
import type { Model } from "../model/model.ts";
import type { Session } from "../model/session.ts";
import { sentence } from "../shared/format.ts";
import type { PageSelection, ToPage } from "./messages.ts";

export interface PageContext {
  panel: WebviewPanel;
  model: Model;
  log: LogOutputChannel;
}

export interface PageKind<In extends TSchema> {
  name: "viewer" | "transcript";
  incoming: In;
}

/** The page can load its own script, style sheet and font, and nothing else. Nothing in it can parse markup. */
function htmlFor(webview: Webview, assets: Uri, name: string): string {
  const asset = (file: string) => webview.asWebviewUri(Uri.joinPath(assets, file));
  const nonce = randomUUID();
  const policy = [
    "default-src 'none'",
    `script-src 'nonce-${nonce}'`,
    `style-src ${webview.cspSource}`,
    `font-src ${webview.cspSource}`,
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
  ];
  return `<!DOCTYPE html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <link rel="stylesheet" href="${asset("main.css")}">
  </head>
  <body data-page="${name}">
    <script nonce="${nonce}" src="${asset("main.js")}"></script>
  </body>
</html>`;
}

/**
 * A webview tab that shows one session. It follows the model while it is visible, and does no work while it is hidden.
 */
export abstract class PagePanel<In extends TSchema, Out extends { type: string }> {
  readonly panel: WebviewPanel;
  protected readonly model: Model;
  protected selection: PageSelection = {};
  protected readonly log: LogOutputChannel;
  /** The last message of each type that describes the page as a whole. */
  readonly #sent = new Map<string, string>();
  #delivered: Thenable<boolean> | undefined;
  #isLoaded = false;
  #isRendering = false;
  #isStale = false;

  constructor({ panel, model, log }: PageContext, kind: PageKind<In>) {
    this.panel = panel;
    this.model = model;
    this.log = log;
    const { webview } = panel;
    const assets = Uri.file(join(import.meta.dirname, "../webview"));
    const icon = (theme: string) => Uri.joinPath(assets, `${kind.name}-${theme}.svg`);
    panel.iconPath = { light: icon("light"), dark: icon("dark") };
    webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [assets] };
    webview.html = htmlFor(webview, assets, kind.name);
    webview.onDidReceiveMessage(async (message: unknown) => {
      try {
        if (Check(kind.incoming, message)) await this.receive(message);
        else if ((message as { type?: unknown } | null)?.type === "ready") this.start();
        else log.warn(`Dropped a malformed message from the ${kind.name} page.`);
      } catch (error) {
        log.error(error as Error);
      }
    });
    panel.onDidChangeViewState(() => this.refresh());
    const subscription = model.onDidChange(() => this.refresh());
    panel.onDidDispose(() => {
      this.#isLoaded = false;
      subscription.dispose();
    });
  }

  /** Shows a selection. An empty one means the session that the Timeline shows. */
  abstract go(selection: PageSelection, path?: string): void;
  protected abstract receive(message: Static<In>): unknown;
  protected abstract render(session: Session): unknown;

  protected post(message: Out | ToPage): void {
    if (this.#isLoaded) this.#delivered = this.panel.webview.postMessage(message);
  }

  /** Posts a message unless the page already shows just that. */
  protected update(message: Out | ToPage): void {
    const text = JSON.stringify(message);
    if (this.#sent.get(message.type) === text) return;
    if (message.type === "empty") this.#sent.clear();
    else this.#sent.delete("empty");
    this.#sent.set(message.type, text);
    this.post(message);
  }

  /** Saves the selection, so that the tab stays with it even across a window reload. */
  protected keep(selection: PageSelection): void {
    this.selection = selection;
    this.update({ type: "selection", selection });
  }

  /** Renders soon. Calls that come during a render make one more after it. */
  protected refresh(): void {
    this.#isStale = true;
    if (!this.#isRendering) void this.#renderWhileStale();
  }

  /** Called when the page has loaded and is blank, which happens again when its tab moves to another window. */
  protected start(): void {
    this.#isLoaded = true;
    this.#sent.clear();
    this.refresh();
  }

  async #renderWhileStale(): Promise<void> {
    this.#isRendering = true;
    while (this.#isStale && this.#isLoaded && this.panel.visible) {
      this.#isStale = false;
      try {
        await this.#renderOnce();
        // Waiting for delivery means that a slow page gets only the latest state next, and none of those in between.
        await this.#delivered;
      } catch (error) {
        this.log.error(error as Error);
        this.update({ type: "empty", title: "This cannot be shown", detail: sentence(messageOf(error)) });
      }
    }
    this.#isRendering = false;
  }

  async #renderOnce(): Promise<void> {
    const { model } = this;
    await model.ready;
    const id = this.selection.session;
    const session = id === undefined || id === model.current?.id ? model.current : await model.open(id);
    if (id !== this.selection.session) return;
    if (session) await this.render(session);
    else if (id === undefined) this.update({ type: "empty", title: "No prompts yet", detail: START_HINT });
    else this.update({ type: "empty", title: "This session is gone", detail: "Its file was deleted or moved." });
  }
}

export const START_HINT = "Start Pi in this folder and send it a prompt.";
