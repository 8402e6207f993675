// These functions turn times, sizes and lists of facts into the short texts that rows, pickers and hovers show.

// Times are formatted by hand, because the first use of `Intl` takes longer than making all the rows.

const twoDigits = (n: number) => String(n).padStart(2, "0");
const hourOf = (date: Date) => `${twoDigits(date.getHours())}:${twoDigits(date.getMinutes())}`;
const dayOf = (date: Date) => `${date.toDateString().slice(4, 7)} ${date.getDate()}`;

/** Gives "14:05" for a time today, and "Mar 9" for any other. */
export function shortTime(time: number): string {
  const date = new Date(time);
  if (Number.isNaN(date.getTime())) return "";
  return date.toDateString() === new Date().toDateString() ? hourOf(date) : dayOf(date);
}

/** Gives a time such as "Mar 9, 2026, 14:05". */
export function fullTime(time: number): string {
  const date = new Date(time);
  return Number.isNaN(date.getTime()) ? "" : `${dayOf(date)}, ${date.getFullYear()}, ${hourOf(date)}`;
}

/** Joins the parts, leaving out those that are empty or false. */
export const joined = (separator: string, ...parts: (string | false | undefined)[]) =>
  parts.filter(Boolean).join(separator);

/** Gives a size such as "12 KB" or "3.4 MB", in powers of ten. */
export function formatBytes(bytes: number): string {
  if (bytes < 999_500) return `${Math.ceil(bytes / 1e3)} KB`;
  return bytes < 999_950_000 ? `${(bytes / 1e6).toFixed(1)} MB` : `${(bytes / 1e9).toFixed(1)} GB`;
}

export const sentence = (clause: string) => `${clause.charAt(0).toUpperCase()}${clause.slice(1)}.`;
