import { createHighlighterCoreSync, type GrammarState } from "shiki/core";
import { createJavaScriptRegexEngine } from "shiki/engine/javascript";
import { type Range, sizeOf, within } from "../../core/text/hunks.ts";
import { languageOf } from "./languages.ts";
import { type LineTokens, SCOPES, type TokenKind } from "./tokens.ts";

/** Lines are read from at most this far above those on show, to learn whether those start in a comment or a string. */
const LEAD_IN = 1000;

/** A longer line stays plain. This is less than the length from which the viewer shortens a line. */
const LONGEST_LINE = 1000;

/** After this long on one version of a file, its later ranges stay plain. */
const TIME_LIMIT_MS = 5000;

/** The theme's colours are the names of the kinds. */
const theme = {
  name: "kinds",
  fg: "text",
  settings: Object.entries(SCOPES).map(([kind, scope]) => ({ scope, settings: { foreground: kind } })),
};

const highlighter = createHighlighterCoreSync({ themes: [theme], langs: [], engine: createJavaScriptRegexEngine() });

/** Returns the tokens of some ranges of a file's lines. The ranges are in order. */
export async function tokenize(path: string, lines: readonly string[], ranges: readonly Range[]) {
  const byLine: Record<number, LineTokens> = {};
  const language = languageOf(path);
  if (!language) return byLine;
  if (!highlighter.getLoadedLanguages().includes(language.name)) await highlighter.loadLanguage(language.grammar);
  const deadline = Date.now() + TIME_LIMIT_MS;
  let [end, grammarState]: [number, GrammarState | undefined] = [0, undefined];
  for (const range of ranges.filter(sizeOf)) {
    if (Date.now() > deadline) break;
    const start = Math.max(end, range.start - LEAD_IN);
    const tokens = highlighter.codeToTokensBase(within(lines, { start, end: range.end }).join("\n"), {
      lang: language.name,
      theme: theme.name,
      tokenizeMaxLineLength: LONGEST_LINE,
      tokenizeTimeLimit: TIME_LIMIT_MS,
      ...(start === end && grammarState && { grammarState }),
    });
    [end, grammarState] = [range.end, highlighter.getLastGrammarState(tokens)];
    for (const [at, line] of tokens.slice(range.start - start).entries()) {
      const first = line[0]?.offset ?? 0;
      byLine[range.start + at] = line.flatMap(
        ({ offset, content, color }): LineTokens =>
          color ? [[offset - first + content.length, color as TokenKind]] : [],
      );
    }
  }
  return byLine;
}
