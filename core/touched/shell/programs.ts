// What each known program does to the files that its arguments name.

import { posix } from "node:path";
import type { TouchKind } from "../common/evidence.ts";
import { expandHome } from "../common/paths.ts";
import { type Arg, literal, type OptionSyntax, type ParsedOptions, parseOptions, within } from "./arguments.ts";

/** Where a program reports what it does. Arguments that name no file (computed, `-`, a device) are dropped there. */
export interface FileReporter {
  touch(operation: TouchKind, paths: Arg[]): void;
  move(from: Arg, to: Arg): void;
  /** Reports paths that may change but get no row. With `deep`, what is inside them may change too. */
  name(paths: Arg[], deep?: boolean): void;
  /** Notes folders that the script makes, so that a later destination is known to be one. */
  makeFolders?(paths: Arg[]): void;
  isFolder?(path: Arg): boolean;
  /** The file given by `<`. */
  stdin?: Arg;
}

type Program = (args: Arg[], files: FileReporter) => void;

const program =
  (syntax: OptionSyntax, report: (options: ParsedOptions, files: FileReporter) => void): Program =>
  (args, files) => {
    const options = parseOptions(args, syntax);
    if (!options.has("help version dry-run")) report(options, files);
  };

const marks = (operation: TouchKind, valued?: string) =>
  program({ valued }, ({ operands }, files) => files.touch(operation, operands));

const names = (valued?: string) => program({ valued }, ({ operands }, files) => files.name(operands));

function show(operands: Arg[], files: FileReporter): void {
  files.touch("read", operands);
  if (files.stdin && (operands.length === 0 || operands.some(({ text }) => text === "-"))) {
    files.touch("read", [files.stdin]);
  }
}

const shows = (valued?: string) => program({ valued }, ({ operands }, files) => show(operands, files));

const tail = program({ valued: "n c b s lines bytes pid sleep-interval" }, ({ operands }, files) =>
  show(
    operands.filter(({ text }) => !/^\+\d+$/.test(text)),
    files,
  ),
);

/** The backups of an edit in place. A `*` in the suffix stands for the file's name. */
function backups(paths: Arg[], suffix: Arg | undefined): Arg[] {
  if (suffix?.kind !== "literal" || suffix.text === "") return [];
  const pattern = suffix.text.includes("*") ? suffix.text : `*${suffix.text}`;
  return paths.map((path) => {
    const { dir, base } = posix.parse(path.text);
    return { ...path, text: posix.join(dir, pattern.split("*").join(base)) };
  });
}

const sed = program({ valued: "e f l expression file line-length", attached: "i" }, (options, files) => {
  const scripts = options.has("e f expression file") ? 0 : 1;
  const operands = [...options.operands];
  if (!options.has("i in-place")) return show(operands.slice(scripts), files);
  let suffix = options.values("i in-place").at(-1);
  // macOS takes the suffix as a word of its own. After `-e`, only an empty word cannot be a file.
  const separateSuffix = scripts ? /^(?:\.[\w.-]+|~)?$/ : /^(?:\.bak|\.orig)?$/;
  if (!suffix && operands.length > scripts + 1 && separateSuffix.test(operands[0]?.text ?? "")) {
    suffix = operands.shift();
  }
  files.touch("edit", operands.slice(scripts));
  files.name(backups(operands.slice(scripts), suffix));
});

const perl = program({ valued: "e E I", attached: "i M m F x C" }, (options, files) => {
  if (!options.has("i")) return;
  const paths = options.operands.slice(options.has("e E") ? 0 : 1);
  files.name([...paths, ...backups(paths, options.values("i").at(-1))]);
});

const PATCH: OptionSyntax = {
  valued: "p i o d r B D F V Y z g strip input output directory reject-file prefix ifdef fuzz suffix version-control",
};

const patch = program(PATCH, (options, files) => {
  if (options.has("C check")) return;
  const inFolder = (path: Arg) => within(options.values("d directory").at(-1), path);
  const output = options.values("o output");
  if (output.length > 0) return files.touch("write", output.map(inFolder));
  const target = options.operands.slice(0, 1).map(inFolder);
  files.touch("edit", target);
  files.name([".orig", ".rej"].flatMap((text) => backups(target, { text, kind: "literal" })));
});

const CURL: OptionSyntax = {
  valued:
    "o A b c C d D e E F H K m P Q r t T u U w x X y Y z output output-dir header data data-raw data-binary " +
    "data-urlencode form json request user user-agent referer cookie cookie-jar dump-header write-out url",
};

const curl = program(CURL, (options, files) => {
  const inFolder = (path: Arg) => (path.text === "-" ? path : within(options.values("output-dir").at(-1), path));
  files.touch("write", options.values("o output").map(inFolder));
  files.name(options.values("c D cookie-jar dump-header"));
  if (options.has("O remote-name")) files.name(options.operands.map(remoteName).map(inFolder));
});

