// A workspace and a store in which a test plays Pi, the user and the restores, to see what is then pending. It writes
// the records that capture and a restore would, so that a scene takes milliseconds.
import assert from "node:assert/strict";
import { join } from "node:path";
import { intendReject } from "../../bridge/engine/restore/reject.ts";
import { invert } from "../../core/changes.ts";
import { contentOf, modeOf } from "../../core/file-state.ts";
import { readState, statOf } from "../../core/read-state.ts";
import { keep } from "../../core/review/keeps.ts";
import { hunksAtLines, pick, pickLines } from "../../core/review/pending.ts";
import { Review } from "../../core/review/review.ts";
import { finish, sleepSync } from "../../core/scheduling.ts";
import { Store } from "../../core/store/store.ts";
import { createProject } from "./project.ts";

/** "a b c" as three lines. An underscore stands for a space. */
export const text = (words) => (words ? `${words.replaceAll(" ", "\n").replaceAll("_", " ")}\n` : "");
const wordsOf = (lines) => lines.map((line) => line.replaceAll(" ", "_"));

/** Each item of a file, with the numbers of its prompts: "f: -b +B (1,2)". */
export function describe({ path, kind, reviewed, current, whole, rename, mode, hunks }) {
  const lines = current.bytes?.toString().split(/\r?\n/);
  const shown = ({ removed, after }) => [
    ...wordsOf(removed).map((line) => `-${line}`),
    ...wordsOf(lines.slice(after.start, after.end)).map((line) => `+${line}`),
  ];
  return [
    [whole, kind],
    [rename, `from ${reviewed.path}`],
    [mode, "mode"],
    ...hunks.map((one) => [one, shown(one).join(" ")]),
  ]
    .filter(([item]) => item)
    .map(([{ prompts, isEdited, unsure }, what]) =>
      [`${path}: ${what}`, `(${prompts.map(({ title }) => title)})`, isEdited && "edited", unsure && "unsure"]
        .filter(Boolean)
        .join(" "),
    );
}

/** Wherever files are given, a string is for `text`, and anything else is as for `project.write`. */
export function createScene(t, files) {
  const project = createProject(t);
  const store = new Store(join(project.root, "store"), "temporary");
  project.defer(() => store.close());
  const review = new Review(store, project.cwd);
  const [undoable, redoable] = [[], []];
  let [prompts, restores] = [0, 0];
  const stateOf = (path) => readState(project.path(path), statOf(project.path(path)), store.contents);
  const head = () => (project.exists(".git") ? project.git("rev-parse", "HEAD") : "");
  const user = (entries) =>
    project.write(
      Object.fromEntries(
        Object.entries(entries).map(([path, one]) => [path, typeof one === "string" ? text(one) : one]),
      ),
    );

  function changing(paths, work) {
    const before = paths.map(stateOf);
    work();
    // Records are ordered by their times.
    sleepSync(1.1);
    return paths.map((path, at) => ({ path, before: before[at], after: stateOf(path) }));
  }

  function restore(op, wanted, more = {}) {
    const entryOf = (state) =>
      state === "absent" ? null : { content: store.contents.get(contentOf(state)), mode: modeOf(state) };
    const files = wanted.filter(({ path, after }) => stateOf(path) !== after);
    const changes = changing(
      files.map(({ path }) => path),
      () => project.write(Object.fromEntries(files.map(({ path, after }) => [path, entryOf(after)]))),
    );
    const key = `restore ${++restores}`;
    store.restores.put(key, "done", { status: "done", op, title: op, session: "own", changes, drift: [], ...more });
    return { key, changes };
  }

  function addStep(step) {
    undoable.push(step);
    redoable.length = 0;
  }

  /** `where` is a line from 1, which picks its hunk; the first and last line of a selection; or an item's name. */
  async function picks(path, where) {
    const all = await scene.files();
    const pickOf = (file) => {
      if (where === undefined) return pick(file);
      if (typeof where === "string") return pick(file, [file[where]]);
      if (Array.isArray(where)) return pickLines(file, { start: where[0] - 1, end: where[1] });
      return pick(file, hunksAtLines(file.hunks, { start: where - 1, end: where }));
    };
    return all.filter((file) => !path || file.path === path).map((file) => ({ file, picked: pickOf(file) }));
  }

  const scene = {
    project,
    store,
    review,
    user,
    undoable,
    redoable,
    /** A prompt with one call. `flags` go on its changes, and `record` on the prompt. */
    pi(entries, { flags, record, commits } = {}) {
      const key = String(++prompts);
      const startHead = head();
      const changes = changing(Object.keys(entries), () => user(entries)).map((change) => ({ ...change, ...flags }));
      if (commits) project.commit();
      const git = commits && [{ head: { before: ` ${startHead}`, after: ` ${head()}` }, imported: [] }];
      store.prompts.put(key, "own", { session: "own", title: key, finished: true, startHead, ...record });
      store.calls.put(`${key}#0`, key, { turn: "", call: "", changes, uncovered: [], snapshot: "", git });
      addStep({ key, changes });
    },
    undo(count = 1) {
      const steps = undoable.splice(-count);
      redoable.push(...steps.toReversed());
      const wanted = new Map(
        steps.toReversed().flatMap(({ changes }) => invert(changes).map((one) => [one.path, one])),
      );
      restore("undo", [...wanted.values()], { undone: steps.map(({ key }) => key) });
    },
    redo() {
      undoable.push(redoable.pop());
      restore("redo", undoable.at(-1).changes);
    },
    async keep(path, where) {
      const chosen = await picks(path, where);
      sleepSync(1.1);
      return keep(store, chosen);
    },
    async reject(path, where) {
      const action = { op: "reject", files: (await picks(path, where)).map(({ picked }) => picked) };
      const intent = intendReject(action, review, new Map());
      addStep(restore("revert", intent.wanted, { action, rejected: intent.rejected }));
      return intent;
    },
    async files() {
      await review.refresh("own");
      const paths = finish(review.pendingPaths());
      const files = review.files();
      assert.deepEqual(new Set(paths), new Set(files.map(({ path }) => path)));
      return files;
    },
    pending: async () => (await scene.files()).flatMap(describe),
  };
  user(files);
  return scene;
}
