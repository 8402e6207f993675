// This folder is the code that runs inside the webview tabs: the Diff Viewer in diff/, and the transcript. It only
// draws what client/viewer/ sends, and sends back the reader's clicks and keys.
import type { ToPage } from "../client/viewer/messages.ts";
import { createViewer } from "./diff/viewer.ts";
import { blankState, type PageContent, post, remember } from "./shared/page.ts";
import { createTranscript } from "./transcript.ts";

/** Shows a page, or else the reason why there is nothing to show, and asks the extension for its content. */
function mount<Message extends { type: string }>(page: PageContent<Message>): void {
  window.addEventListener("message", ({ data, origin }: MessageEvent<Message | ToPage>) => {
    if (origin !== window.origin) return;
    const shared = data as ToPage;
    if (shared.type === "selection") return remember(shared.selection);
    if (shared.type === "empty")
      return document.body.replaceChildren(blankState("history", shared.title, shared.detail));
    if (!page.element.isConnected) document.body.replaceChildren(page.element);
    page.receive(data as Message);
  });
  post({ type: "ready" });
}

if (document.body.dataset.page === "transcript") mount(createTranscript());
else mount(createViewer());
