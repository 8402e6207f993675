import assert from "node:assert/strict";
import { test } from "node:test";
import { intendReject } from "../../bridge/engine/restore/reject.ts";
import { keep, takeBackKeep, withWritableStore } from "../../core/review/keeps.ts";
import { patchOf } from "../../core/review/patch.ts";
import { pick } from "../../core/review/pending.ts";
import { Review } from "../../core/review/review.ts";
import { Store } from "../../core/store/store.ts";
import { createScene, describe, text } from "../support/review-scene.ts";
import { editLines, seeded } from "./line-edits.ts";

const BINARY = (n) => Buffer.of(0, n);
const pi = (f, options) => (scene) => scene.pi(typeof f === "string" ? { f } : f, options);
const user = (f) => (scene) => scene.user(typeof f === "string" ? { f } : f);
const [keeps, rejects, undo, redo] = ["keep", "reject", "undo", "redo"].map(
  (name) =>
    (...args) =>
    (scene) =>
      scene[name](...args),
);
const commit = (scene) => scene.project.commit();
const git = (line) => (scene) => scene.project.git(...line.split(" "));

/** The file f starts as "a b c d e". Each row is what happens, what is then pending, and what rejecting it all leaves. */
const SCENES = {
  "two prompts are one net change": [
    [pi("a X c d e"), pi("a Y c d Z")],
    ["f: -b +Y (1,2)", "f: -e +Z (2)"],
    "a b c d e",
  ],
  "a change that Pi takes back is not pending": [[pi("a X c d e"), pi("a b c d e")], [], "a b c d e"],
  "an added and then deleted file is not pending": [[pi({ n: "new" }), pi({ n: null })], [], "a b c d e"],
  "an edit elsewhere is the user's": [[pi("a X c d e"), user("U a X c V e")], ["f: -b +X (1)"], "U a b c V e"],
  "so is one on the next lines": [[pi("a X c d e"), user("U X V d e")], ["f: -b +X (1)"], "U b V d e"],
  "so are lines put just around a hunk": [[pi("a X c d e"), user("a U X V c d e")], ["f: -b +X (1)"], "a U b V c d e"],
  "so is a line put where Pi removed one": [[pi("a c d e"), user("a U c d e")], ["f: -b (1)"], "a b U c d e"],
  "Pi's change to the user's line goes back to it": [
    [pi("a X c d e"), user("a X c U e"), pi("a X c Y e")],
    ["f: -b +X (1)", "f: -U +Y (2)"],
    "a b c U e",
  ],
  "a change of line ends is the user's": [
    [pi("a X c d e"), user({ f: Buffer.from("a\r\nX\r\nc\r\n") })],
    ["f: -b +X (1)"],
    { f: Buffer.from("a\r\nb\r\nc\r\n") },
  ],
  "an edited line stays pending": [
    [pi("a log(1) c d e"), user("a log(1,2) c d e")],
    ["f: -b +log(1,2) (1) edited"],
    "a b c d e",
  ],
  "so does a hunk with one line replaced": [
    [pi("a X Y c d e"), user("a U Y c d e")],
    ["f: -b +U +Y (1) edited"],
    "a b c d e",
  ],
  "so does a hunk with a line put into it": [
    [pi("a X Y c d e"), user("a X U Y c d e")],
    ["f: -b +X +U +Y (1) edited"],
    "a b c d e",
  ],
  "so does a removal whose replacement was deleted": [[pi("a X c d e"), user("a c d e")], ["f: -b (1)"], "a b c d e"],
  "an edit across a hunk's edge is split": [
    [pi("a log(1) c d e"), user("a log(1); V d e")],
    ["f: -b +log(1); (1) edited"],
    "a b V d e",
  ],
  "a hunk with nothing of Pi's left is the user's": [
    [pi("a X c d Z"), user("a U c d Z")],
    ["f: -e +Z (1)"],
    "a U c d e",
  ],
  "another value in Pi's place is not Pi's": [[user("a n_=_1;"), pi("a n_=_2;"), user("a n_=_3;")], [], "a n_=_3;"],
  "a hunk that was put back by hand is gone": [[pi("a X c d"), user("a b c d")], ["f: -e (1)"], "a b c d e"],
  "a stash takes Pi's lines, and its pop returns them": [
    [commit, pi("a X c d e"), git("stash"), git("stash pop")],
    ["f: -b +X (1)"],
    "a b c d e",
  ],
  "so does a pop after other work on the file was committed": [
    [commit, pi("X b c d e"), git("stash"), pi("a b c d Y"), commit, git("stash pop")],
    ["f: -a +X (1)"],
    "a b c d Y",
  ],
  "a popped removal is pending beside later work": [
    [commit, pi("a b c d"), git("stash"), pi("Y b c d e"), git("add f"), git("stash pop"), pi("Y b Z d")],
    ["f: -a +Y (2)", "f: -c +Z (3)", "f: -e (1)"],
    "a b c d e",
  ],
  "a commit keeps what was popped": [
    [commit, pi("X b c d e"), git("stash"), pi("a b c d Y"), commit, git("stash pop"), commit],
    [],
    "X b c d Y",
  ],
  "the user's own change to stashed lines is theirs": [
    [commit, pi("X b d e"), git("stash"), pi("a b c d Y"), user("b U d Y")],
    ["f: -e +Y (2)"],
    "b U d e",
  ],
  "stashed lines that Pi wrote again stay kept": [
    [commit, pi("X b c d e"), git("stash"), pi("X b c d e"), keeps(), user("X b c d U")],
    [],
    "X b c d U",
  ],
  "a checkout leaves nothing pending": [
    [commit, pi("a X c d e"), git("checkout f"), user("a U c d e")],
    [],
    "a U c d e",
  ],
  "a deleted file that the user writes anew is theirs": [[pi({ f: null }), user("U")], [], "U"],
  "a file that the user deletes is not brought back": [[pi("a X"), user({ f: null })], [], { f: null }],
  "an edit to an added file is inside it": [
    [pi({ n: "one two" }), user({ n: "U one two V" })],
    ["n: added (1) edited"],
    { n: null },
  ],
  "an added file that the user rewrote is theirs": [[pi({ n: "one" }), user({ n: "U" })], [], { n: "U" }],
  "a binary file is one item": [
    [user({ f: BINARY(1) }), pi({ f: BINARY(2) }), pi({ f: BINARY(3) })],
    ["f: modified (1,2)"],
    { f: BINARY(1) },
  ],
  "a binary file that the user replaced is theirs": [
    [pi({ f: BINARY(2) }), user({ f: BINARY(3) })],
    [],
    { f: BINARY(3) },
  ],
  "a deleted file is one item": [[pi("a X"), pi({ f: null })], ["f: deleted (1,2)"], "a b c d e"],
  "a mode is an item": [
    [pi({ f: { content: text("X b c d e"), mode: 0o755 } }), keeps("f", 1)],
    ["f: mode (1)"],
    "X b c d e",
  ],
  "a rename is an item beside its hunks": [
    [pi("X b c d e"), pi({ f: null, g: "X b c d Y" })],
    ["g: from f (2)", "g: -a +X (1)", "g: -e +Y (2)"],
    { f: "a b c d e", g: null },
  ],
  "a kept rename leaves its hunks": [
    [pi({ f: null, g: "a b c d Y" }), keeps("g", "rename")],
    ["g: -e +Y (1)"],
    { f: null, g: "a b c d e" },
  ],
  "a rejected rename takes its hunks along": [
    [pi({ f: null, g: "a b c d Y" }), rejects("g", "rename")],
    ["f: -e +Y (1)"],
    { f: "a b c d e", g: null },
  ],
  "a new file under a renamed file's old name gives way": [
    [pi({ f: null, g: "a b c d e" }), pi("N")],
    ["f: added (2)", "g: from f (1)"],
    { f: "a b c d e", g: null },
  ],
  "an undone rename leaves earlier hunks": [
    [pi("X b c d e"), pi({ f: null, g: "X b c d e" }), undo()],
    ["f: -a +X (1)"],
    "a b c d e",
  ],
  "so does one whose old name was used in between": [
    [pi("X b c d e"), pi({ f: null, g: "X b c d e" }), pi("N"), undo(), undo(), redo(), redo()],
    ["f: added (3)", "g: from f (2)", "g: -a +X (1)"],
    { f: "a b c d e", g: null },
  ],
  "a move to a deleted file's name leaves both pending": [
    [user({ g: "old" }), pi({ g: null }), pi({ f: null, g: "a b c d e" })],
    ["f: deleted (2)", "g: -old +a +b +c +d +e (1,2)"],
    { f: "a b c d e", g: "old" },
  ],
  "a keep takes one hunk": [[pi("X b c d Y"), keeps("f", 1)], ["f: -e +Y (1)"], "X b c d e"],
  "a keep takes a removal": [[pi("a c d Y"), keeps("f", 2)], ["f: -e +Y (1)"], "a c d e"],
  "a keep takes the first line of a hunk": [[pi("a X Y d e"), keeps("f", [2, 2])], ["f: -c +Y (1)"], "a X c d e"],
  "a keep takes the last line of a hunk": [[pi("a X Y d e"), keeps("f", [3, 3])], ["f: -b +X (1)"], "a b Y d e"],
  "a keep takes an edited hunk": [
    [pi("a X Y c d Z"), user("V a U W Y c d Z"), keeps("f", 3)],
    ["f: -e +Z (1)"],
    "V a U W Y c d e",
  ],
  "a keep takes an edited added file": [
    [pi({ n: "one two three" }), user({ n: "U two V" }), keeps()],
    [],
    { n: "U two V" },
  ],
  "Pi's change to a kept line is pending": [[pi("X b c d e"), keeps(), pi("Y b c d e")], ["f: -X +Y (2)"], "X b c d e"],
  "a reject takes one line of a hunk": [[pi("a X Y d e"), rejects("f", [3, 3])], ["f: -b +X (1)"], "a b c d e"],
  "an undone reject is pending again": [
    [pi("X b c d Y"), rejects("f", 1), undo()],
    ["f: -a +X (1)", "f: -e +Y (1)"],
    "a b c d e",
  ],
  "an undo returns to the earlier prompt's hunk": [
    [pi("a X c d e"), pi("a Y c d e"), undo()],
    ["f: -b +X (1)"],
    "a b c d e",
  ],
  "an undo of kept work is not pending": [[pi("a X c d e"), pi("a Y c d e"), keeps(), undo()], [], "a X c d e"],
  "an undo past kept work is not pending": [[pi("a log(1)"), keeps(), pi("a log(2)"), undo(2)], [], "a b c d e"],
  "nor is it if Pi had gone back itself": [[pi("X b"), keeps(), pi("a b c d e"), undo(2)], [], "a b c d e"],
  "a redo is pending as before, less what was kept": [
    [pi("X b c d e"), pi("X b c d Y"), undo(), keeps(), redo()],
    ["f: -e +Y (2)"],
    "X b c d e",
  ],
  "a redo of kept work is not pending": [[pi("X b c d e"), keeps(), undo(), redo()], [], "X b c d e"],
  "a commit keeps what it holds": [
    [commit, pi("X b c d e"), git("add f"), pi("X b c d Y"), git("commit -m m")],
    ["f: -e +Y (2)"],
    "X b c d e",
  ],
  "a commit of an earlier version keeps that": [
    [commit, pi("X b c d e"), git("add f"), pi("Y b c d e"), git("commit -m m")],
    ["f: -X +Y (2)"],
    "X b c d e",
  ],
  "a commit keeps an edited hunk": [
    [commit, pi("log(1) b"), user("log(1); b"), commit, user("log(1);; b")],
    [],
    "log(1);; b",
  ],
  "a commit between prompts keeps the first": [
    [commit, pi("X b c d e"), commit, pi("a b c d e")],
    ["f: -X +a (2)"],
    "X b c d e",
  ],
  "a commit ends the part of prompts that cancelled out": [
    [commit, pi("X b c d Y"), pi("a b c d Y"), commit, pi("a b c d Z"), undo(), pi("W b c d Y")],
    ["f: -a +W (4)"],
    "a b c d Y",
  ],
  "a first commit keeps": [[pi({ f: "X b", n: "new" }), commit], [], { f: "X b", n: "new" }],
  "commits keep under SHA-256 too": [
    [
      git("init --object-format=sha256"),
      commit,
      pi({ f: "X b c d e", n: Buffer.alloc(6e6) }),
      git("add ."),
      pi("X b c d Y"),
      git("commit -m m"),
    ],
    ["f: -e +Y (2)"],
    "X b c d e",
  ],
  "a commit keeps a deletion, a rename and a binary file": [
    [user({ o: "old" }), commit, pi({ o: null, f: null, g: "a b c d Y", n: BINARY(1) }), commit],
    [],
    { g: "a b c d Y" },
  ],
  "a commit of other files keeps nothing": [
    [commit, user("U b c d e"), pi("a b c d e"), user({ o: "other" }), commit],
    ["f: -U +a (1)"],
    "U b c d e",
  ],
  "a prompt's own commit keeps nothing of it": [
    [commit, pi("X b c d e", { commits: true }), user("X b c d U"), commit],
    ["f: -a +X (1)"],
    "a b c d U",
  ],
  "a similar line on another branch is not Pi's": [
    [
      user("a made_by_them"),
      commit,
      git("branch other"),
      user("a b"),
      commit,
      pi("a made_by_Pi", { commits: true }),
      git("checkout other"),
    ],
    [],
    "a made_by_them",
  ],
  "a prompt's own commit keeps earlier prompts": [
    [commit, pi("X b c d e"), pi("Y b c d Z", { commits: true })],
    ["f: -X +Y (2)", "f: -e +Z (2)"],
    "X b c d e",
  ],
  "the user's commit of later work keeps the hunk": [
    [commit, pi("X b", { commits: true }), pi("Y b"), commit],
    ["f: -c -d -e (1)"],
    "Y b c d e",
  ],
  "an unsure change is marked": [
    [pi("X b c d e"), pi("X b c d Y", { flags: { unsure: "make" } })],
    ["f: -a +X (1)", "f: -e +Y (2) unsure"],
    "a b c d e",
  ],
  "a prompt of 0.2.0 counts as kept": [
    [pi("X b c d e", { record: { title: undefined } }), pi("X b c d Y")],
    ["f: -e +Y (2)"],
    "X b c d e",
  ],
  "another session's prompt is pending": [
    [pi("X b c d e", { record: { session: "other" } })],
    ["f: -a +X (1)"],
    "a b c d e",
  ],
  "but not its ignored file": [[pi("X", { record: { session: "other" }, flags: { named: "ignored" } })], [], "X"],
  "a missing final newline is a change": [[pi({ f: Buffer.from("a\nb\nc\nd\ne") })], ["f: -e +e (1)"], "a b c d e"],
};

