const VARIABLE = "PI_TIMELINE_LINEAGE";

/** The process ids of the Pi processes that this one descends from, and then its own. */
export function lineage(): number[] {
  const inherited = (process.env[VARIABLE] ?? "").split(",").filter(Boolean).map(Number);
  return inherited.at(-1) === process.pid ? inherited : [...inherited, process.pid];
}

/** Call it on Pi's thread, whose environment its tools inherit. */
export function passOnLineage(): void {
  process.env[VARIABLE] = lineage().join(",");
}
