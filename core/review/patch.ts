// Writes files' changes as a patch in git's format, which `git apply` takes.
import { deflateSync } from "node:zlib";
import { contentOf, type FileState, modeOf } from "../file-state.ts";
import { asBytes } from "../paths.ts";
import { type Hunk, type Range, sizeOf, within } from "../text/hunks.ts";
import { encodingOf, isBinary } from "../text/text.ts";
import { changedWhile, listNames } from "../words.ts";
import type { Version } from "./lines.ts";
import { hunksBetween } from "./marked-lines.ts";
import { isPrivate, type PendingFile } from "./pending.ts";

const CONTEXT = 3;
const NO_BLOB = "0".repeat(40);
const BASE_85 = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";

interface Sides {
  reviewed: Version;
  current: Version;
}

/**
 * A file that is not UTF-8 is given as binary, so that the patch stays exact as text. With `binary` set to "named", or
 * if a version is too large to hold, the patch only says that such a file differs.
 */
export function patchOf(files: readonly Sides[], binary: "included" | "named" = "included"): string {
  return files
    .flatMap(splitByKind)
    .map((file) => filePatch(file, binary))
    .join("");
}

/** A patch, below notes that `git apply` passes over. An ignored or outside file is in it only if it is one of `named`. */
export function describeDiff(files: readonly PendingFile[], named: readonly string[] = []): string {
  const { shown = [], hidden = [] } = Object.groupBy(files, (file) =>
    isPrivate(file) && !named.includes(file.path) ? "hidden" : "shown",
  );
  const namesOf = (some: PendingFile[]) =>
    listNames(
      some.map(({ path }) => path),
      20,
    );
  const notes = [...Map.groupBy(files, ({ unsure }) => unsure)].flatMap(([command, unsure]) =>
    command === undefined ? [] : [`May not be Pi's work: ${namesOf(unsure)} ${changedWhile(command)}.\n`],
  );
  if (hidden.length > 0)
    notes.push(`Ignored or outside the project, so shown only if you name them: ${namesOf(hidden)}.\n`);
  return notes.join("") + patchOf(shown);
}

/** git gives a file that became a link, or the reverse, as a deletion and an addition. */
function splitByKind({ reviewed, current }: Sides): Sides[] {
  const modes = [gitMode(reviewed.state), gitMode(current.state)];
  if (modes.includes(undefined) || modes.filter((mode) => mode === "120000").length !== 1)
    return [{ reviewed, current }];
  const absent = ({ path }: Version): Version => ({ path, state: "absent", bytes: undefined });
  return [
    { reviewed, current: absent(reviewed) },
    { reviewed: absent(current), current },
  ];
}

function gitMode(state: FileState): string | undefined {
  if (state.startsWith("file:")) return modeOf(state) & 0o100 ? "100755" : "100644";
  return state.startsWith("link:") ? "120000" : undefined;
}

