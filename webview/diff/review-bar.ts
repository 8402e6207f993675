import type { FileAction, PendingRow } from "../../client/viewer/messages.ts";
import { button, el, icon } from "../shared/page.ts";

/** The buttons above a pending change, as the editor has them. `where` tells them apart for a screen reader. */
export function drawReviewBar(
  { label, prompts, reject }: PendingRow,
  where: string,
  act: (action: FileAction) => void,
  canComment = true,
): HTMLElement {
  const action = (name: FileAction, iconName: string, text: string) =>
    button({ class: "flat", "aria-label": `${text} ${where}` }, () => act(name), icon(iconName), text);
  const controls = {
    open: () => [
      action("keep", "check", "Keep"),
      action("reject", "discard", "Reject"),
      canComment && action("comment", "comment", "Comment"),
    ],
    waiting: () => [
      el("span", "muted", icon("watch"), "Reject is waiting for Pi to finish"),
      action("cancelRejects", "close", "Cancel"),
    ],
    running: () => [el("span", "muted", icon("watch"), "Rejecting…")],
  }[reject ?? "open"]();
  const source = button({ class: "flat muted source", title: prompts }, () => act("showPromptsOfChange"), prompts);
  return el("div", "review-bar", label !== undefined && el("span", {}, label), ...controls, source);
}
