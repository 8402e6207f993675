// These functions turn times, sizes and lists of facts into the short texts that rows, pickers and hovers show.
import type { Change } from "../../core/changes.ts";
import type { IndexedItem } from "../../core/history/search.ts";
import { changedWhile, firstLine } from "../../core/words.ts";

// Times are formatted by hand, because the first use of `Intl` takes longer than making all the rows.

const twoDigits = (n: number) => String(n).padStart(2, "0");
const dayOf = (date: Date) => `${date.toDateString().slice(4, 7)} ${date.getDate()}`;

/** Gives a time such as "14:05". */
export function hourOf(time: number): string {
  const date = new Date(time);
  return Number.isNaN(date.getTime()) ? "" : `${twoDigits(date.getHours())}:${twoDigits(date.getMinutes())}`;
}

/** Gives a day such as "Mon, Mar 9, 2026". */
export function fullDay(time: number): string {
  const date = new Date(time);
  return Number.isNaN(date.getTime())
    ? ""
    : `${date.toDateString().slice(0, 3)}, ${dayOf(date)}, ${date.getFullYear()}`;
}

/** Gives "14:05" for a time today, and "Mar 9" for any other. */
export function shortTime(time: number): string {
  const date = new Date(time);
  if (Number.isNaN(date.getTime())) return "";
  return date.toDateString() === new Date().toDateString() ? hourOf(time) : dayOf(date);
}

/** Gives a time such as "Mar 9, 2026, 14:05". */
export function fullTime(time: number): string {
  const date = new Date(time);
  return Number.isNaN(date.getTime()) ? "" : `${dayOf(date)}, ${date.getFullYear()}, ${hourOf(time)}`;
}

/** Gives a time to the second: "14:05:09" today, and "Mar 9, 14:05:09" on another day. */
export function exactTime(time: number): string {
  const date = new Date(time);
  const day = date.toDateString() === new Date().toDateString() ? "" : `${dayOf(date)}, `;
  return `${day}${hourOf(time)}:${twoDigits(date.getSeconds())}`;
}

/** Joins the parts, leaving out those that are empty or false. */
export const joined = (separator: string, ...parts: (string | false | undefined)[]) =>
  parts.filter(Boolean).join(separator);

/** Gives line counts such as "+10 −3". */
export const plusMinus = (added: number, removed: number) =>
  joined(" ", added > 0 && `+${added.toLocaleString("en")}`, removed > 0 && `−${removed.toLocaleString("en")}`);

/** Gives a size such as "12 KB" or "3.4 MB", in powers of ten. */
export function formatBytes(bytes: number): string {
  if (bytes < 999_500) return `${Math.ceil(bytes / 1e3)} KB`;
  return bytes < 999_950_000 ? `${(bytes / 1e6).toFixed(1)} MB` : `${(bytes / 1e9).toFixed(1)} GB`;
}

export const UNSURE_DETAIL = "Pi's command may have made this change, or you or another program may have.";

/** Gives a remark for each command that was running when some of the files changed. `name` says which files. */
export function unsureRemarks<T extends Change>(files: readonly T[], name: (files: T[]) => string): string[] {
  return [...Map.groupBy(files, (file) => file.unsure)].flatMap(([command, own]) =>
    command === undefined ? [] : [`${name(own)} ${changedWhile(command)}`],
  );
}

/** Says where a prompt is, unless it is on the branch of the session on show. */
export function whereFrom({ session, isOtherAttempt }: IndexedItem, shownSession: string): string | undefined {
  const name = session.id !== shownSession && `session "${firstLine(session.label, 40)}"`;
  return joined(" in ", isOtherAttempt && "other attempt", name) || undefined;
}

export const capitalised = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

export const sentence = (clause: string) => `${capitalised(clause)}.`;
