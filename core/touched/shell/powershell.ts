// Finds the paths that PowerShell text plainly says it will change, so that they are saved first. It knows only the
// common cmdlets, and passes over whatever is computed. Such a call is always open-ended, so a miss loses nothing in
// the workspace's snapshots.
import type { Environment, NamedPath } from "../common/evidence.ts";
import { expandHome, isAbsolute, nameOf, parentOf, resolvePath } from "../common/paths.ts";

const TOKEN = new RegExp(
  [
    /<#[\s\S]*?#>|#.*|`\r?\n/, // A comment, or a line that goes on.
    /@'[\s\S]*?\n'@|@"[\s\S]*?\n"@/, // A here-string.
    /[\d*]?>(?:&\d|>)?|[;|&\n{}(),]/,
    /(?:'[^']*'|"(?:`[\s\S]|[^"`])*"|\$\{[^}]*\}|`.|[^\s;|&{}(),>'"`])+/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "g",
);
const IGNORED = /^(?:<?#|`\r?\n)/;
const REDIRECTION = /^[\d*]?>>?$/;
const ENDS_COMMAND = /^[;|&\n{}]$/;

type Effect = "delete" | "write" | "new" | "move" | "copy" | "rename" | "enter" | "leave";

const CMDLETS: Record<Effect, string> = {
  delete: "remove-item ri rm del erase rd rmdir",
  write: "set-content add-content ac clear-content clc out-file tee-object tee export-csv epcsv",
  new: "new-item ni mkdir md",
  move: "move-item mi mv move",
  copy: "copy-item cpi cp copy",
  rename: "rename-item rni ren",
  enter: "set-location sl cd chdir push-location pushd",
  leave: "pop-location popd",
};
const EFFECTS = new Map(
  Object.entries(CMDLETS).flatMap(([effect, names]) => names.split(" ").map((name) => [name, effect as Effect])),
);

/** A parameter may be cut short, and then stands for the first of these that it begins. The rest take a value. */
const PARAMETERS = {
  switch: "recurse force confirm verbose append noclobber nonewline passthru container notypeinformation asbytestream",
  dry: "whatif",
  path: "path filepath",
  literal: "literalpath lp pspath",
  target: "destination newname name",
  filter: "filter include exclude",
};
type Role = keyof typeof PARAMETERS | "other";

const roleOf = (name: string) =>
  (Object.entries(PARAMETERS).find(([, all]) => ` ${all}`.includes(` ${name}`))?.[0] ?? "other") as Role;

/** The text of a word, or undefined if it is computed. */
function textOf(word: string, env: Environment): string | undefined {
  const variable = (text: string, name = "USERPROFILE") =>
    Object.entries(env).find(([key]) => key.toLowerCase() === name.toLowerCase())?.[1] ?? text;
  const parts = (word.match(/'(?:[^']|'')*'|"[^"]*"|[^'"]+/g) ?? []).map((part) => {
    if (part.startsWith("'")) return part.slice(1, -1).replaceAll("''", "'");
    const text = part.replaceAll('"', "").replace(/\$(?:env:(\w+)|home\b)/gi, variable);
    return /[$`(]|^@/.test(text) ? undefined : text;
  });
  return parts.includes(undefined) ? undefined : parts.join("");
}

/** Each argument is a list, as in `a, b`. A positional one has no role. */
function argumentsOf(words: readonly string[]): { role: Role | undefined; words: string[] }[] {
  const found: ReturnType<typeof argumentsOf> = [];
  let wantsValue = false;
  for (const word of words) {
    const [, name, attached] = /^-([a-z]\w*)(?::(.*))?$/is.exec(word) ?? [];
    const role = name === undefined ? undefined : roleOf(name.toLowerCase());
    if (role) found.push({ role, words: attached ? [attached] : [] });
    else if (wantsValue && word !== ",") found.at(-1)?.words.push(word);
    else if (word !== ",") found.push({ role, words: [word] });
    wantsValue = role ? !attached && role !== "switch" && role !== "dry" : word === ",";
  }
  return found;
}

/** The words of each command, with the targets of its redirections. A part in brackets is a computed word, and commands of its own. */
function commandsIn(text: string): { words: string[]; redirected: string[] }[] {
  const commands: ReturnType<typeof commandsIn> = [];
  const outer: typeof commands = [];
  let command: (typeof commands)[number] = { words: [], redirected: [] };
  let list = command.words;
  for (const token of (text.match(TOKEN) ?? []).filter((one) => !IGNORED.test(one))) {
    if (token === "(") {
      list.push("(");
      outer.push(command);
      command = { words: [], redirected: [] };
    } else if (token === ")" || ENDS_COMMAND.test(token)) {
      commands.push(command);
      command = (token === ")" && outer.pop()) || { words: [], redirected: [] };
    } else if (!/^[\d*]?>/.test(token)) list.push(token);
    list = REDIRECTION.test(token) ? command.redirected : command.words;
  }
  return [...commands, command];
}

/** `start` is the resolved folder in which the text begins to run. */
export function namedByPowerShell(text: string, start: string, env: Environment): NamedPath[] {
  const named: NamedPath[] = [];
  let folder: string | undefined = start;
  const locate = (word: string, base = folder) => {
    const path = textOf(word, env)?.replaceAll("\\", "/");
    // A name with a colon is on another kind of drive, such as `Env:` or `HKCU:`.
    if (!path || /^(?![a-z]:\/).*:/i.test(path)) return [];
    const expanded = expandHome(path, env.USERPROFILE);
    return base === undefined && !isAbsolute(expanded) ? [] : [resolvePath(expanded, base ?? start)];
  };
  const name = (paths: readonly string[], deep = false) => {
    for (const path of paths) named.push({ path, deep, ...(/[*?]/.test(path) && { isGlob: true }) });
  };
  for (const { words, redirected } of commandsIn(text)) {
    name(redirected.flatMap((word) => locate(word)));
    const [cmdlet = "", ...rest] = words[1] === "=" ? words.slice(2) : words;
    const effect = EFFECTS.get(cmdlet.toLowerCase());
    const all = argumentsOf(rest);
    const given = (...roles: Role[]) => all.find(({ role }) => role && roles.includes(role))?.words;
    if (!effect || given("dry")) continue;
    const positional = all.filter(({ role }) => !role).map((one) => one.words);
    const byName = given("path", "literal");
    const paths = (byName ?? positional.shift() ?? []).flatMap((word) => locate(word));
    const targets = given("target") ?? (effect === "new" ? [] : positional[0]) ?? [];
    const inFolders = (bases: (string | undefined)[]) =>
      bases.flatMap((base) => (base === undefined ? [] : targets.flatMap((word) => locate(word, base))));
    if (effect === "enter" || effect === "leave") folder = paths[0];
    else if (effect === "new" && targets.length > 0) name(inFolders(byName || paths.length > 0 ? paths : [folder]));
    else if (effect === "new" || effect === "write") name(paths);
    // A filter picks only some of what the paths hold, and someone else may change the rest.
    else if (effect !== "copy" && !given("filter")) name(paths, true);
    if (effect === "rename") name(inFolders(paths.map(parentOf)), true);
    for (const target of effect === "move" || effect === "copy" ? targets.flatMap((word) => locate(word)) : []) {
      name([target]);
      name(
        paths.map((path) => resolvePath(nameOf(path), target)),
        true,
      );
    }
  }
  return named;
}
