import type { FromViewer, ViewerPrompt } from "../../client/viewer/messages.ts";
import { arrange, button, el, recall, remember } from "../shared/page.ts";
import type { CardState } from "./file-card.ts";
import { FileCard } from "./file-card.ts";
import { screenTop } from "./scrolling.ts";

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
    keepBookmark: createBookmark(() => cards, send),
    show({ id, files, hasMoreFiles }: ViewerPrompt): void {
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

/** Files are drawn only near the screen, so the reader's position is saved as a file and a distance into it. */
interface Bookmark extends CardState {
  view: string;
  filter: string;
  path: string;
}

const SETTLE_MS = 100;

/** Keeps the reader's place across a window reload. Call what it returns after each view is drawn. */
function createBookmark(cards: () => ReadonlyMap<string, FileCard>, send: (message: FromViewer) => void) {
  let wanted = recall("bookmark") as Bookmark | undefined;
  let shown: ViewerPrompt | undefined;
  let timer: ReturnType<typeof setTimeout> | undefined;

  function save(): void {
    if (wanted || !shown || innerHeight === 0) return;
    const edge = screenTop();
    const [path, card] = [...cards()].find(([, { element }]) => element.getBoundingClientRect().bottom > edge) ?? [];
    remember({ bookmark: card && { view: shown.id, filter: shown.filter, path, ...card.state() } });
  }

  function saveSoon(): void {
    clearTimeout(timer);
    timer = setTimeout(save, SETTLE_MS);
  }

  /**
   * Asks for the next thing that the list needs to show the bookmark. Returns false once there is nothing to wait for.
   */
  function seek(bookmark: Bookmark, { id, filter, hasMoreFiles }: ViewerPrompt): boolean {
    const card = cards().get(bookmark.path);
    if (id !== bookmark.view) return false;
    if (filter !== bookmark.filter) send({ type: "filter", text: bookmark.filter });
    else if (!card && hasMoreFiles) send({ type: "moreFiles" });
    else {
      card?.returnTo(bookmark);
      return false;
    }
    return true;
  }

  // A click may fold or unfold something without scrolling.
  for (const event of ["scroll", "click"]) addEventListener(event, saveSoon);
  return (view: ViewerPrompt): void => {
    shown = view;
    if (wanted && !seek(wanted, view)) wanted = undefined;
    saveSoon();
  };
}
