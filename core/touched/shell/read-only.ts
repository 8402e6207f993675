// The programs that change no file, each with the options that are known to keep it so. Add an option only after
// checking that it cannot write or run anything, in the GNU and in the BSD version of the program.
import { among, isLiteral, type ParsedOptions } from "./arguments.ts";
import { type Program, program } from "./reporter.ts";

const DIGITS = "-0123456789";

/** A program that has no way to write, so that its arguments may be computed. */
const neverWrites = (flags = "", valued?: string) => program({ flags, valued, accepts: "anything" });

/** A program that could write or run something if it had other options, or operands that `isAllowed` refuses. */
const readsWith = (flags: string, valued?: string, isAllowed?: (options: ParsedOptions) => boolean) =>
  program({ flags, valued, accepts: "globs" }, (options, files) => {
    if (isAllowed?.(options) === false) files.markOpenEnded();
  });

const takesAnyText: Program = () => true;
const hasNoOperands = ({ operands }: ParsedOptions) => operands.length === 0;
const listsOnly = (options: ParsedOptions) => hasNoOperands(options) || options.has("list");

/** A program whose arguments form an expression, in which each word that starts with `-` must be listed or a number. */
const evaluates =
  (operators: string, mayBeComputed = false): Program =>
  (args) =>
    args.every(
      ({ text, kind }) =>
        (mayBeComputed || kind === "literal" || kind === "glob") &&
        (!/^-\D/.test(text) || among(operators, text.slice(1))),
    );

/** The operators of `test` and `[[` that neither assign a variable nor evaluate its value as code. */
export const TEST_OPERATORS = "-abcdefghknoprstuwxzLS nt ot ef";

const test = evaluates(`${TEST_OPERATORS} eq ne lt le gt ge`, true);
const checksum = neverWrites("-bc check", "a");
const grep = neverWrites(
  `${DIGITS} -abcEFGhHiIlLnoPqrRsvwxzZ color colour count extended-regexp files-with-matches fixed-strings ` +
    "ignore-case invert-match line-buffered line-number no-filename only-matching quiet recursive word-regexp",
  "-ABCefm after-context before-context context exclude exclude-dir include max-count regexp",
);

/** In awk, `system`, a pipe, a `>` after `print`, and gawk's `@` directives can each write or run something. */
const AWK_EFFECT = /system|@|(?<!\|)\|(?!\|)/;

const awk = program({ flags: "", valued: "F v", ordered: true, accepts: "globs" }, ({ operands }, files) => {
  const [script] = operands;
  const text = script?.text ?? "";
  const mayRedirect = text.includes("print") && text.includes(">", text.indexOf("print"));
  if (!script || !isLiteral(script) || mayRedirect || AWK_EFFECT.test(text)) files.markOpenEnded();
});

/** A regular expression up to a delimiter. Versions of sed differ on a delimiter in brackets, so none may be there. */
const sedPattern = (delimiter: string) =>
  String.raw`(?:(?!${delimiter})(?:\\.|[^\\[\n]|\[(?:\^|(?!\^))(?:\]|(?!\]))(?:\[:\w+:\]|(?!${delimiter})[^[\]\n])*\]))*${delimiter}`;
const SED_ADDRESS = String.raw`(?:[+~]?\d+(?:~\d+)?|\$|/${sedPattern("/")}I?)`;
const SED_COMMAND = new RegExp(
  String.raw`[\s;]*(?:${SED_ADDRESS}(?:, *${SED_ADDRESS})? *)?(?:! *)?(?:[{}=dDgGhHlnNpPqQxz]|[aic](?:\\.|[^\\\n])+|` +
    String.raw`s([/|#,@!%~])${sedPattern("\\1")}(?:(?!\1)(?:\\.|[^\\\n]))*\1[\dgiImMp]*(?=[\s;}]|$))[\s;]*`,
  "gsy",
);

/** Whether a sed script consists only of commands that change its output, and so has no `w`, `W` or `e`. */
export const isReadOnlySedScript = (script: string): boolean => script.replace(SED_COMMAND, "") === "";

/** The commands of git that show commits or differences share these options. */
const gitHistory = readsWith(
  `${DIGITS} -abCEFgimMpqRsuUwWz abbrev abbrev-commit all branches cached check color color-words count date ` +
    "decorate diff-filter exit-code first-parent follow format full-history graph ignore-all-space " +
    "ignore-space-change left-right merge-base merges name-only name-status no-color no-decorate no-ext-diff " +
    "no-index no-merges no-patch no-renames numstat oneline patch pretty quiet raw relative remotes reverse " +
    "shortstat staged stat summary tags unified word-diff",
  "-GLnS after author before grep max-count since skip until",
);

