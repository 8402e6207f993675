import { setTimeout as sleep } from "node:timers/promises";

/** Long enough for a loaded machine. A wait that succeeds never takes this long. */
export const PATIENCE_MS = 60_000;

/**
 * Polls until `probe` returns something truthy, and returns that. A probe may throw: the last error is reported.
 *   await until(() => project.read("a.txt") === "old\n");
 */
export async function until(probe, describe = () => probe.toString()) {
  const deadline = Date.now() + PATIENCE_MS;
  let cause: unknown;
  while (Date.now() < deadline) {
    try {
      const value = await probe();
      if (value) return value;
    } catch (error) {
      cause = error;
    }
    await sleep(25);
  }
  throw new Error(`Gave up waiting for ${await describe()}${cause ? `\n${cause}` : ""}`);
}

/**
 * Repeats assertions until they pass.
 *   await eventually(async () => assert.deepEqual(await editor.rows("Timeline"), ["a", "b"]));
 */
export const eventually = (check) =>
  until(
    async () => {
      await check();
      return true;
    },
    () => "an assertion to pass",
  );

/** Whether a text contains a string or matches a regular expression. */
export const shows = (text, wanted) => (typeof wanted === "string" ? text.includes(wanted) : wanted.test(text));
