// What each known program does to the files that its arguments name.
import { posix } from "node:path";
import type { Touch } from "../evidence.ts";
import { expandHome } from "../paths.ts";
import { type Syntax, within } from "./options.ts";
import { type Files, type Program, program } from "./program.ts";
import { cp, gitMv, install, ln, mv, rsync } from "./transfers.ts";
import type { Arg } from "./words.ts";

const marks = (operation: Touch, valued?: string) =>
  program({ valued }, ({ operands }, files) => files.touch(operation, operands));

const names = (valued?: string) => program({ valued }, ({ operands }, files) => files.name(operands));

function show(operands: Arg[], files: Files): void {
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

const PATCH: Syntax = {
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

const CURL: Syntax = {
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

const WGET: Syntax = {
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

/** By base name; git's commands are under `git <command>`. */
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
