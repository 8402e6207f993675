import type { ToPage } from "../client/viewer/messages.ts";
import { blankState } from "./dom.ts";

declare function acquireVsCodeApi(): {
  postMessage(message: unknown): void;
  getState(): Record<string, unknown> | undefined;
  setState(state: object): void;
};

const vscode = acquireVsCodeApi();

export const post = (message: { type: string }) => vscode.postMessage(message);

/** VS Code keeps these fields across a window reload, and gives them to the page and to the extension. */
export const remember = (fields: object) => vscode.setState({ ...vscode.getState(), ...fields });
export const recall = (field: string) => vscode.getState()?.[field];

export interface Page<Message> {
  element: HTMLElement;
  receive(message: Message): void;
}

/** Shows a page, or in its place the reason why there is nothing to show, and asks the extension for its content. */
export function mount<Message extends { type: string }>(page: Page<Message>): void {
  window.addEventListener("message", ({ data, origin }: MessageEvent<Message | ToPage>) => {
    if (origin !== window.origin) return;
    const shared = data as ToPage;
    if (shared.type === "place") return remember(shared.place);
    if (shared.type === "empty")
      return document.body.replaceChildren(blankState("history", shared.title, shared.detail));
    if (!page.element.isConnected) document.body.replaceChildren(page.element);
    page.receive(data as Message);
  });
  post({ type: "ready" });
}
