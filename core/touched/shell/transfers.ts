// Programs that take sources and a destination.
import { posix } from "node:path";
import { type Options, within } from "./options.ts";
import { type Files, program } from "./program.ts";
import { type Arg, literal } from "./words.ts";

const VALUED = "t S target-directory suffix";
const RSYNC_VALUED =
  "e f B T M rsh filter exclude include exclude-from include-from files-from rsync-path chmod chown port timeout " +
  "bwlimit max-size min-size max-delete backup-dir suffix temp-dir partial-dir link-dest copy-dest compare-dest " +
  "log-file out-format password-file block-size modify-window info debug";
const SPELLED_AS_FOLDER = /(?:^|\/)\.\.?$|\/$/;
const REMOTE = /^[^/]{2,}:/;

const baseName = (source: Arg): Arg => ({ ...source, text: posix.basename(source.text) });

/** Pairs each source with the path that it gets, and names every other path where it may land. */
function transfers(options: Options, files: Files, nameInFolder = baseName, folder?: Arg): [Arg, Arg][] {
  const sources = [...options.operands];
  const destination = folder ?? sources.pop();
  if (!destination) return [];
  const isFolder = folder !== undefined || sources.length > 1 || SPELLED_AS_FOLDER.test(destination.text);
  const suffix = options.values("S suffix").at(-1)?.text ?? "~";
  return sources.map((source) => {
    const inside = within(destination, nameInFolder(source));
    // An earlier `mkdir` may not have run, so it does not rule the destination out.
    const landings = isFolder && source.kind === "literal" ? [inside] : [destination, inside];
    files.name(landings);
    files.name([inside], true);
    if (options.has("b backup suffix")) files.name(landings.map((path) => ({ ...path, text: path.text + suffix })));
    return [source, isFolder || source.kind === "glob" || files.isFolder?.(destination) ? inside : destination];
  });
}

function coreutilsTransfers(options: Options, files: Files): [Arg, Arg][] {
  const keepsPath = (source: Arg) => ({ ...source, text: `./${source.text}` });
  const nameInFolder = options.has("T") ? () => literal(".") : options.has("parents") ? keepsPath : baseName;
  return transfers(options, files, nameInFolder, options.values("t target-directory").at(-1));
}

function moveAll(options: Options, files: Files): void {
  for (const [source, target] of coreutilsTransfers(options, files)) files.move(source, target);
}

export const mv = program({ valued: VALUED }, moveAll);

export const gitMv = program({}, (options, files) => {
  if (!options.has("n")) moveAll(options, files);
});

export const cp = program({ valued: VALUED }, (options, files) => {
  for (const [, target] of coreutilsTransfers(options, files)) files.touch("write", [target]);
});

export const rsync = program({ valued: RSYNC_VALUED }, (options, files) => {
  if (options.has("n list-only")) return;
  if (options.has("remove-source-files")) files.name(options.operands.slice(0, -1), true);
  if (REMOTE.test(options.operands.at(-1)?.text ?? "")) return;
  // `src/` stands for the contents of `src`.
  const nameInFolder = (source: Arg) =>
    source.text.endsWith("/") ? literal(".") : baseName({ ...source, text: source.text.replace(REMOTE, "") });
  for (const [, target] of transfers(options, files, nameInFolder)) files.touch("write", [target]);
});

export const ln = program({ valued: VALUED }, (options, files) => {
  if (options.operands.length === 1) files.name(options.operands.map(baseName));
  coreutilsTransfers(options, files);
});

export const install = program({ valued: `${VALUED} m o g mode owner group` }, (options, files) => {
  if (options.has("d directory")) files.name(options.operands);
  else coreutilsTransfers(options, files);
});