for (const [name, [steps, pending, left]] of Object.entries(SCENES)) {
  test(name, async (t) => {
    const scene = createScene(t, { f: "a b c d e" });
    for (const step of steps) {
      await step(scene);
      await scene.files();
    }
    assert.deepEqual(await scene.pending(), pending);
    const restarted = new Review(scene.store, scene.project.cwd);
    await restarted.refresh("own");
    assert.deepEqual(restarted.files().flatMap(describe), pending);
    if (pending.length > 0) {
      const { replacedVersions } = await scene.reject();
      assert.equal(replacedVersions.length > 0, pending.join().includes("edited"));
    }
    for (const [path, content] of Object.entries(typeof left === "string" ? { f: left } : left)) {
      const expected = typeof content === "string" ? text(content) : (content?.toString() ?? null);
      assert.equal(scene.project.exists(path) ? scene.project.read(path) : null, expected);
    }
    assert.deepEqual(await scene.pending(), []);
  });
}

test("a window keeps an unsaved hunk through its own connection, and takes that back", async (t) => {
  const scene = createScene(t, { f: "a b c d e" });
  scene.pi({ f: "log(1) b c d Y" });
  const store = Store.read(scene.store.folder);
  scene.project.defer(() => store.close());
  const review = new Review(store, scene.project.cwd);
  await review.refresh("own");
  const file = review.file("f", Buffer.from(text("U log(1); b c d Y")));
  assert.deepEqual(describe(file), ["f: -a +log(1); (1) edited", "f: -e +Y (1)"]);
  const key = withWritableStore(store, (writable) => keep(writable, [{ file, picked: pick(file, [file.hunks[0]]) }]));
  assert.deepEqual(await scene.pending(), ["f: -e +Y (1)"]);
  assert.deepEqual(
    withWritableStore(store, (writable) => takeBackKeep(writable, key)),
    ["f"],
  );
  assert.deepEqual(await scene.pending(), ["f: -a +log(1) (1)", "f: -e +Y (1)"]);
});

