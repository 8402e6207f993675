const formats = new Map<string, Intl.DateTimeFormat>();

/** A format is slow to make, so each is made once. */
function format(time: number, options: Intl.DateTimeFormatOptions): string {
  const key = JSON.stringify(options);
  const known = formats.get(key) ?? new Intl.DateTimeFormat(undefined, options);
  formats.set(key, known);
  return Number.isNaN(new Date(time).getTime()) ? "" : known.format(time);
}

/** The hour if it was today, else the day. */
export function shortTime(time: number): string {
  const isToday = new Date(time).toDateString() === new Date().toDateString();
  return format(time, isToday ? { timeStyle: "short", hourCycle: "h23" } : { month: "short", day: "numeric" });
}

export const fullTime = (time: number) => format(time, { dateStyle: "medium", timeStyle: "short" });
