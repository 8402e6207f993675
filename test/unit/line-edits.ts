/** Whole numbers below `n`, the same for the same seed. */
export function seeded(seed) {
  let state = seed;
  return (n) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * n);
  };
}

/** A copy with a few runs of lines replaced, added or removed. */
export function editLines(lines, random, newLine, edits = 1 + random(3)) {
  const copy = [...lines];
  for (let left = edits; left > 0; left--) {
    copy.splice(random(copy.length + 1), random(3), ...Array.from({ length: random(3) }, newLine));
  }
  return copy;
}

export const fileOf = (lines, end = "\n") => Buffer.from(lines.map((line) => line + end).join(""));
