// This folder finds the tokens that the Diff Viewer colours, with Shiki. This file is the entry point of its thread:
// grammars are slow, and must hold up neither the extension host, nor the diffs, nor the page.
import { type MessagePort, parentPort } from "node:worker_threads";
import type { FileChange } from "../../core/changes.ts";
import { contentOf, kindOf } from "../../core/file-state.ts";
import { Channel } from "../../core/rpc.ts";
import { Store } from "../../core/store/store.ts";
import type { Range } from "../../core/text/hunks.ts";
import { decodeText, splitLines } from "../../core/text/text.ts";
import { tokenize } from "./tokenize.ts";
import type { DiffTokens } from "./tokens.ts";

type Side = keyof DiffTokens;

/** `shown` holds the lines that the viewer draws of each side of the file, and `given` the sides that are not stored. */
export async function tokenizeDiff(
  storeFolder: string,
  file: FileChange,
  shown: Record<Side, Range[]>,
  given?: Record<Side, Uint8Array | undefined>,
): Promise<DiffTokens> {
  const store = new Store(storeFolder, "read");
  const tokensOf = (side: Side, path: string) => {
    const read = () => (given?.[side] ? Buffer.from(given[side]) : store.contents.get(contentOf(file[side]) ?? ""));
    const bytes = kindOf(file[side]) === "file" ? read() : undefined;
    const lines = bytes && splitLines(decodeText(bytes));
    return lines ? tokenize(path, lines.texts, shown[side]) : {};
  };
  try {
    return { before: await tokensOf("before", file.from ?? file.path), after: await tokensOf("after", file.path) };
  } finally {
    store.close();
  }
}

new Channel(parentPort as MessagePort, () => ({ tokenizeDiff }));
