// Words a revert that could not be merged as comments, so that Pi can make it by hand.
import type { FileChange } from "../../core/changes.ts";
import { contentOf, type FileState, kindOf } from "../../core/file-state.ts";
import { toAbsolutePath } from "../../core/paths.ts";
import type { Action, ReviewComment } from "../../core/protocol.ts";
import type { Store } from "../../core/store/store.ts";
import { diffContents } from "../../core/text/diff.ts";
import { hunksAt, type Range, within } from "../../core/text/hunks.ts";
import { listNames } from "../../core/words.ts";
import { changesOfItem } from "../diff/changes.ts";
import { quickWorker, storeOf } from "../diff/worker-client.ts";
import type { Session } from "../model/session.ts";
import { itemOf } from "../model/targets.ts";
import { pathForPi } from "./documents.ts";

export type Revert = Extract<Action, { op: "revert" }>;

/** The diffs are made on the extension host's thread and read by the model, so they are kept small. */
const MOST = { files: 20, bytes: 1_000_000, milliseconds: 100 };

const REQUEST = "Take this change back out, and keep all that was changed later.";

async function bytesOf(store: Store, state: FileState): Promise<Buffer | undefined> {
  const content = contentOf(state);
  if (!content) return state === "absent" ? Buffer.of() : undefined;
  const isSmall = (store.contents.size(content) ?? Infinity) <= MOST.bytes;
  return isSmall ? Buffer.from(await quickWorker.run(store, "read", content)) : undefined;
}

/** The changed lines with a sign in front of each, or nothing for a file that is binary or large. */
async function diffOf(store: Store, { before, after }: FileChange, lines: Range | undefined): Promise<string> {
  const [oldBytes, newBytes] = await Promise.all([bytesOf(store, before), bytesOf(store, after)]);
  const diff = oldBytes && newBytes && diffContents(oldBytes, newBytes, MOST.milliseconds);
  if (diff?.kind !== "text") return "";
  const hunks = lines ? hunksAt(diff.before, diff.after, diff.hunks, "after", lines) : diff.hunks;
  const signed = hunks.map((hunk) => [
    ...within(diff.before, hunk.before).map((line) => `-${line}`),
    ...within(diff.after, hunk.after).map((line) => `+${line}`),
  ]);
  return signed.map((hunk) => hunk.join("\n")).join("\n …\n");
}

/** A revert in conflict writes nothing, so this covers all of its files. Those in conflict come first. */
export async function takeOutComments(
  session: Session,
  revert: Revert,
  conflicting: string[],
): Promise<ReviewComment[]> {
  const { paths, lines, into } = revert;
  const item = itemOf(session, { session: session.id, key: revert.prompt });
  const comparison = await changesOfItem(session, item);
  if (comparison.kind === "missing") throw new Error("that prompt's change is no longer recorded");
  const named = (path: string) => pathForPi(session, toAbsolutePath(session.workspace, path));
  const files = comparison.files
    .filter(({ before, after }) => [before, after].some((state) => state !== "absent" && kindOf(state) !== "folder"))
    .filter(({ path, from }) => !paths || paths.some((wanted) => wanted === path || wanted === from))
    .sort((a, b) => Number(conflicting.includes(b.path)) - Number(conflicting.includes(a.path)));
  const comments: ReviewComment[] = [];
  for (const file of files.slice(0, MOST.files)) {
    const did = file.before === "absent" ? "created" : file.after === "absent" ? "deleted" : "changed";
    const renamed = file.from && !lines ? `renamed from ${named(file.from)} and ` : "";
    const code = await diffOf(storeOf(session), file, lines);
    const version = `${renamed}${did} by ${item.title}`;
    comments.push({
      path: named(into ?? file.path),
      ...(lines && { lines }),
      version,
      code,
      isDiff: true,
      text: REQUEST,
    });
  }
  const rest = files.slice(MOST.files).map(({ path }) => named(path));
  const text = `Do the same for what that prompt did to ${listNames(rest, 200)}.`;
  return rest.length > 0 ? [...comments, { path: ".", code: "", text }] : comments;
}
