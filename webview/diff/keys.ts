import { el } from "../dom.ts";

export interface Shortcut {
  /** By `KeyboardEvent.key`, in lower case. */
  keys: Record<string, () => void>;
  meaning: string;
}

const KEY_LABELS: Record<string, string> = { arrowleft: "←", arrowright: "→" };

/** Listens for keys pressed alone, outside a text box. Returns a line of help for each shortcut. */
export function listenForKeys(shortcuts: Shortcut[]): HTMLElement[] {
  const actions = new Map(shortcuts.flatMap(({ keys }) => Object.entries(keys)));
  document.addEventListener("keydown", (event) => {
    const isChord = event.ctrlKey || event.metaKey || event.altKey || (event.shiftKey && event.key !== "/");
    const action = actions.get(event.key.toLowerCase());
    if (!action || isChord || event.target instanceof HTMLInputElement) return;
    event.preventDefault();
    action();
  });
  return shortcuts.map(({ keys, meaning }) =>
    el("span", {}, ...Object.keys(keys).map((key) => el("kbd", {}, KEY_LABELS[key] ?? key.toUpperCase())), meaning),
  );
}

/** Focuses the next or previous match: counting from the focus if that is on screen, else from the top of the screen. */
export function moveFocus(selector: string, by: 1 | -1, screenTop: number): void {
  const matches = [...document.querySelectorAll<HTMLElement>(selector)].filter((match) => match.checkVisibility());
  if (by < 0) matches.reverse();
  const from = document.activeElement ?? document.body;
  const box = from.getBoundingClientRect();
  const isFocusOnScreen = from.closest(".file") !== null && box.bottom > screenTop && box.top < innerHeight;
  const direction = by > 0 ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
  const target = matches.find((match) =>
    isFocusOnScreen
      ? from.compareDocumentPosition(match) & direction && !match.contains(from)
      : (match.getBoundingClientRect().top - screenTop) * by >= 0,
  );
  // The next one may be in a file that is drawn only once it is near.
  if (!target) scrollBy(0, (by * innerHeight) / 2);
  target?.focus({ preventScroll: true });
  (target?.closest(".change") ?? target?.closest(".file"))?.scrollIntoView();
}
