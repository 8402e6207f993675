import assert from "node:assert/strict";
import { test } from "node:test";
import { statusOf } from "../../client/model/status.ts";
import { partsOf } from "../../client/viewer/transcript-parts.ts";
import { bash, failOnce, hiddenBash, say, think, write } from "../support/script.ts";
import { SAMPLE, says, startInProject } from "../support/timeline.ts";
import { eventually } from "../support/wait.ts";
import { startWindow } from "../support/window-model.ts";

const ENDLESS = "word ".repeat(50_000);

test("an answer that is aborted or retried half-way counts only the calls that ran", async (t) => {
  const options = { env: { MODEL_TOKENS_PER_SECOND: "500" }, settings: { retry: { baseDelayMs: 1 } } };
  const { project, pi } = await startInProject(t, SAMPLE, options);
  const { sessions } = await startWindow(project);
  const streams = (word) => pi.next(({ assistantMessageEvent: event }) => event?.delta?.includes(word));
  const showsRows = (...rows) =>
    eventually(() => {
      const rowOf = (prompt) => [statusOf(sessions.current, prompt), ...prompt.changes.map(({ path }) => path).sort()];
      assert.deepEqual(sessions.current.history.prompts.map(rowOf), rows);
    });

  // The calls that are sent whole never run, as their answer does not end. The user edits their file meanwhile.
  const neverRun = [write("b.txt", "never\n"), bash("rm src/c.txt")];
  let streaming = streams("wo");
  let done = pi.prompt("Aborted in a call", write("a.txt", "1\n"), [...neverRun, write("half.txt", ENDLESS)]);
  await streaming;
  project.write({ "b.txt": "mine\n" });
  await showsRows(["running", "a.txt"]);
  await pi.request("abort");
  await done;
  await showsRows(["changed", "a.txt"]);

  streaming = streams("wo");
  done = pi.prompt("Aborted in a thought", think(ENDLESS));
  await streaming;
  await pi.request("abort");
  await done;
  const beforeRetry = project.state();
  const failure = failOnce("overloaded", say("I will"), ...neverRun);
  await pi.prompt("Retried", write("a.txt", "2\n"), [failure, hiddenBash("echo new > new.txt")]);
  const rows = [["changed", "a.txt"], ["no change"], ["changed", "a.txt", "new.txt"]];
  await showsRows(...rows);

  const parts = partsOf(await pi.entries(), () => undefined);
  assert.deepEqual(
    parts.map((part) => (part.kind === "call" ? `${part.name} ${part.status}` : part.kind)).join(", "),
    "user, write done, write unanswered, bash unanswered, write unanswered, event, user, aside, event, " +
      "user, write done, answer, write unanswered, bash unanswered, error, bash done, answer",
  );
  assert.deepEqual((await pi.command("/files-touched")).dialogs[0].options.toSorted(), ["W a.txt", "W new.txt"]);

  const after = project.state();
  assert.deepEqual((await pi.command("/undo")).dialogs, []);
  assert.deepEqual(project.state(), beforeRetry);
  assert.match(await says(pi, "/undo"), /prompt 1 "Aborted in a call": 1 file \(a\.txt\)/);
  assert.deepEqual(Object.keys(SAMPLE).map(project.read), ["a\n", "mine\n", "c\n"]);
  await pi.restart();
  await pi.command("/redo 2");
  assert.deepEqual(project.state(), after);
  await showsRows(...rows);
});
