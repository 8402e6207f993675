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

export const FILES = ".file-toggle";

/** Matches what stands in for parts that are not drawn yet: a file's diff, or the rest of the files. */
const UNDRAWN = ".file-body.pending, .more";

let moves = Promise.resolve();

/**
 * Focuses the next or previous match: counting from the focus if that is on screen, else from the top of the screen.
 * A move may have to wait for a file to be drawn, so moves take turns.
 */
export function moveFocus(selector: string, by: 1 | -1): void {
  moves = moves.then(() => move(selector, by));
}

async function move(selector: string, by: 1 | -1): Promise<void> {
  const direction = by > 0 ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
  const isPast = (from: Element, match: Element) => (from.compareDocumentPosition(match) & direction) !== 0;
  const from = lastFocused;
  let isAhead = isFileOnScreen(from)
    ? (match: Element) => isPast(from, match) && !match.contains(from)
    : (match: Element) => (match.getBoundingClientRect().top - screenTop()) * by >= 0;
  // A file's header is there before its diff is.
  const stops = `${selector}, ${selector === FILES ? ".more" : UNDRAWN}`;
  for (;;) {
    const matches = [...document.querySelectorAll<HTMLElement>(stops)].filter((match) => match.checkVisibility());
    const target = (by > 0 ? matches : matches.reverse()).find(isAhead);
    if (!target) return;
    if (!target.matches(UNDRAWN)) {
      target.focus({ preventScroll: true });
      return (target.matches(FILES) ? target.closest(".file") : target)?.scrollIntoView();
    }
    const lastFile = [...document.querySelectorAll(".file")].at(-1) ?? target;
    const isMore = target.matches(".more");
    isAhead = isMore
      ? (match) => isPast(lastFile, match) && !lastFile.contains(match)
      : (match) => target.contains(match) || (isPast(target, match) && !match.contains(target));
    if (!(await bringNear(target, () => (isMore ? lastFile.nextElementSibling !== null : !target.matches(UNDRAWN)))))
      return;
  }
}

/** Scrolls to a stand-in, which asks for its content, and waits. Returns false if it leaves the page first. */
async function bringNear(standIn: HTMLElement, isDrawn: () => boolean): Promise<boolean> {
  while (!isDrawn()) {
    if (!standIn.checkVisibility()) return false;
    // Files that are drawn beside it meanwhile may push it away.
    standIn.scrollIntoView({ block: "nearest" });
    await new Promise(requestAnimationFrame);
  }
  return true;
}