test("a keep of the version that the user saw leaves what Pi has written since", async (t) => {
  const scene = createScene(t, { f: "a b c d e" });
  scene.pi({ f: "X b c d e" });
  const [file] = await scene.files();
  scene.pi({ f: "Y b c d Z" });
  keep(scene.store, [{ file }]);
  assert.deepEqual(await scene.pending(), ["f: -X +Y (2)", "f: -e +Z (2)"]);
});

test("a pick outlasts the reject of another hunk, and is refused once its own lines have changed", async (t) => {
  const scene = createScene(t, { f: "a b c d e" });
  scene.pi({ f: "X X a b log(1) d e" });
  const [file] = await scene.files();
  const intend = () => intendReject({ op: "reject", files: [pick(file, [file.hunks[1]])] }, scene.review, new Map());
  await scene.reject("f", 1);
  await scene.files();
  assert.equal(intend().title, "Reject the changes to f");
  scene.user({ f: "a b log(1); d e" });
  assert.throws(intend, ({ outcome }) => /f has changed since/.test(outcome.message));
});

test("git applies a patch of every kind of change, and its reverse", async (t) => {
  const many = Array.from({ length: 30 }, (_, n) => `line${n}`).join(" ");
  const odd = ['sp ace "q".txt', "tab\there", "naïve ü", "sp ace"];
  const bytes = (string) => Buffer.from(string, "latin1");
  const scene = createScene(t, {
    ...Object.fromEntries(odd.map((name) => [name, `${name} old`])),
    ...{ many, moved: `${many} more`, "same name": "s t u", gone: "gone", run: "run", kind: "kind", emptied: "x" },
    ...{
      open: bytes("a\nb"),
      closed: "a b",
      crlf: bytes("a\r\nb\r\n"),
      latin: bytes("\xe9\n"),
      binary: BINARY(1),
      bom: bytes("\xef\xbb\xbfa\n"),
    },
  });
  const { project } = scene;
  project.commit();
  const before = project.state();
  scene.pi({ kind: null });
  scene.pi({
    ...Object.fromEntries(odd.map((name) => [name, `${name} new`])),
    many: many.replace("line0 ", "").replace("line6", "six").replace("line20", "twenty more"),
    ...{
      moved: null,
      "to dir/moved": `${many} less`,
      "same name": null,
      "new\nname": "s t u",
      gone: null,
      emptied: "",
      empty: "",
    },
    ...{
      run: { content: "run\n", mode: 0o755 },
      kind: { link: "many" },
      added: "-- ++",
      large: Buffer.from(many.repeat(9), "utf16le"),
    },
    ...{
      open: "a b",
      closed: bytes("a\nc"),
      crlf: bytes("a\r\nc\r\n"),
      latin: bytes("\xe8\n"),
      binary: BINARY(2),
      bom: bytes("\xef\xbb\xbfb\n"),
    },
  });
  const after = project.state();
  const patch = patchOf(await scene.files());
  assert.match(patch, /^rename from moved\nrename to to dir\/moved$/m);
  project.write({ "../all.patch": patch });
  project.git("apply", "--reverse", "--exclude=kind", "../all.patch");
  project.git("checkout", "kind");
  assert.deepEqual(project.state(), before);
  project.git("apply", "../all.patch");
  assert.deepEqual(project.state(), after);
});

