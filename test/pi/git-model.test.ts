// Random git commands, undos, redos and moves in the tree. The model is what git and the files were at each place.
// SEEDS=1-50 tries more.
import assert from "node:assert/strict";
import { test } from "node:test";
import { isDeepStrictEqual } from "node:util";
import { createBranchedProject, gitState } from "../support/git-state.ts";
import { startPi } from "../support/pi.ts";
import { hiddenBash } from "../support/script.ts";
import { lastAnswer } from "../support/timeline.ts";
import { seeded } from "../unit/line-edits.ts";

const [FIRST, LAST] = (process.env.SEEDS ?? "1-2").split("-").map(Number);

/** `$n` is a number that no other command has. Any of them may fail. */
const COMMANDS = [
  "echo $n > a.txt",
  "echo $n > new$n; git add -A",
  "echo $n > a.txt; git add -A; git commit -m $n",
  "echo $n >> b.txt; git commit -a --amend -m $n",
  "git mv b.txt src/",
  "git reset",
  "git reset --soft HEAD~",
  "git reset --hard HEAD~",
  "git checkout -b topic/$n",
  "git checkout other",
  "git checkout main",
  "git checkout --detach",
  "git branch -D other",
  "echo $n > a.txt; git stash -u",
  "git stash pop",
  "git merge other",
  "git rebase other",
  "git cherry-pick other~ other",
  "git revert HEAD",
  "git add -A; git rebase --continue || git cherry-pick --continue || git commit",
  "git merge --abort || git rebase --abort || git cherry-pick --abort",
];

for (let seed = FIRST; seed <= LAST; seed++) {
  test(`a random session with git returns to each earlier state, seed ${seed}`, async (t) => {
    const below = seeded(seed * 2654435761);
    const oneOf = (list) => list[below(list.length)];
    const project = createBranchedProject(t);
    const pi = await startPi(project, { env: { GIT_EDITOR: "true" } });
    const look = () => [project.state(), gitState(project)];
    /** The states that undo leads back through, ending with the present one, and those that redo leads to. */
    let place = { states: [look()], redo: [] };
    const [places, log] = [[], []];

    async function prompt(n) {
      const commands = Array.from({ length: 1 + below(2) }, (_, call) => `n=${n}.${call}; ${oneOf(COMMANDS)}`);
      log.push(...commands);
      await pi.prompt(`Prompt ${n}`, ...commands.map(hiddenBash));
      if (!isDeepStrictEqual(look(), place.states.at(-1))) place = { states: [...place.states, look()], redo: [] };
      places.push({ place, entry: await lastAnswer(pi) });
    }
    async function undo() {
      const count = 1 + below(3);
      log.push(...(await pi.command(`/undo ${count}`)).notices);
      const kept = Math.max(1, place.states.length - count);
      place = { states: place.states.slice(0, kept), redo: [...place.states.slice(kept), ...place.redo] };
    }
    async function redo() {
      const count = 1 + below(3);
      log.push(...(await pi.command(`/redo ${count}`)).notices);
      place = { states: [...place.states, ...place.redo.slice(0, count)], redo: place.redo.slice(count) };
    }
    async function move() {
      const target = oneOf(places);
      log.push(...(await pi.navigate(target.entry)).notices);
      place = target.place;
    }
    const collectGarbage = () => project.git("gc", "-q", "--prune=now");

    await prompt(0);
    for (let n = 1; n <= 40; n++) {
      await oneOf([prompt, prompt, prompt, prompt, undo, undo, redo, move, collectGarbage])(n);
      assert.deepEqual(look(), place.states.at(-1), log.join("\n"));
    }
  });
}