const remoteName = (url: Arg): Arg => ({ ...url, text: posix.basename(url.text.replace(/[?#].*/s, "")) });

const WGET: OptionSyntax = {
  valued: "O o a e i t T w P U A R D l Q B I X output-document output-file header user-agent post-data",
};

const wget = program(WGET, (options, files) => {
  if (!options.has("spider")) files.touch("write", options.values("O output-document").slice(-1));
  files.name(options.values("o a output-file"));
});

const dd: Program = (args, files) =>
  files.name(
    args.flatMap((arg) => (arg.text.startsWith("of=") ? [{ ...arg, text: expandHome(arg.text.slice(3)) }] : [])),
  );

const chmod = program({}, (options, files) => {
  // A mode such as `-x` reads as an option.
  files.name(options.operands.slice(options.has("r w x X s t reference") ? 0 : 1), options.has("R recursive"));
});

const mkdir = program({ valued: "m mode" }, ({ operands }, files) => {
  files.name(operands);
  files.makeFolders?.(operands);
});

const sort = program({ valued: "o k t S T output" }, (options, files) => files.name(options.values("o output")));

const gitRm = program({ valued: "pathspec-from-file" }, (options, files) => {
  if (options.has("n cached")) return;
  // git matches patterns itself, so quotes do not make them literal.
  const paths = options.operands.filter(({ text }) => !/^:|[*?]/.test(text));
  files.touch("delete", paths);
});

const gitCheckout: Program = (args, files) => {
  const separator = args.findIndex(({ text }) => text === "--");
  if (separator >= 0) files.name(args.slice(separator + 1));
};

const VALUED = "t S target-directory suffix";
const RSYNC_VALUED =
  "e f B T M rsh filter exclude include exclude-from include-from files-from rsync-path chmod chown port timeout " +
  "bwlimit max-size min-size max-delete backup-dir suffix temp-dir partial-dir link-dest copy-dest compare-dest " +
  "log-file out-format password-file block-size modify-window info debug";
const SPELLED_AS_FOLDER = /(?:^|\/)\.\.?$|\/$/;
const REMOTE = /^[^/]{2,}:/;

const baseName = (source: Arg): Arg => ({ ...source, text: posix.basename(source.text) });

/** Pairs each source with the path that it gets, and names every other path where it may land. */
function transfers(options: ParsedOptions, files: FileReporter, nameInFolder = baseName, folder?: Arg): [Arg, Arg][] {
  const sources = [...options.operands];
  const destination = folder ?? sources.pop();
  if (!destination) return [];
  const isFolder = folder !== undefined || sources.length > 1 || SPELLED_AS_FOLDER.test(destination.text);
  const suffix = options.values("S suffix").at(-1)?.text ?? "~";
  return sources.map((source) => {
    const inside = within(destination, nameInFolder(source));
    // An earlier `mkdir` may not have run, so the destination itself is named even then.
    const landings = isFolder && source.kind === "literal" ? [inside] : [destination, inside];
    files.name(landings);
    files.name([inside], true);
    if (options.has("b backup suffix")) files.name(landings.map((path) => ({ ...path, text: path.text + suffix })));
    return [source, isFolder || source.kind === "glob" || files.isFolder?.(destination) ? inside : destination];
  });
}

function coreutilsTransfers(options: ParsedOptions, files: FileReporter): [Arg, Arg][] {
  const keepsPath = (source: Arg) => ({ ...source, text: `./${source.text}` });
  const nameInFolder = options.has("T") ? () => literal(".") : options.has("parents") ? keepsPath : baseName;
  return transfers(options, files, nameInFolder, options.values("t target-directory").at(-1));
}

function moveAll(options: ParsedOptions, files: FileReporter): void {
  for (const [source, target] of coreutilsTransfers(options, files)) files.move(source, target);
}

const mv = program({ valued: VALUED }, moveAll);

const gitMv = program({}, (options, files) => {
  if (!options.has("n")) moveAll(options, files);
});

const cp = program({ valued: VALUED }, (options, files) => {
  for (const [, target] of coreutilsTransfers(options, files)) files.touch("write", [target]);
});

const rsync = program({ valued: RSYNC_VALUED }, (options, files) => {
  if (options.has("n list-only")) return;
  if (options.has("remove-source-files")) files.name(options.operands.slice(0, -1), true);
  if (REMOTE.test(options.operands.at(-1)?.text ?? "")) return;
  // `src/` stands for the contents of `src`.
  const nameInFolder = (source: Arg) =>
    source.text.endsWith("/") ? literal(".") : baseName({ ...source, text: source.text.replace(REMOTE, "") });
  for (const [, target] of transfers(options, files, nameInFolder)) files.touch("write", [target]);
});

const ln = program({ valued: VALUED }, (options, files) => {
  if (options.operands.length === 1) files.name(options.operands.map(baseName));
  coreutilsTransfers(options, files);
});

const install = program({ valued: `${VALUED} m o g mode owner group` }, (options, files) => {
  if (options.has("d directory")) files.name(options.operands);
  else coreutilsTransfers(options, files);
});

/** The known programs by base name. Each of git's commands is listed as `git <command>`. */
export const programs = new Map<string, Program>(
  Object.entries({
    cat: shows(),
    head: shows("n c lines bytes"),
    tail,
    nl: shows(
      "b d f h i l n s v w body-numbering section-delimiter footer-numbering header-numbering line-increment " +
        "join-blank-lines number-format number-separator starting-line-number number-width",
    ),
    sed,
    gsed: sed,
    tee: marks("write"),
    touch: marks("write", "d r t A date reference time"),
    cp,
    rsync,
    curl,
    wget,
    patch,
    mv,
    rm: marks("delete"),
    unlink: marks("delete"),
    trash: marks("delete"),
    "trash-put": marks("delete", "trash-dir"),
    "git mv": gitMv,
    "git rm": gitRm,
    "git checkout": gitCheckout,
    "git restore": names("s source"),
    mkdir,
    rmdir: names(),
    truncate: names("s r size reference"),
    shred: names("n s iterations size"),
    chmod,
    ln,
    install,
    dd,
    perl,
    sort,
  }),
);
