import assert from "node:assert/strict";
import { test } from "node:test";
import { ChangedFiles } from "../../client/explorer/changed-files.ts";
import { folderRows, MOST_CHILDREN, shortFolders } from "../../client/shared/rows.ts";
import { timelineRows } from "../../client/timeline/rows.ts";
import { sizeOf } from "../../client/timeline/wording.ts";
import { History } from "../../core/history/history.ts";

const labels = (rows) => rows.map((row) => row.look.label);
const outline = (rows) => rows.map((row) => (row.children ? { [row.look.label]: outline(row.children()) } : row.id));
const treeOf = (paths) =>
  folderRows(
    paths.map((path) => ({ path })),
    ({ path }) => ({ id: path, look: { label: path } }),
    false,
  );

test("files are grouped by folder, and a folder that holds only a folder shares its row", () => {
  assert.deepEqual(outline(treeOf(["z", "src/b/c/2", "src/b/c/1", "src/a", "src2/a", "/etc/x/1", "/etc/xy/2"])), [
    { "/etc": [{ x: ["/etc/x/1"] }, { xy: ["/etc/xy/2"] }] },
    { src: [{ "b/c": ["src/b/c/1", "src/b/c/2"] }, "src/a"] },
    { src2: ["src2/a"] },
    "z",
  ]);
});

test("each of 10,000 files is reached once, and no row has many children", () => {
  const paths = Array.from({ length: 10_000 }, (_, n) => (n % 2 ? `flat/${n}` : `deep/${n % 700}/${n}`));
  const leaves = (rows) => {
    assert.ok(rows.length <= MOST_CHILDREN);
    assert.equal(new Set(rows.map((row) => row.id)).size, rows.length);
    return rows.flatMap((row) => (row.children ? leaves(row.children()) : row.id));
  };
  assert.deepEqual(leaves(treeOf(paths)).sort(), paths.toSorted());
});

/** A session that ran without the bridge, and has one now. */
function contextOf(prompts, timeOf = () => 0) {
  const history = new History(() => undefined, "store");
  const outlines = Array.from({ length: prompts }, (_, at) => {
    const [id, parent] = [`${at + 1}`, at ? `${at}` : null];
    return { kind: "user", id, parent, key: id, time: timeOf(at), sent: 0, text: `Text ${id}` };
  });
  history.update(outlines, `${prompts}`);
  return { session: { id: "session", history, drift: [], bridge: { running: [] }, wasInterrupted: () => false } };
}

test("a long session shows its latest prompts, and folds the others into blocks", () => {
  const rows = timelineRows(contextOf(1000), new Set());
  assert.equal(rows.length, 50 + 19);
  assert.deepEqual(labels([rows[0], rows[49], rows[50], rows.at(-1)]), [
    "1000  Text 1000",
    "951  Text 951",
    "Prompts 901–950",
    "Prompts 1–50",
  ]);
  assert.deepEqual(labels(rows.at(-1).children().slice(-2)), ["2  Text 2", "1  Text 1"]);
  assert.match(rows[0].look.spoken, /snapshot missing: it ran while the bridge was not recording/);
});

test("a session whose Pi has ended offers to resume it, unless Pi may be about to reconnect", () => {
  const { session, ...context } = contextOf(1);
  session.history.items[0].missing = { reason: "failed", detail: "" };
  const ended = { ...context, session: { ...session, bridge: undefined, file: "s.jsonl" } };
  assert.deepEqual(labels(timelineRows(ended, new Set())), ["Resume in Pi", "1  Text 1"]);
  assert.deepEqual(labels(timelineRows({ ...ended, mayReconnect: true }, new Set())), ["1  Text 1"]);
  ended.session.isOpenElsewhere = true;
  assert.deepEqual(labels(timelineRows(ended, new Set())), ["1  Text 1"]);
});

test("the newest prompt can be opened while Pi is busy, before it is known to run", () => {
  const { session, ...context } = contextOf(1);
  session.history.items[0].missing = undefined;
  const rowWhen = (busy) =>
    timelineRows(
      { ...context, summaries: new Map(), session: { ...session, bridge: { running: [], busy } } },
      new Set(),
    )[0];
  assert.deepEqual([rowWhen(true).children?.(), rowWhen(false).children], [[], undefined]);
});

