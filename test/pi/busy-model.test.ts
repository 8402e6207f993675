// Random sessions beside a user who edits at any moment, ignored files and a server's log. SEEDS=1-50 tries more.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { answering, contents, duringLongCall, interleave, startProgram } from "../support/busy.ts";
import { startPi } from "../support/pi.ts";
import { createProject } from "../support/project.ts";
import { bash, hiddenBash, write } from "../support/script.ts";

const [FIRST, LAST] = (process.env.SEEDS ?? "1-2").split("-").map(Number);
const PATHS = ["a", "b", "d/c", ".env", "private/deep/e"];
const LOGGER = `n = 0; log = fs.openSync("output", "a"); setInterval(() => fs.writeSync(log, ++n + "\\n"), 20)`;

async function runSession(t, seed) {
  let state = seed * 2654435761;
  const below = (n) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * n);
  };
  const oneOf = (list) => list[below(list.length)];
  const originals = PATHS.map((path) => [path, `user's first ${path}`]);
  const project = createProject(t, { ...Object.fromEntries(originals), ".gitignore": ".env\nprivate/\n" });
  if (seed % 4 < 2) project.commit();
  const server = await startProgram(project, LOGGER);
  const pi = await startPi(project, { settings: { timeline: { watch: seed % 2 === 1 } } });
  /** Every text that the user wrote and did not replace. No two are the same. */
  const owed = new Set(originals.map(([, text]) => text));
  const story = [];
  let serial = 0;

  function handEdit() {
    const [path, text] = [oneOf(PATHS), `user ${++serial}`];
    owed.delete(contents(project, path)[0]);
    project.write({ [path]: text });
    owed.add(text);
    story.push(`${text} in ${path}`);
  }
  function randomCall() {
    const [path, text] = [oneOf(PATHS), `pi ${++serial}`];
    const command = oneOf([`mkdir -p $(dirname ${path}); printf '${text}' > ${path}`, `rm -f ${path}`]);
    const [name, call] = oneOf([
      [`write ${path}`, write(path, text)],
      [command, bash(command)],
      [`script ${command}`, hiddenBash(command)],
      ["script rm ignored", hiddenBash("rm -rf .env private")],
    ]);
    story.push(`(${name})`);
    return call;
  }
  const someCalls = () => Array.from({ length: below(3) }, randomCall);
  const whileThinking = () =>
    interleave(project, pi, (gate) => [...someCalls(), [gate.model, randomCall()], ...someCalls()], handEdit);
  const whileTesting = () => duringLongCall(project, pi, handEdit, ...someCalls());
  const restoring = (command) => async () => {
    const text = command();
    const { said, asked } = await answering(pi, text, oneOf([/./, /./, /^Leave|^(Undo|Sync)$/]));
    assert.doesNotMatch(said, /^Cannot/);
    story.push(`${text}: ${asked} ${said}`);
  };
  const undo = restoring(() => `/undo ${1 + below(3)}`);
  const redo = restoring(() => `/redo ${1 + below(2)}`);
  const crash = () => pi.restart({ crash: true });
  const common = [whileThinking, whileThinking, whileThinking, handEdit, undo, undo, redo];

  for (let n = 0; n < 30; n++) {
    await (n % 12 === 0 ? whileTesting : n === 20 ? crash : oneOf(common))();
    story.push(`-- ${contents(project, ...PATHS).join(" | ")}`);
  }

  const collect = () => contents(project, ...PATHS).map((text) => owed.delete(text));
  collect();
  while (/^Undid/.test((await answering(pi, "/undo")).said)) collect();
  // Each /recover adds sets of its own, so the older ones keep their place from the end.
  const countSets = async () => (await answering(pi, "/recover", null)).asked.match(/^\d+\. /gm)?.length ?? 1;
  for (let fromEnd = 0, sets = await countSets(); fromEnd < sets; fromEnd++) {
    await pi.command(`/recover ${(await countSets()) - fromEnd}`);
    collect();
  }
  assert.deepEqual([...owed], [], `${[...owed]} is lost:\n${story.join("\n")}`);

  await server.kill();
  const lines = project.read("output").trimEnd().split("\n");
  assert.equal(lines.at(-1), String(lines.length));
}

describe("no bytes of the user's are ever out of reach", { concurrency: 4 }, () => {
  for (let seed = FIRST; seed <= LAST; seed++) test(`seed ${seed}`, (t) => runSession(t, seed));
});
