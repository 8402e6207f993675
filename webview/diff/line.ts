// Draws the text of one line of a diff: its word marks, its syntax colours, and the characters that would not show.

import type { DiffTokens, LineTokens } from "../../client/syntax/tokens.ts";
import type { DiffLine } from "../../core/diff/layout.ts";
import { el } from "../shared/page.ts";

type Side = keyof DiffTokens;

/** Matches characters that draw nothing or reorder text. Tabs, and the joiners that emoji need, are left alone. */
const INVISIBLE = /((?!\t|\u200c|\u200d|\ufe0f)[\p{Cc}\p{DI}\p{Zl}\p{Zp}])/u;

function drawInvisible(char: string): HTMLElement {
  const code = (char.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, "0");
  return el("span", "invisible", `U+${code}`);
}

function drawText(text: string): (Node | string)[] {
  if (/^\p{DI}+$/u.test(text)) return Array.from(text, drawInvisible);
  return text.split(INVISIBLE).map((part, index) => (index % 2 === 0 ? part : drawInvisible(part)));
}

/** Draws a text that begins at `offset` in its line, with a span for each token that it overlaps. */
function drawTokens(text: string, offset: number, tokens: LineTokens): (Node | string)[] {
  const parts: (Node | string)[] = [];
  let done = 0;
  for (const [end, kind] of tokens) {
    const part = text.slice(done, Math.max(end - offset, done));
    if (part) parts.push(...(kind === "text" ? drawText(part) : [el("span", `syntax-${kind}`, ...drawText(part))]));
    done += part.length;
  }
  return [...parts, ...drawText(text.slice(done))];
}

function drawPieces(line: DiffLine, side: Side, tokens: LineTokens): (Node | string)[] {
  let offset = 0;
  return line.flatMap(([kind, text]) => {
    if (kind === "omitted") return [el("span", "omitted", text)];
    const parts = drawTokens(text, offset, tokens);
    offset += text.length;
    return kind === "marked" ? [el(side === "before" ? "del" : "ins", {}, ...parts)] : parts;
  });
}

const uncoloured = new WeakMap<Element, { line: DiffLine; side: Side; number: number }>();

/** `number` counts from 0. */
export function drawLine(line: DiffLine, side: Side, number: number): HTMLElement {
  const code = el("code", {}, ...drawPieces(line, side, []));
  uncoloured.set(code, { line, side, number });
  return code;
}

/** Colours the lines under an element in place, so that nothing moves and the focus stays. */
export function colourLines(root: Element, tokens: DiffTokens): void {
  for (const code of root.querySelectorAll("code")) {
    const drawn = uncoloured.get(code);
    const own = drawn && tokens[drawn.side][drawn.number];
    if (!drawn || !own) continue;
    uncoloured.delete(code);
    code.replaceChildren(...drawPieces(drawn.line, drawn.side, own));
  }
}
