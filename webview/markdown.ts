import { lexer, type MarkedToken, type Token, type Tokens } from "marked";
import { el } from "./shared/page.ts";

const TAGS = {
  paragraph: "p",
  heading: "h3",
  blockquote: "blockquote",
  strong: "strong",
  em: "em",
  del: "del",
} as const;

const drawAll = (tokens: Token[]) => (tokens as MarkedToken[]).flatMap(draw);

const drawRow = (tag: "th" | "td", cells: Tokens.TableCell[]) =>
  el("tr", {}, ...cells.map((cell) => el(tag, {}, ...drawAll(cell.tokens))));

function draw(token: MarkedToken): (Node | string)[] {
  switch (token.type) {
    case "paragraph":
    case "heading":
    case "blockquote":
    case "strong":
    case "em":
    case "del":
      return [el(TAGS[token.type], {}, ...drawAll(token.tokens))];
    case "list": {
      const items = token.items.map((item) => el("li", {}, ...drawAll(item.tokens)));
      return [token.ordered ? el("ol", { start: String(token.start) }, ...items) : el("ul", {}, ...items)];
    }
    case "table":
      return [el("table", {}, drawRow("th", token.header), ...token.rows.map((row) => drawRow("td", row)))];
    case "code":
      return [el("pre", {}, token.text)];
    case "codespan":
      return [el("code", {}, token.text)];
    case "text":
      return token.tokens ? drawAll(token.tokens) : [token.raw];
    case "escape":
      return [token.text];
    case "hr":
      return [el("hr")];
    case "space":
      return [];
    default:
      return [token.raw];
  }
}

/** Draws a model's Markdown. Links, pictures and HTML stay as they were written, so there is nothing to follow or load. */
export const drawMarkdown = (text: string) => drawAll(lexer(text));
