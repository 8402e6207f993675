// Not `Intl`, whose first use takes longer than making all the rows.

const twoDigits = (n: number) => String(n).padStart(2, "0");
const hourOf = (date: Date) => `${twoDigits(date.getHours())}:${twoDigits(date.getMinutes())}`;
const dayOf = (date: Date) => `${date.toDateString().slice(4, 7)} ${date.getDate()}`;

/** "14:05" if it was today, else "Mar 9". */
export function shortTime(time: number): string {
  const date = new Date(time);
  if (Number.isNaN(date.getTime())) return "";
  return date.toDateString() === new Date().toDateString() ? hourOf(date) : dayOf(date);
}

/** "Mar 9, 2026, 14:05". */
export function fullTime(time: number): string {
  const date = new Date(time);
  return Number.isNaN(date.getTime()) ? "" : `${dayOf(date)}, ${date.getFullYear()}, ${hourOf(date)}`;
}

/** Leaves out the parts that do not apply. */
export const joined = (separator: string, ...parts: (string | false | undefined)[]) =>
  parts.filter(Boolean).join(separator);