export const readOnlyPrograms: Record<string, Program> = {
  ":": takesAnyText,
  echo: takesAnyText,
  true: takesAnyText,
  false: takesAnyText,
  exit: takesAnyText,
  // With `-v`, which must come first, or with `%n`, printf assigns a variable.
  printf: ([format]) => format !== undefined && isLiteral(format) && !/^-v|%[^a-z%]*[hjltz]*n/.test(format.text),
  set: readsWith(
    "-eux",
    "o",
    (options) => hasNoOperands(options) && options.values("o").every(({ text }) => text === "pipefail"),
  ),
  test,
  "[": test,
  awk,
  basename: neverWrites("a", "s"),
  cmp: neverWrites("-bls", "n"),
  column: neverWrites("-tx", "-cs"),
  comm: neverWrites("-123i"),
  cut: neverWrites("-ns complement", "-bcdf"),
  date: readsWith("-IRu iso-8601", "-dr date"),
  df: neverWrites("-hHiklmPT"),
  diff: neverWrites(`${DIGITS} -abBciNpqrsuwy brief color recursive unified`, "-CUWx exclude"),
  dirname: neverWrites(),
  du: neverWrites("-abchkLmsx apparent-size", "d exclude max-depth"),
  fd: readsWith("-aFgHiIlLpsu hidden no-ignore", "-deEt exclude extension max-depth type"),
  file: readsWith("-bhiL brief mime mime-type"),
  find: evaluates(
    "-aoEHLP and or not name iname path ipath wholename regex iregex regextype type xtype maxdepth mindepth depth " +
      "prune quit empty size perm user group links newer newermt mtime mmin ctime cmin atime amin readable writable " +
      "executable xdev true false print print0 printf ls",
  ),
  grep,
  egrep: grep,
  fgrep: grep,
  id: neverWrites("-gGnu"),
  jq: neverWrites("-aCcejMnrRsS arg argjson compact-output raw-output slurp sort-keys tab", "indent"),
  ls: neverWrites(
    "-1aAcCdFgGhiklLmnopQrRsStuUvxX all color full-time group-directories-first sort time-style",
    "I ignore",
  ),
  md5sum: checksum,
  sha1sum: checksum,
  sha256sum: checksum,
  shasum: checksum,
  od: neverWrites("-abcdovx", "-AjNt"),
  paste: neverWrites("s", "d"),
  printenv: neverWrites(),
  ps: neverWrites("-aAefluwx", "-op sort"),
  pwd: neverWrites("-LP"),
  readlink: neverWrites("-efmn"),
  realpath: neverWrites("-ems relative-to"),
  rev: neverWrites(),
  rg: readsWith(
    "-0acFHiIlLnNoPqsSuUvwx column count count-matches files files-with-matches files-without-match fixed-strings " +
      "follow heading hidden ignore-case invert-match json line-number multiline no-filename no-heading no-ignore " +
      "no-messages only-matching pcre2 smart-case stats vimgrep word-regexp",
    "-ABCefgmMrtT after-context before-context color context glob iglob max-columns max-count max-depth regexp " +
      "replace sort type type-not",
  ),
  seq: neverWrites("w", "-fs"),
  sleep: neverWrites(),
  stat: neverWrites("-fLtx", "c format printf"),
  tac: neverWrites(),
  tr: neverWrites("-cCdst"),
  tree: readsWith("-adfFhiCps dirsfirst gitignore noreport prune", "-ILP"),
  type: neverWrites("-apPt"),
  uname: neverWrites("-amnoprsv"),
  // A second operand is the file to write.
  uniq: readsWith("-cdiu count", "-fs", ({ operands }) => operands.length <= 1 && operands.every(isLiteral)),
  wc: neverWrites("-clLmw bytes chars lines words"),
  which: neverWrites("a"),
  whoami: neverWrites(),
  "git blame": readsWith("-CelMpsw date line-porcelain porcelain", "L"),
  "git branch": readsWith("-arv all list remotes show-current verbose", "format sort", listsOnly),
  "git cat-file": readsWith("-epst"),
  "git check-ignore": readsWith("-nqv"),
  "git describe": readsWith("abbrev all always long tags"),
  "git diff": gitHistory,
  "git grep": readsWith("-cEFhHiIlLnoPqvw cached line-number name-only untracked", "-ABCe"),
  "git log": gitHistory,
  "git ls-files": readsWith("-cdimostuz cached deleted error-unmatch exclude-standard ignored modified others stage"),
  "git ls-tree": readsWith("-dlrtz name-only"),
  "git merge-base": readsWith("all is-ancestor"),
  "git remote": readsWith("v", undefined, hasNoOperands),
  "git rev-list": gitHistory,
  "git rev-parse": readsWith("q abbrev-ref git-dir is-inside-work-tree quiet short show-prefix show-toplevel verify"),
  "git shortlog": readsWith("-ens all"),
  "git show": gitHistory,
  "git stash": (args, files) => /^(?:list|show)$/.test(args[0]?.text ?? "") && gitHistory(args, files),
  "git status": program({
    flags: "-bsvz branch ignored long porcelain short untracked-files",
    attached: "u",
    accepts: "globs",
  }),
  "git tag": readsWith("l list", "sort", (options) => listsOnly(options) || options.has("l")),
};