function quoted(path: string): string {
  if (path.isWellFormed() && !/["\\\p{Cc}]/u.test(path)) return path;
  const escaped = (char: string) => `\\${char.charCodeAt(0).toString(8).padStart(3, "0")}`;
  return `"${asBytes(path).replace(/[^ -~]|["\\]/g, escaped)}"`;
}

function filePatch({ reviewed, current }: Sides, binary: "included" | "named"): string {
  const [oldMode, newMode] = [gitMode(reviewed.state), gitMode(current.state)];
  const [oldBlob = NO_BLOB, newBlob = NO_BLOB] = [contentOf(reviewed.state), contentOf(current.state)];
  const [oldName, newName] = [quoted(`a/${reviewed.path}`), quoted(`b/${current.path}`)];
  const lines = [`diff --git ${oldName} ${newName}`];
  if (!oldMode) lines.push(`new file mode ${newMode}`);
  else if (!newMode) lines.push(`deleted file mode ${oldMode}`);
  else if (oldMode !== newMode) lines.push(`old mode ${oldMode}`, `new mode ${newMode}`);
  if (reviewed.path !== current.path)
    lines.push(`rename from ${quoted(reviewed.path)}`, `rename to ${quoted(current.path)}`);
  // git does not record the other permission bits.
  if (oldBlob === newBlob) return lines.length > 1 ? `${lines.join("\n")}\n` : "";

  const [before, after] = [oldMode ? reviewed.bytes : Buffer.of(), newMode ? current.bytes : Buffer.of()];
  const [from, to] = [oldMode ? oldName : "/dev/null", newMode ? newName : "/dev/null"];
  const isText = (bytes: Buffer | undefined): bytes is Buffer =>
    bytes !== undefined && !isBinary(bytes) && (binary === "named" || ["ascii", "utf-8"].includes(encodingOf(bytes)));
  const index = (length: number) =>
    `index ${oldBlob.slice(0, length)}..${newBlob.slice(0, length)}${oldMode === newMode ? ` ${newMode}` : ""}`;
  if (isText(before) && isText(after)) {
    const body = textHunks(before, after);
    // The tab tells where a name with a space in it ends.
    const names = [`--- ${from}`, `+++ ${to}`].map((line) => (line.includes(" ", 4) ? `${line}\t` : line));
    return `${[...lines, index(7), ...(body ? names : [])].join("\n")}\n${body}`;
  }
  const body =
    binary === "included" && before && after
      ? ["GIT binary patch", literal(after), literal(before)]
      : [`Binary files ${from} and ${to} differ`];
  return `${[...lines, index(40), ...body].join("\n")}\n`;
}

function textHunks(oldBytes: Buffer, newBytes: Buffer): string {
  const [before = [], after = []] = [oldBytes, newBytes].map(
    (bytes) => bytes.toString().match(/[^\n]*\n|[^\n]+/g) ?? [],
  );
  const groups: Hunk[][] = [];
  for (const hunk of hunksBetween(before, after)) {
    const previous = groups.at(-1)?.at(-1);
    if (previous && hunk.before.start - previous.before.end <= 2 * CONTEXT) groups.at(-1)?.push(hunk);
    else groups.push([hunk]);
  }
  const signed = (sign: string, lines: string[]) =>
    lines.map((line) => sign + (line.endsWith("\n") ? line : `${line}\n\\ No newline at end of file\n`)).join("");
  const span = (range: Range) =>
    sizeOf(range) === 1 ? range.end : `${range.start + Math.min(1, sizeOf(range))},${sizeOf(range)}`;
  const parts = groups.flatMap((group) => {
    const [first, last] = [group[0], group.at(-1)] as [Hunk, Hunk];
    const around = (side: keyof Hunk, { length }: string[]) => ({
      start: Math.max(0, first[side].start - CONTEXT),
      end: Math.min(length, last[side].end + CONTEXT),
    });
    const old = around("before", before);
    return [
      `@@ -${span(old)} +${span(around("after", after))} @@\n`,
      ...group.flatMap((hunk, at) => [
        signed(" ", before.slice(group[at - 1]?.before.end ?? old.start, hunk.before.start)),
        signed("-", within(before, hunk.before)),
        signed("+", within(after, hunk.after)),
      ]),
      signed(" ", before.slice(last.before.end, old.end)),
    ];
  });
  return parts.join("");
}

/** Deflated bytes in base 85, 52 to a line. Each line starts with a letter that gives its number of bytes. */
function literal(bytes: Buffer): string {
  const packed = deflateSync(bytes);
  let text = `literal ${bytes.length}\n`;
  for (let start = 0; start < packed.length; start += 52) {
    const part = packed.subarray(start, start + 52);
    const padded = Buffer.concat([part], Math.ceil(part.length / 4) * 4);
    text += BASE_85[9 + part.length];
    for (let at = 0; at < padded.length; at += 4)
      for (let power = 4; power >= 0; power--) text += BASE_85[Math.floor(padded.readUInt32BE(at) / 85 ** power) % 85];
    text += "\n";
  }
  return text;
}
