// What the syntax worker gives the Diff Viewer. It names kinds of token and no colours, so the page can follow a change
// of theme by itself.

/** The TextMate scopes of each kind. "text" takes the colour away again inside another scope. */
export const SCOPES = {
  text: ["keyword.operator", "meta.embedded", "meta.template.expression"],
  comment: ["comment", "markup.quote"],
  string: ["string", "markup.inline.raw", "markup.deleted"],
  number: ["constant.numeric", "keyword.other.unit", "markup.inserted"],
  keyword: [
    "keyword",
    "storage",
    "constant.language",
    "variable.language",
    "keyword.operator.new",
    "keyword.operator.expression",
    "punctuation.definition.template-expression",
    "entity.name.tag",
    "markup.heading",
    "markup.bold",
  ],
  control: ["keyword.control"],
  function: ["entity.name.function", "support.function"],
  type: ["entity.name.type", "entity.name.class", "entity.other.inherited-class", "support.type", "support.class"],
  variable: ["variable", "entity.other.attribute-name", "meta.object-literal.key", "support.type.property-name"],
};

export type TokenKind = keyof typeof SCOPES;

/** A line's tokens in order. `end` is the offset in the line at which one ends. */
export type LineTokens = [end: number, kind: TokenKind][];

/** The tokens of the lines on show on each side of a diff, by their numbers from 0. A line may have none. */
export type DiffTokens = Record<"before" | "after", Record<number, LineTokens>>;
