/** Where the part of the page that scrolls begins. */
export const screenTop = () => document.querySelector<HTMLElement>(".navigation")?.offsetHeight ?? 0;

/** The page loses its focused element while another tab has the keyboard, as when Enter opens a diff. */
let lastFocused: Element = document.body;
addEventListener("focusin", () => {
  lastFocused = document.activeElement ?? document.body;
});

/** Tells whether an element is part of a file and on screen. */
function isFileOnScreen(element: Element): boolean {
  const { top, bottom } = element.getBoundingClientRect();
  return element.closest(".file") !== null && bottom > screenTop() && top < innerHeight;
}

/**
 * Redraws a file so that the line at the top of the screen stays there, even if lines were added above it.
 * The browser does this only for elements that survive, and takes what is under the navigation bar to be in sight.
 */
export function redrawWithoutJump(body: HTMLElement, redraw: () => void): void {
  const edge = screenTop();
  const box = body.getBoundingClientRect();
  // Near the end of the page, a file that was jumped to has others on screen above it, which must not push it away.
  const isAboveFocus = () => isFileOnScreen(lastFocused) && lastFocused.getBoundingClientRect().top >= box.bottom;
  if (box.height > 0 && (box.bottom <= edge || (body.matches(".pending") && isAboveFocus()))) {
    redraw();
    const shift = body.getBoundingClientRect().bottom - box.bottom;
    if (shift !== 0) scrollBy(0, shift);
    return;
  }
  const lines = () => [...body.querySelectorAll<HTMLElement>(".line")];
  const anchor = (box.top < edge ? lines() : []).find(
    (line) => line.getBoundingClientRect().top >= edge && line.textContent.trim(),
  );
  const top = anchor?.getBoundingClientRect().top ?? 0;
  redraw();
  if (!anchor || anchor.isConnected) return;
  const distance = (line: HTMLElement) => Math.abs(Number(line.dataset.number) - Number(anchor.dataset.number));
  const [successor] = lines()
    .filter(
      (line) =>
        line.className === anchor.className && line.textContent === anchor.textContent && line.checkVisibility(),
    )
    .sort((a, b) => distance(a) - distance(b));
  if (successor) scrollBy(0, successor.getBoundingClientRect().top - top);
}

/** Focuses the next or previous match: counting from the focus if that is on screen, else from the top of the screen. */
export function moveFocus(selector: string, by: 1 | -1): void {
  const matches = [...document.querySelectorAll<HTMLElement>(selector)].filter((match) => match.checkVisibility());
  if (by < 0) matches.reverse();
  const from = lastFocused;
  const isFocusOnScreen = isFileOnScreen(from);
  const direction = by > 0 ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
  const target = matches.find((match) =>
    isFocusOnScreen
      ? from.compareDocumentPosition(match) & direction && !match.contains(from)
      : (match.getBoundingClientRect().top - screenTop()) * by >= 0,
  );
  // The next one may be in a file that is drawn only once it is near.
  if (!target) scrollBy(0, (by * innerHeight) / 2);
  target?.focus({ preventScroll: true });
  (target?.closest(".change") ?? target?.closest(".file"))?.scrollIntoView();
}
