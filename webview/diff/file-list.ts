import type { FromViewer, PromptView } from "../../client/viewer/messages.ts";
import { arrange, button, el } from "../dom.ts";
import { FileCard } from "./file-card.ts";

/** The changed files. More of them, and each one's diff, are asked for as they come near the screen. */
export function createFileList(send: (message: FromViewer) => void) {
  const list = el("div", "files");
  const askForMore = () => send({ type: "moreFiles" });
  const more = button("flat more", askForMore, "Show More Files");
  const byElement = new WeakMap<Element, FileCard>();
  const nearness = new IntersectionObserver(
    (entries) => {
      for (const { target, isIntersecting } of entries) {
        if (target === more && isIntersecting) askForMore();
        byElement.get(target)?.setNear(isIntersecting);
      }
    },
    // In a frame, the margin counts only with the document as the root.
    { root: document, rootMargin: "600px 0px" },
  );
  nearness.observe(more);
  let cards = new Map<string, FileCard>();
  let view: string | undefined;

  return {
    element: el("div", {}, list, more),
    cards: (): ReadonlyMap<string, FileCard> => cards,
    show({ id, files, hasMoreFiles }: PromptView): void {
      const earlier = cards;
      cards = new Map();
      for (const row of files) {
        const card = (id === view && earlier.get(row.path)) || new FileCard(row, send);
        card.update(row);
        cards.set(row.path, card);
        byElement.set(card.element, card);
        nearness.observe(card.element);
      }
      for (const [path, card] of earlier) if (cards.get(path) !== card) nearness.unobserve(card.element);
      // A new view starts at the top, and the observer would say so only after a frame.
      if (id !== view) for (const { path } of files.slice(0, 3)) cards.get(path)?.setNear(true);
      view = id;
      arrange(
        list,
        [...cards.values()].map((card) => card.element),
      );
      more.hidden = !hasMoreFiles;
    },
  };
}
