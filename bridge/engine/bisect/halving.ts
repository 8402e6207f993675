// Decides where a bisect runs its command next, and when it is over. Points are numbered from 0, the start, and the
// last one is the files as they are now.

export type Verdict = "passes" | "fails" | "skipped";

/** Reads an exit code as `git bisect run` does. A command that a signal ended has none. */
export function verdictOf(code: number | null): Verdict | "abort" {
  if (code === null || code < 0 || code >= 128) return "abort";
  if (code === 125) return "skipped";
  return code === 0 ? "passes" : "fails";
}

export type Decision =
  /** `runsLeft` counts this run, and holds unless a point is skipped. */
  | { kind: "run"; point: number; runsLeft: number }
  /** One of the two first checks came out wrong. */
  | { kind: "no range"; end: "now" | "start"; verdict: Verdict }
  /** The command first fails at one of these points. There are several only if some were skipped. */
  | { kind: "found"; first: number; last: number };

const runsToHalve = (candidates: number) => Math.ceil(Math.log2(Math.max(candidates, 1)));

/**
 * `verdicts` has a place for each of at least two points. `revertOf` gives a later point that took back some of a
 * point's change. If the command passes there, that failure was mended, and today's began later.
 */
export function decide(
  verdicts: readonly (Verdict | undefined)[],
  revertOf: (point: number) => number | undefined = () => undefined,
): Decision {
  const now = verdicts.length - 1;
  const [atStart, atPresent] = [verdicts[0], verdicts[now]];
  if (!atPresent) return { kind: "run", point: now, runsLeft: 2 + runsToHalve(now) };
  if (atPresent !== "fails") return { kind: "no range", end: "now", verdict: atPresent };
  if (!atStart) return { kind: "run", point: 0, runsLeft: 1 + runsToHalve(now) };
  if (atStart !== "passes") return { kind: "no range", end: "start", verdict: atStart };
  const good = verdicts.lastIndexOf("passes");
  const bad = verdicts.indexOf("fails", good);
  const candidates = Array.from({ length: bad - good }, (_, at) => good + 1 + at);
  const fromMiddle = (point: number) => Math.abs(point - (good + bad) / 2);
  const [point] = [
    ...candidates.toSorted((a, b) => fromMiddle(a) - fromMiddle(b)),
    ...(candidates.every((one) => verdicts[one]) ? candidates.flatMap((one) => revertOf(one) ?? []) : []),
  ].filter((one) => !verdicts[one]);
  if (point === undefined) return { kind: "found", first: good + 1, last: bad };
  return { kind: "run", point, runsLeft: Math.max(runsToHalve(candidates.length), 1) };
}
