/** "1 file", "2,000 files". */
export const count = (n: number, noun: string) =>
  `${String(n).replace(/\B(?=(\d{3})+$)/g, ",")} ${noun}${n === 1 ? "" : "s"}`;

/** Text from a user or a disk, made safe for one line of a terminal or a dialog. */
export const printable = (text: string) =>
  text.toWellFormed().replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, "\ufffd");

export function clip(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}

export function firstLine(text: string, length = 200): string {
  const [line = ""] = text.trimStart().split(/\r?\n/, 1);
  return printable(clip(line.trimEnd().replaceAll("\t", " "), length));
}

export const sessionLabel = (name?: string, firstPrompt?: string) =>
  firstLine(name || firstPrompt || "", 80) || "New session";

/** How every view marks a change that may not be Pi's. */
export const changedWhile = (command: string) => `changed while \`${firstLine(command, 40)}\` ran`;

/** "a, b, c and 4 more". */
export function listNames(names: readonly string[], most = 5): string {
  const shown = names
    .slice(0, most)
    .map((name) => printable(name.length > 200 ? `…${name.slice(-199)}` : name))
    .join(", ");
  return names.length > most ? `${shown} and ${names.length - most} more` : shown;
}

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));
