import { type Disposable, ThemeColor, Uri, window } from "vscode";
import { baseName } from "../../core/paths.ts";
import type { Look, RowMark } from "./row.ts";

// Rows have a scheme of their own, so that git's decorations of the working files stay off them.
const SCHEME = "pi-timeline-row";

const COLORS: Record<RowMark, string | undefined> = {
  added: "gitDecoration.addedResourceForeground",
  modified: "gitDecoration.modifiedResourceForeground",
  deleted: "gitDecoration.deletedResourceForeground",
  renamed: "gitDecoration.renamedResourceForeground",
  dimmed: "gitDecoration.ignoredResourceForeground",
  plain: undefined,
};

/** The decoration is spelt out in the URI, so it never has to be announced as changed. */
export function rowUri({ name, mark = "plain", badge = "" }: NonNullable<Look["resource"]>): Uri {
  return Uri.from({ scheme: SCHEME, path: `/${baseName(name).toWellFormed()}`, query: mark, fragment: badge });
}

export function registerRowDecorations(): Disposable {
  return window.registerFileDecorationProvider({
    provideFileDecoration({ scheme, query, fragment }) {
      const color = COLORS[query as RowMark];
      if (scheme !== SCHEME || !(color || fragment)) return undefined;
      return { badge: fragment || undefined, color: color ? new ThemeColor(color) : undefined };
    },
  });
}
