import type { FromViewer, PromptView } from "../../client/viewer/messages.ts";
import { recall, remember } from "../host.ts";
import type { CardPlace, FileCard } from "./file-card.ts";
import { screenTop } from "./place.ts";

/** Files are drawn only near the screen, so a place is a file and a distance into it, not a distance down the page. */
interface Bookmark extends CardPlace {
  view: string;
  filter: string;
  path: string;
}

const SETTLE_MS = 100;

/** Keeps the reader's place across a window reload. Call what it returns after each view is drawn. */
export function createBookmark(cards: () => ReadonlyMap<string, FileCard>, send: (message: FromViewer) => void) {
  let wanted = recall("bookmark") as Bookmark | undefined;
  let shown: PromptView | undefined;
  let timer: ReturnType<typeof setTimeout> | undefined;

  function save(): void {
    if (wanted || !shown || innerHeight === 0) return;
    const edge = screenTop();
    const [path, card] = [...cards()].find(([, { element }]) => element.getBoundingClientRect().bottom > edge) ?? [];
    remember({ bookmark: card && { view: shown.id, filter: shown.filter, path, ...card.place() } });
  }

  function saveSoon(): void {
    clearTimeout(timer);
    timer = setTimeout(save, SETTLE_MS);
  }

  /** Asks for what the list still lacks, one thing at a time. False once there is nothing more to wait for. */
  function seek(bookmark: Bookmark, { id, filter, hasMoreFiles }: PromptView): boolean {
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
  return (view: PromptView): void => {
    shown = view;
    if (wanted && !seek(wanted, view)) wanted = undefined;
    saveSoon();
  };
}
