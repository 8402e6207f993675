// Random sessions against a simple model. SEEDS=1-50 tries more.
import assert from "node:assert/strict";
import { test } from "node:test";
import { startPi } from "../support/pi.ts";
import { createProject } from "../support/project.ts";
import { hiddenBash, write } from "../support/script.ts";
import { lastAnswer, makeCleanupDue, says } from "../support/timeline.ts";
import { until } from "../support/wait.ts";

const [FIRST, LAST] = (process.env.SEEDS ?? "1-4").split("-").map(Number);
const PATHS = ["a", "b", "d/c", "d/e", "d/f/g"];

/** Files as path → text, and history as a tree of immutable nodes. A step is path → [before, after]. */
class Model {
  files = { a: "a", "d/c": "c" };
  node = { undo: [], redo: [] };
  places = [];
  /** Texts that the user wrote and that a restore overwrote. */
  overwritten = [];

  restore(steps, side) {
    const targets = {};
    for (const step of steps) for (const [path, sides] of Object.entries(step)) targets[path] = sides[side];
    this.put(targets);
  }

  put(targets) {
    for (const [path, text] of Object.entries(targets)) {
      const old = this.files[path];
      if (old !== text && old?.startsWith("user") && !this.isInHistory(path, old)) this.overwritten.push([path, old]);
      this.files[path] = text;
    }
  }

  /** A text that a restore itself put back is in a step, and returns with it. */
  isInHistory(path, text) {
    return this.places.some(({ node }) => node.undo.some((step) => step[path]?.includes(text)));
  }

  undo(count) {
    const steps = this.node.undo.slice(-count).reverse();
    this.restore(steps, 0);
    this.node = { undo: this.node.undo.slice(0, -count), redo: [...this.node.redo, ...steps] };
  }

  redo(count) {
    const steps = this.node.redo.slice(-count).reverse();
    this.restore(steps, 1);
    this.node = { undo: [...this.node.undo, ...steps], redo: this.node.redo.slice(0, -count) };
  }

  moveTo(node) {
    const shared = this.node.undo.filter((step, at) => node.undo[at] === step).length;
    const net = {};
    const add = (steps, from, to) => {
      const part = {};
      for (const step of steps)
        for (const [path, sides] of Object.entries(step))
          part[path] = [(part[path] ?? sides.slice(from))[0], sides[to]];
      for (const [path, sides] of Object.entries(part))
        if (sides[0] !== sides[1]) net[path] = [(net[path] ?? sides)[0], sides[1]];
    };
    add(this.node.undo.slice(shared).reverse(), 1, 0);
    add(node.undo.slice(shared), 0, 1);
    this.put(
      Object.fromEntries(Object.entries(net).flatMap(([path, [from, to]]) => (from === to ? [] : [[path, to]]))),
    );
    this.node = node;
  }
}

for (let seed = FIRST; seed <= LAST; seed++) {
  test(`a random session matches the model, seed ${seed}`, async (t) => {
    let state = seed * 2654435761;
    const below = (n) => {
      state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
      return Math.floor((state / 2 ** 32) * n);
    };
    const oneOf = (list) => list[below(list.length)];
    const model = new Model();
    const project = createProject(t, model.files);
    if (seed % 4 < 2) project.commit();
    const pi = await startPi(project, { settings: { timeline: { watch: seed % 2 === 1 } } });
    const onDisk = (path) => (project.exists(path) ? project.read(path) : undefined);

    async function prompt(n) {
      const before = { ...model.files };
      const turns = Array.from({ length: below(4) }, (_, call) => {
        const [path, text] = [oneOf(PATHS), below(4) ? `pi ${n}.${call}` : undefined];
        model.files[path] = text;
        if (text === undefined) return hiddenBash(`rm -f ${path}`);
        return below(2) ? write(path, text) : hiddenBash(`mkdir -p $(dirname ${path}); printf '${text}' > ${path}`);
      });
      await pi.prompt(`Prompt ${n}`, ...turns);
      const changed = PATHS.filter((path) => before[path] !== model.files[path]);
      const step = Object.fromEntries(changed.map((path) => [path, [before[path], model.files[path]]]));
      if (changed.length > 0) model.node = { undo: [...model.node.undo, step], redo: [] };
      model.places.push({ node: model.node, entry: await lastAnswer(pi) });
    }
    function handEdit(n) {
      const [path, text] = [oneOf(PATHS), below(4) ? `user ${n}` : undefined];
      if (text !== undefined || project.exists(path)) project.write({ [path]: text ?? null });
      model.files[path] = text;
    }
    const stepping = (op) => async () => {
      const count = 1 + below(3);
      await pi.command(`/${op} ${count}`);
      model[op](count);
    };
    async function move() {
      const { node, entry } = oneOf(model.places);
      await pi.navigate(entry);
      model.moveTo(node);
    }
    async function restart(n) {
      // Pi reopens a session at its last entry, so the branch needs one.
      await prompt(n);
      const isCleaned = below(2) ? makeCleanupDue(project) : () => true;
      await pi.restart({ crash: below(2) === 0 });
      await until(isCleaned);
    }

    project.write({ "d/f/keep": "" });
    await prompt(0);
    const common = [
      prompt,
      prompt,
      prompt,
      handEdit,
      handEdit,
      stepping("undo"),
      stepping("undo"),
      stepping("redo"),
      move,
    ];
    for (let n = 1; n <= 80; n++) {
      await (n % 25 === 0 ? restart : oneOf(common))(n);
      assert.deepEqual(
        PATHS.map(onDisk),
        PATHS.map((path) => model.files[path]),
        `after operation ${n}:\n${pi.notices.slice(-5).join("\n")}`,
      );
    }

    // Each /recover adds a set of its own, so the oldest keep their place from the end.
    const found = new Set();
    let options = [];
    pi.answer = (dialog) => {
      options = dialog.options ?? [];
    };
    await pi.command("/recover");
    for (let fromEnd = 0, sets = options.length; fromEnd < sets; fromEnd++) {
      await pi.command("/recover");
      assert.match(await says(pi, `/recover ${options.length - fromEnd}`), /^Recovered|already/);
      for (const path of PATHS) found.add(`${path} ${onDisk(path)}`);
    }
    assert.ok(model.overwritten.length > 0);
    for (const [path, text] of model.overwritten) assert.ok(found.has(`${path} ${text}`), `${text} in ${path} is lost`);
  });
}
