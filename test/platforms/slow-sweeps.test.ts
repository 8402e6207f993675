// A tree so large that a sweep is felt, where the watcher's hints never come.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { answering, contents, interleave, undoUnasked, work, writeExtension } from "../support/busy.ts";
import { startPi } from "../support/pi.ts";
import { createProject, hintsOnly } from "../support/project.ts";
import { hiddenBash, write } from "../support/script.ts";

/** Longer than Pi's thread is ever held where no sweep is needed. */
const SLOW_MS = 700;
const ASKS_PERMISSION = `pi.on("tool_call", async (_event, ctx) => void (await ctx.ui.confirm("Run?", "")));`;

/** A sweep reads the files of a folder before those of its subfolders, so it comes to `src/` after the slow file. */
async function startSlowly(t, extension) {
  const project = createProject(t, { ".gitignore": ".env\n", slow: "", "src/a": "a", "src/b": "b", "src/.env": "e" });
  const env = hintsOnly("never", { SLOW_FILE: "slow", SLOW_MS: String(SLOW_MS) });
  const extensions = extension ? [writeExtension(project, extension)] : [];
  return { project, pi: await startPi(project, { env, extensions }) };
}

const EDITS = { "src/a": "mine", "src/.env": "mine too", "src/new": "also mine" };
const WIPE = hiddenBash("echo pi > src/a; rm -f src/.env src/new");

describe("with slow sweeps and no hints", { concurrency: 4 }, () => {
  test("what the user wrote while the model thought comes back, though the next call wiped it", async (t) => {
    const { project, pi } = await startSlowly(t);
    // The first call waits for the sweep with which the prompt begins.
    const turns = (gate) => [write("first", "pi"), [gate.model, WIPE]];
    await interleave(project, pi, turns, () => project.write({ ...EDITS, "src/b": null }));
    await undoUnasked(pi);
    assert.deepEqual(contents(project, ...Object.keys(EDITS), "src/b"), [...Object.values(EDITS), undefined]);
  });

  test("so does what the user wrote while the call waited for permission", async (t) => {
    const { project, pi } = await startSlowly(t, ASKS_PERMISSION);
    pi.answer = () => project.write(EDITS) ?? true;
    await work(pi, WIPE);
    await undoUnasked(pi);
    assert.deepEqual(contents(project, ...Object.keys(EDITS)), Object.values(EDITS));
  });

  test("what the user does during the sweep after a call is not taken for Pi's", async (t) => {
    const { project, pi } = await startSlowly(t);
    const edit = () => sleep(SLOW_MS / 4).then(() => project.write({ "src/a": "mine", "src/b": null }));
    await interleave(project, pi, (gate) => [hiddenBash("echo pi > made"), gate.model], edit);
    await answering(pi, "/undo", /^Leave/);
    assert.deepEqual(contents(project, "made", "src/a", "src/b"), [undefined, "mine", undefined]);
  });

  test("a version that the call deleted can be recovered, though the user's next one was seen first", async (t) => {
    const { project, pi } = await startSlowly(t);
    const edit = () => project.write({ "src/a": "mine" });
    await interleave(project, pi, (gate) => [hiddenBash("rm src/a; echo pi > made"), gate.model], edit);
    await answering(pi, "/undo", /^Leave/);
    assert.equal(project.read("src/a"), "mine");
    await pi.command("/recover src/a");
    assert.equal(project.read("src/a"), "a");
  });
});
