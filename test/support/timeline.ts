// Shorthands for tests of recording and restoring.
import assert from "node:assert/strict";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { storeFolder } from "../../core/locations.ts";
import { startPi } from "./pi.ts";
import { createProject } from "./project.ts";

export const SAMPLE = { "a.txt": "a\n", "b.txt": "b\n", "src/c.txt": "c\n" };

/** A committed project with Pi running in it. `git: false` leaves it a plain folder; the rest is for `startPi`. */
export async function startInProject(t, files = SAMPLE, { git = true, ...options } = {}) {
  const project = createProject(t, files);
  if (git) project.commit();
  return { project, pi: await startPi(project, options) };
}

let serial = 0;

/** Runs a prompt, then /undo and /redo, comparing every byte. Returns what /undo said. */
export async function roundTrip(project, pi, ...turns) {
  const before = project.state();
  const { results } = await pi.prompt(`Change ${++serial}`, ...turns);
  assert.equal(results.find((result) => result.isError)?.text, undefined);
  const after = project.state();
  assert.notDeepEqual(after, before);
  const said = await says(pi, "/undo");
  assert.deepEqual(project.state(), before, said);
  await pi.command("/redo");
  assert.deepEqual(project.state(), after);
  return said;
}

export const says = async (pi, command) => (await pi.command(command)).notices.join("\n");

export const lastAnswer = async (pi) => (await pi.entries()).findLast((e) => e.message?.role === "assistant").id;

export const storeOf = (project) => storeFolder(project.agentDir, project.cwd);

/** Runs a statement on the project's store, and returns its rows. */
export function sql(project, text, ...values) {
  const db = new DatabaseSync(join(storeOf(project), "store.db"), { timeout: 20_000 });
  try {
    return db.prepare(text).all(...values);
  } finally {
    db.close();
  }
}

const LAST_CLEANUP = "key = 'last clean-up'";

/** Makes the next Pi that starts clean up. Returns a test of whether it has. */
export function makeCleanupDue(project) {
  sql(project, `UPDATE meta SET value = json_set(value, '$.time', 0) WHERE ${LAST_CLEANUP}`);
  return () => sql(project, `SELECT value ->> 'time' AS time FROM meta WHERE ${LAST_CLEANUP}`)[0].time > 0;
}