const [FIRST, LAST] = (process.env.SEEDS ?? "1-8").split("-").map(Number);

test("among repeated lines, only a keep changes the reviewed text, and only in what it takes", async (t) => {
  for (let seed = FIRST; seed <= LAST; seed++) {
    const below = seeded(seed * 2654435761);
    const newLine = () => ["}", "}", "_", "end", `w${below(4)}`, `w${below(999)}`][below(6)];
    const scene = createScene(t, { f: Array.from({ length: 20 }, newLine).join(" ") });
    const now = () => scene.project.read("f");
    const reviewed = async () => (await scene.files())[0]?.reviewed.bytes.toString() ?? now();
    let expected = now();
    for (let turn = 0; turn < 20; turn++) {
      const [file] = await scene.files();
      const hunk = file?.hunks[below(file.hunks.length)];
      const [act, line] = [below(8), hunk ? hunk.after.start + below(hunk.after.end - hunk.after.start) + 1 : 0];
      if (act < 3 && hunk) await scene.reject("f", act === 0 ? [line, line] : line);
      else if (act === 3 && hunk) {
        keep(scene.store, [{ file, picked: pick(file, [hunk]) }]);
        const added = now().split("\n").slice(hunk.after.start, hunk.after.end);
        expected = expected
          .split("\n")
          .toSpliced(hunk.before.start, hunk.removed.length, ...added)
          .join("\n");
        scene.undoable.length = 0;
      } else if (act === 4 && scene.undoable.length > 0) scene.undo();
      else scene.pi({ f: Buffer.from(`${editLines(now().split("\n").slice(0, -1), below, newLine).join("\n")}\n`) });
      assert.equal(await reviewed(), expected, `seed ${seed}, turn ${turn}, act ${act}`);
    }
  }
});
