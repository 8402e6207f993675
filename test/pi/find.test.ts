// Searching all sessions, and taking a file from history, against the store and the sessions of a real Pi.
import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { test } from "node:test";
import { attemptsOf, compareEnds } from "../../core/history/attempts.ts";
import { History } from "../../core/history/history.ts";
import { PromptIndex } from "../../core/history/search.ts";
import { outlineOf } from "../../core/session/entries.ts";
import { clearSession } from "../../core/store/removal.ts";
import { Store } from "../../core/store/store.ts";
import { bash, write } from "../support/script.ts";
import { lastAnswer, says, sql, startInProject, storeOf } from "../support/timeline.ts";
import { until } from "../support/wait.ts";
import { openWindow } from "../support/window.ts";

function readStore(project) {
  const store = Store.read(storeOf(project));
  project.defer(() => store.close());
  return store;
}

test("a search finds whole prompts and paths in all sessions, and forgets a session that is cleared or deleted", async (t) => {
  const { project, pi } = await startInProject(t);
  await pi.prompt(`Tidy up\n${"and so on ".repeat(600)}with a Throttle at the end`, write("src/limiter.txt", "1"));
  const first = await pi.state();
  await pi.request("new_session");
  await pi.prompt("Second session", write("b.txt", "2"));
  const second = await pi.state();
  const index = new PromptIndex(readStore(project));
  const found = async (query) => {
    await index.refresh();
    return index.search(query).results.map(({ prompt }) => `${prompt.session.label} ${prompt.number}`);
  };
  assert.deepEqual(await found(""), ["Second session 1", "Tidy up 1"]);
  assert.deepEqual(await found("throttle LIMITER"), ["Tidy up 1"]);
  const [{ excerpt, paths }] = index.search("throttle LIMITER").results;
  assert.match(excerpt, /^….* with a Throttle at the end$/);
  assert.deepEqual(paths, ["src/limiter.txt"]);
  assert.deepEqual(await found("throttle b.txt"), []);
  await pi.prompt("Throttle again");
  assert.deepEqual(await found("throttle"), ["Second session 2", "Tidy up 1"]);

  const summarised = () => sql(project, "SELECT key FROM summaries ORDER BY key").map(({ key }) => key);
  await pi.request("new_session");
  await until(() => summarised().length === 2);
  await pi.stop();
  await clearSession(storeOf(project), first.sessionId);
  assert.deepEqual(summarised(), [second.sessionId]);
  assert.deepEqual(await found("throttle"), ["Second session 2"]);
  rmSync(second.sessionFile);
  assert.deepEqual(await found(""), []);
  await pi.start();
  await until(() => summarised().length === 0);
});

test("a file is taken from another attempt, or from another session, as a step that can be undone", async (t) => {
  const { project, pi } = await startInProject(t);
  const peer = await (await openWindow(project)).connected();
  await pi.prompt("Shared", write("a.txt", "shared"));
  const fork = await lastAnswer(pi);
  await pi.prompt("First try", write("a.txt", "first"), bash("mv b.txt moved.txt"));
  await pi.prompt("First, more", write("only-first.txt", "1"));
  await pi.navigate(fork);
  await pi.prompt("Second try", write("a.txt", "second"), write("only-second.txt", "2"));

  const store = readStore(project);
  const history = new History(() => store, store.id);
  history.update((await pi.entries()).map(outlineOf), await pi.leaf());
  const [attempt, ...more] = attemptsOf(history);
  assert.deepEqual(more, []);
  assert.equal(attempt.after, history.prompts[0].key);
  assert.deepEqual(
    attempt.prompts.map(({ title }) => title),
    ['prompt 2 "First try"', 'prompt 3 "First, more"'],
  );
  assert.deepEqual(
    compareEnds(store, history, attempt).files.map(({ kind, path }) => `${kind} ${path}`),
    ["modified a.txt", "renamed moved.txt", "added only-first.txt", "deleted only-second.txt"],
  );

  const take = (peer, path, from) => peer.request("restore", { action: { op: "take", path, from } });
  project.write({ "a.txt": "mine" });
  const before = project.state();
  const taken = await take(peer, "a.txt", { attempt: attempt.leaf });
  assert.equal(taken.message, 'Restored a.txt from the attempt that ends with prompt 3 "First, more".');
  assert.deepEqual(taken.overwritten, ["a.txt"]);
  assert.equal((await take(peer, "a.txt", { attempt: attempt.leaf })).kind, "nothing");
  for (const path of ["moved.txt", "only-second.txt"])
    assert.deepEqual((await take(peer, path, { attempt: attempt.leaf })).overwritten, []);
  const { "b.txt": moved, "only-second.txt": _, ...rest } = before;
  assert.deepEqual(project.state(), { ...rest, "a.txt": "file 644 first", "moved.txt": moved });
  assert.match(await says(pi, "/diff a.txt"), /^\+first/m);
  assert.match(await says(pi, "/undo 3"), /^Undid 3 steps, back to before the restore of a\.txt/);
  assert.deepEqual(project.state(), before);

  const left = await pi.leaf();
  assert.equal((await peer.request("switchAttempt", { leaf: attempt.leaf })).kind, "done");
  assert.deepEqual(project.state(), before);
  await until(() => /out of sync/.test(pi.widget));
  assert.equal((await peer.request("switchAttempt", { leaf: left })).kind, "done");
  await until(() => !/out of sync/.test(pi.widget));
  assert.match((await pi.entries()).at(-1).content, /Undid 3 steps/);

  await pi.request("new_session");
  const next = await (await openWindow(project)).connected();
  const version = { key: attempt.prompts[0].key, name: "prompt 2" };
  await take(next, "src/c.txt", { ...version, path: "a.txt" });
  await take(next, "a.txt", { ...version, side: "before" });
  assert.deepEqual([project.read("src/c.txt"), project.read("a.txt")], ["first", "shared"]);
  assert.match((await take(next, "only-second.txt", version)).message, /that version is no longer in the store/);
  await pi.command("/undo 2");
  assert.deepEqual(project.state(), before);
});