test("a running prompt's own row stays as it is while its files grow, so that their buttons are not redrawn", () => {
  const { session } = contextOf(1);
  session.history.items[0].missing = undefined;
  session.bridge.running = ["1"];
  const lookWith = (added) => {
    const summary = { inputs: [], files: [{}], size: sizeOf([{}], () => ({ kind: "text", added, removed: 0 })) };
    return timelineRows({ session, summaries: { get: () => summary } }, new Set())[0].look;
  };
  assert.deepEqual(lookWith(2), lookWith(1));
});

test("a session of several days has a row above each day, and one of a single day has none", () => {
  const times = [new Date(2026, 2, 9, 9), new Date(2026, 2, 9, 23, 59), new Date(2026, 2, 10, 0, 1)].map(Number);
  const rowsOf = (prompts) =>
    timelineRows(
      contextOf(prompts, (at) => times[at]),
      new Set(),
    ).map(({ look }) => `${look.label}|${look.description}`);
  assert.deepEqual(rowsOf(3), [
    "|Tue, Mar 10, 2026",
    "3  Text 3|no record  00:01",
    "|Mon, Mar 9, 2026",
    "2  Text 2|no record  23:59",
    "1  Text 1|no record  09:00",
  ]);
  assert.deepEqual(rowsOf(2), ["2  Text 2|no record  Mar 9", "1  Text 1|no record  Mar 9"]);
});

test("a long folder keeps the names that tell it from its like", () => {
  const expected = {
    "packages/apps/admin/src/components/index.ts": "…/admin/…/components",
    "packages/apps/shop/src/components/index.ts": "…/shop/src/components",
    "packages/apps/shop/test/components/index.ts": "…/shop/test/components",
    "packages/apps/shop/src/components/cart.ts": "…/components",
    "src/lib/cart.js": "src/lib",
  };
  const paths = Object.keys(expected);
  assert.deepEqual(paths.map(shortFolders(paths)), Object.values(expected));
});

test("a prompt offers no way back past a step whose snapshots are gone", () => {
  const context = contextOf(2);
  const data = { v: 1, kind: "step", prompt: "2", store: "store" };
  const outlines = [
    { kind: "turn", id: "turn", parent: "2" },
    { kind: "ours", id: "step", parent: "turn", key: "step", time: 0, data },
  ];
  const menus = () => timelineRows(context, new Set()).at(-1).look.context;
  assert.equal(menus(), "prompt settled rewindable");
  context.session.history.update(outlines, "step");
  assert.equal(menus(), "prompt settled");
});

test("a block does not fold away under the user's selection", () => {
  assert.equal(timelineRows(contextOf(70), new Set()).length, 21);
  assert.equal(timelineRows(contextOf(70), new Set(["7"])).length, 70);
});

test("a row's size says what has not been counted", () => {
  const text = { kind: "text", added: 1200, removed: 3 };
  const size = (...counts) => sizeOf(counts, (counted) => counted).inFull;
  assert.equal(size(text, { kind: "binary" }), "2 files +1,200 −3");
  assert.equal(size(text, undefined), "2 files +1,200 −3 …");
  assert.equal(size(text, { kind: "too complex" }), "2 files +1,200 −3, 1 not counted");
});

test("the number of files is a badge, or words where a badge cannot hold it", () => {
  const size = (files) => sizeOf(Array(files).fill({}), () => ({ kind: "text", added: 1, removed: 0 }));
  assert.deepEqual([size(99).badge, size(99).brief], ["99", "+99"]);
  assert.deepEqual([size(100).badge, size(100).brief], [undefined, "100 files +100"]);
});

test("a file counts as changed while the steps in effect leave it so", () => {
  const step = (...changes) => ({ changes: changes.map(([path, before, after]) => ({ path, before, after })) });
  const [first, second] = [step(["a", "A1", "A2"], ["b", "B1", "B2"]), step(["a", "A2", "A1"])];
  const files = new ChangedFiles();
  files.update([first]);
  assert.deepEqual([...files.update([first, second])], ["a"]);
  assert.deepEqual([files.lastStep("a"), files.lastStep("b")], [undefined, first]);
  assert.deepEqual([...files.update([first])], ["a"]);
  assert.equal(files.lastStep("a"), first);
  files.update([]);
  assert.equal(files.lastStep("b"), undefined);
});
