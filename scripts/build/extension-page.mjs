// Usage: node scripts/build/extension-page.mjs < MARKDOWN
// An extension's page in VS Code can load pictures only from the web, and can link to no file of the extension. This
// drops each picture that has a relative address, and turns each such link into its words and the file's path.
import { readFileSync } from "node:fs";
import { lexer, walkTokens } from "marked";

const isRelative = (address) => !/^(https?:|mailto:|#)/.test(address);

/** What takes the place of a token. */
function replacementOf({ type, href, text, raw }) {
  if (type === "html") {
    return raw
      .replace(/<(?:img|source|video)\b[^>]*\bsrc(?:set)?="([^"]*)"[^>]*>/g, (tag, src) => (isRelative(src) ? "" : tag))
      .replace(/(?<=<a\b[^>]*) href="([^"]*)"/g, (attribute, href) => (isRelative(href) ? "" : attribute));
  }
  if (href === undefined || !isRelative(href)) return raw;
  if (type !== "link") return "";
  const [words, path] = [withoutRelativeLinks(text), href.replace(/#.*/, "")];
  return words === "" || words.includes(path) ? words : `${words} (\`${path}\`)`;
}

function withoutRelativeLinks(markdown) {
  const replacements = new Map();
  walkTokens(lexer(markdown), (token) => {
    const replacement = replacementOf(token);
    if (replacement !== token.raw) replacements.set(token.raw, replacement);
  });
  // The longest go first, as one may hold another.
  return [...replacements]
    .sort(([a], [b]) => b.length - a.length)
    .reduce((text, [raw, replacement]) => text.replaceAll(raw, () => replacement), markdown);
}

process.stdout.write(withoutRelativeLinks(readFileSync(0, "utf8")));
