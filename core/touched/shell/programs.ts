// What each known program does to the files that its arguments name.

import { posix } from "node:path";
import type { TouchKind } from "../common/evidence.ts";
import { expandHome } from "../common/paths.ts";
import {
  type Arg,
  among,
  isLiteral,
  literal,
  type OptionSyntax,
  type ParsedOptions,
  parseOptions,
  within,
} from "./arguments.ts";
import { isReadOnlySedScript, readOnlyPrograms } from "./read-only.ts";
import { type FileReporter, type Program, program } from "./reporter.ts";

const marks = (operation: TouchKind, syntax: OptionSyntax = {}) =>
  program(syntax, ({ operands }, files) => files.touch(operation, operands));

const names = (syntax: OptionSyntax) => program(syntax, ({ operands }, files) => files.name(operands));

function show(operands: Arg[], files: FileReporter): void {
  files.touch("read", operands);
  if (files.stdin && (operands.length === 0 || operands.some(({ text }) => text === "-"))) {
    files.touch("read", [files.stdin]);
  }
}

const shows = (flags: string, valued?: string) =>
  program({ flags, valued, accepts: "anything" }, ({ operands }, files) => show(operands, files));

const tail = program(
  { flags: "-0123456789fFqrvz quiet", valued: "n c b s lines bytes pid sleep-interval", accepts: "anything" },
  ({ operands }, files) =>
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

const SED: OptionSyntax = {
  flags: "-nErsuz quiet silent regexp-extended separate null-data in-place",
  valued: "e f l expression file line-length",
  attached: "i",
  accepts: "globs",
};

const sed: Program = (args, files) => {
  // macOS takes the word after `-i` as the suffix even if it is an option, so `sed -i -e p a` leaves a file `a-e`.
  const optionAsSuffix = args.find(
    ({ text }, at) => text.startsWith("-") && /^-[nEr]*i$/.test(args[at - 1]?.text ?? ""),
  );
  return program(SED, (options, files) => {
    const hasScriptOption = options.has("e f expression file");
    const isInPlace = options.has("i in-place");
    const paths = [...options.operands];
    let suffix = options.values("i in-place").at(-1);
    // macOS takes the suffix as a word of its own. After `-e`, only a usual suffix is taken not to be a file.
    const separateSuffix = hasScriptOption ? /^(?:\.bak|\.orig)?$/ : /^(?:\.[\w.-]+|~)?$/;
    if (isInPlace && !suffix && paths.length > (hasScriptOption ? 1 : 2) && separateSuffix.test(paths[0]?.text ?? "")) {
      suffix = paths.shift();
      if (suffix?.text) files.markOpenEnded();
    }
    const scripts = hasScriptOption ? options.values("e expression") : paths.splice(0, 1);
    const script = scripts.map(({ text }) => text).join("\n");
    if (options.has("f file") || !scripts.every(isLiteral) || !isReadOnlySedScript(script)) files.markOpenEnded();
    if (!isInPlace) return show(paths, files);
    files.touch("edit", paths);
    const copies = backups(paths, suffix ?? optionAsSuffix);
    files.name(copies);
    // A pattern cannot match backups that do not exist yet. The backup of a link is a link.
    if (!copies.every(isLiteral) || suffix?.text.includes("/")) files.markOpenEnded();
    if (suffix?.text) files.notePossibleLinks?.();
  })(args, files);
};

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

const dd: Program = (args, files) => {
  for (const arg of args) if (arg.text.startsWith("of=")) files.name([{ ...arg, text: expandHome(arg.text.slice(3)) }]);
  return false;
};

const chmod = program({ flags: "-RfvcrwxXst recursive verbose", accepts: "globs" }, (options, files) => {
  const paths = [...options.operands];
  // A mode such as `-x` reads as an option.
  const mode = options.has("r w x X s t reference") ? undefined : paths.shift();
  if (mode && !isLiteral(mode)) files.markOpenEnded();
  files.name(paths, options.has("R recursive"));
});

const mkdir = program({ flags: "-pv parents verbose", valued: "m mode" }, ({ operands }, files) => {
  files.name(operands);
  files.makeFolders?.(operands);
});

const sort = program(
  { flags: "-bcdfghiMnrRsuVz numeric-sort reverse unique", valued: "o k t S T output key", accepts: "globs" },
  (options, files) => {
    files.name(options.values("o output"));
    if (options.has("T")) files.markOpenEnded();
  },
);

const gitRm = program({ valued: "pathspec-from-file" }, (options, files) => {
  if (options.has("n cached")) return;
  // git matches patterns itself, so quotes do not make them literal.
  const paths = options.operands.filter(({ text }) => !/^:|[*?]/.test(text));
  files.touch("delete", paths);
});

const gitCheckout: Program = (args, files) => {
  const separator = args.findIndex(({ text }) => text === "--");
  if (separator >= 0) files.name(args.slice(separator + 1));
  return false;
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
    if (options.has("S suffix")) files.markOpenEnded();
    if (options.has("b backup suffix")) files.name(landings.map((path) => ({ ...path, text: path.text + suffix })));
    const isSeveral = source.kind === "glob" || source.kind === "computed list";
    return [source, isFolder || isSeveral || files.isFolder?.(destination) ? inside : destination];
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

/** Names the destination of a transfer that may be of a folder, unless the destination must be a folder already. */
function nameDestination(options: ParsedOptions, files: FileReporter): void {
  const sources = [...options.operands];
  const folder = options.values("t target-directory").at(-1);
  const destination = folder ?? sources.pop();
  if (!destination || !isLiteral(destination)) return;
  const mayBeNew = !folder && sources.length === 1 && !/(?:^|\/)\.\.?\/*$/.test(destination.text);
  if (mayBeNew) files.nameNewFolder?.(destination);
  // On macOS, `cp -r src/` copies the contents of `src` straight into the destination.
  else if (sources.some(({ text }) => text.endsWith("/"))) files.markOpenEnded();
}

const mv = program({ flags: "-finuvT force no-clobber verbose", valued: VALUED }, (options, files) => {
  moveAll(options, files);
  nameDestination(options, files);
  files.notePossibleLinks?.();
});

const gitMv = program({}, (options, files) => {
  if (!options.has("n")) moveAll(options, files);
});

const cp = program({ flags: "-afinprRuvT archive force recursive verbose", valued: VALUED }, (options, files) => {
  for (const [, target] of coreutilsTransfers(options, files)) files.touch("write", [target]);
  if (!options.has("a r R archive recursive")) return;
  nameDestination(options, files);
  files.notePossibleLinks?.();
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

const ln = program({ flags: "-fnrsvT force symbolic", valued: VALUED }, (options, files) => {
  if (options.operands.length === 1) files.name(options.operands.map(baseName));
  coreutilsTransfers(options, files);
  files.notePossibleLinks?.();
});

const install = program({ valued: `${VALUED} m o g mode owner group` }, (options, files) => {
  if (options.has("d directory")) files.name(options.operands);
  else coreutilsTransfers(options, files);
});

const PACKAGE_MANAGER: OptionSyntax = { valued: "C prefix dir cwd directory project working-dir filter workspace" };

/** A package manager, whose `commands` (`a:b` for two words) write the manifest and lock files where it runs. */
const packageManager =
  (commands: string, manifests: string): Program =>
  (args, files) => {
    const options = parseOptions(args, PACKAGE_MANAGER);
    // Without any argument, `yarn` and `bundle` install.
    const [first = args.length === 0 ? "install" : "", second] = options.operands.map(({ text }) => text);
    const writes = among(commands, first) || among(commands, `${first}:${second}`);
    if (writes && !options.has("g global dry-run help h version")) {
      const folder = options.values("C prefix dir cwd directory project working-dir").at(-1);
      files.name(manifests.split(" ").map((name) => within(folder, literal(name))));
    }
    return false;
  };

const NPM_COMMANDS = "install i ci add remove rm uninstall un update up upgrade dedupe prune audit:fix";
const pip = packageManager("install uninstall", "requirements.txt");

/** The known programs by base name. Each of git's commands is listed as `git <command>`. */
export const programs = new Map<string, Program>(
  Object.entries({
    ...readOnlyPrograms,
    cat: shows("-AbeEnstTuv number"),
    head: shows("-0123456789qvz quiet", "n c lines bytes"),
    tail,
    nl: shows(
      "p",
      "b d f h i l n s v w body-numbering section-delimiter footer-numbering header-numbering line-increment " +
        "join-blank-lines number-format number-separator starting-line-number number-width",
    ),
    sed,
    gsed: sed,
    tee: marks("write", { flags: "-ai append" }),
    touch: marks("write", { flags: "-acm no-create", valued: "d r t A date reference time" }),
    cp,
    rsync,
    curl,
    wget,
    patch,
    mv,
    rm: marks("delete", { flags: "-dfrRv force recursive verbose", accepts: "globs" }),
    unlink: marks("delete", { flags: "" }),
    trash: marks("delete"),
    "trash-put": marks("delete", { valued: "trash-dir" }),
    "git mv": gitMv,
    "git rm": gitRm,
    "git checkout": gitCheckout,
    "git restore": names({ valued: "s source" }),
    mkdir,
    rmdir: names({ flags: "v" }),
    truncate: names({ flags: "c", valued: "s r size reference" }),
    shred: names({ valued: "n s iterations size" }),
    chmod,
    ln,
    install,
    dd,
    perl,
    sort,
    npm: packageManager(NPM_COMMANDS, "package.json package-lock.json npm-shrinkwrap.json"),
    pnpm: packageManager(NPM_COMMANDS, "package.json pnpm-lock.yaml"),
    yarn: packageManager(NPM_COMMANDS, "package.json yarn.lock"),
    bun: packageManager(NPM_COMMANDS, "package.json bun.lock bun.lockb"),
    pip,
    pip3: pip,
    uv: packageManager("add remove sync lock", "pyproject.toml uv.lock"),
    poetry: packageManager("install add remove update lock sync", "pyproject.toml poetry.lock"),
    pipenv: packageManager("install uninstall update lock", "Pipfile Pipfile.lock"),
    cargo: packageManager("add remove rm update fetch generate-lockfile", "Cargo.toml Cargo.lock"),
    go: packageManager("get mod:tidy mod:download", "go.mod go.sum"),
    bundle: packageManager("install add remove update lock", "Gemfile Gemfile.lock"),
    composer: packageManager("install require remove update", "composer.json composer.lock"),
  }),
);
