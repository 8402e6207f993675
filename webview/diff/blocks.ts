import type { DiffBlock, DiffLine } from "../../core/diff/layout.ts";
import { type Range, sizeOf } from "../../core/text/hunks.ts";
import { count } from "../../core/words.ts";
import { button, el, icon, iconButton } from "../shared/page.ts";
import { drawLine } from "./line.ts";

export interface BlockActions {
  open(lines: Range): void;
  revert: ((lines: Range) => void) | undefined;
  unfold(ranges: Range[]): void;
  /** Draws the buttons of a pending hunk. */
  reviewBar(item: string, lines: Range): HTMLElement | undefined;
}

/** How many lines a click adds at each end of a long fold. */
const UNFOLD_STEP = 50;

/** Draws one side of a block. `data-target` is the line of the new file that a click opens. */
function drawSide(block: DiffBlock, side: "old" | "new", lines: DiffLine[]): HTMLElement[] {
  const range = side === "old" ? "before" : "after";
  const { start } = block[range];
  const lastTarget = Math.max(block.after.start, block.after.end - 1);
  return lines.map((line, index) => {
    const attributes = {
      class: `line ${side}`,
      "data-number": String(start + index + 1),
      "data-target": String(Math.min(block.after.start + index, lastTarget)),
    };
    const row = el("div", attributes, drawLine(line, range, start + index));
    if (block.kind === "same" && side === "old") row.ariaHidden = "true";
    return row;
  });
}

/** All the old lines come before all the new, which is the order to read them in; the grid puts them side by side. */
function drawRows(block: DiffBlock, old: DiffLine[], fresh: DiffLine[]): HTMLElement {
  const rows = Math.max(old.length, fresh.length);
  const filler = (lines: DiffLine[]) => {
    if (lines.length === rows) return undefined;
    const element = el("div", "filler");
    element.style.gridRow = `span ${rows - lines.length}`;
    return element;
  };
  const element = el("div", `rows ${block.kind}`, ...drawSide(block, "old", old), filler(old));
  element.append(...drawSide(block, "new", fresh), filler(fresh) ?? "");
  element.style.setProperty("--rows", String(rows));
  return element;
}

function drawChange(block: Extract<DiffBlock, { kind: "change" }>, { open, revert }: BlockActions): HTMLElement {
  const element = drawRows(block, block.removed, block.added);
  const location = `Line ${block.after.start + 1}`;
  element.tabIndex = -1;
  element.role = "group";
  element.ariaLabel = `${location}: ${count(sizeOf(block.before), "line")} removed, ${sizeOf(block.after)} added`;
  if (block.isReverted) {
    element.classList.add("reverted");
    element.append(el("span", "badge", "Reverted"));
  }
  // The button disappears once the change is reverted, so the focus moves to the change itself.
  const revertThis = () => {
    element.focus({ preventScroll: true });
    revert?.(block.after);
  };
  if (!block.item)
    element.append(
      el(
        "div",
        "hunk-actions",
        iconButton("diff-single", `Open Diff at ${location}`, () => open(block.after)),
        revert && !block.isReverted && iconButton("discard", `Revert Change at ${location}`, revertThis),
      ),
    );
  element.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && event.target === element) open(block.after);
  });
  return element;
}

function drawFold({ before }: DiffBlock, isFirst: boolean, isLast: boolean, { unfold }: BlockActions): HTMLElement {
  const top = { start: before.start, end: before.start + UNFOLD_STEP };
  const bottom = { start: before.end - UNFOLD_STEP, end: before.end };
  const ends = isFirst ? [bottom] : isLast ? [top] : [top, bottom];
  const ranges = sizeOf(before) <= 2 * UNFOLD_STEP ? [before] : ends;
  const attributes = { class: "fold", title: "Show Unchanged Lines" };
  return button(attributes, () => unfold(ranges), icon("unfold"), count(sizeOf(before), "unchanged line"));
}

export function drawBlocks(blocks: DiffBlock[], actions: BlockActions): HTMLElement {
  const element = el("div", "blocks");
  for (const [index, block] of blocks.entries()) {
    if (block.kind === "change" && block.item) element.append(actions.reviewBar(block.item, block.after) ?? "");
    if (block.kind === "change") element.append(drawChange(block, actions));
    else if (block.kind === "same") element.append(drawRows(block, block.lines, block.lines));
    else element.append(drawFold(block, index === 0, index === blocks.length - 1, actions));
  }
  const last = blocks.at(-1);
  element.style.setProperty("--digits", String(String(Math.max(last?.before.end ?? 0, last?.after.end ?? 0)).length));

  const lineAt = (event: Event) => (event.target as Element).closest<HTMLElement>(".line");
  // A selection stays on the side where it began.
  element.addEventListener("pointerdown", (event) => {
    element.dataset.selecting = lineAt(event)?.matches(".old") ? "old" : "new";
  });
  element.addEventListener("click", (event) => {
    const start = Number(lineAt(event)?.dataset.target ?? Number.NaN);
    if (start >= 0 && getSelection()?.isCollapsed) actions.open({ start, end: start + 1 });
  });
  return element;
}
