import assert from "node:assert/strict";
import { test } from "node:test";
import { promptView, tabsOf } from "../../client/viewer/prompt-view.ts";

const promptOf = (more) => ({
  ...{ key: "k", number: 1, text: "Do it", session: "s", before: "a".repeat(40), after: "b".repeat(40) },
  ...{ changes: [{}], git: [], uncovered: [], isStep: true, ...more },
});

const sessionOf = (prompts, { running = [], undone = [], ...more } = {}) => ({
  ...{ id: "s", store: {}, bridge: { running }, wasInterrupted: ({ key }) => key === "died" },
  ...{ history: { prompts, stacks: { undo: [], undone: new Set(undone) } }, ...more },
});

function view(comparison, { prompt = promptOf(), scope = "prompt", filter = "", limit = 9, ...session } = {}) {
  return promptView({ session: sessionOf([prompt], session), prompt, scope, comparison }, filter, limit);
}

const files = (...authors) => ({
  kind: "files",
  files: authors.map((author) => ({
    path: `src/${author}`,
    kind: "added",
    before: "absent",
    after: "folder:755",
    author,
  })),
});

test("a missing snapshot says why, and shows neither files nor hashes", () => {
  const missing = { reason: "failed", detail: "the disk is full" };
  const shown = view({ kind: "missing", ...missing }, { prompt: promptOf({ missing }) });
  assert.equal(shown.summary, "Snapshot missing: the capture failed");
  assert.equal(shown.blank.detail, "This prompt has no diff: the disk is full.");
  assert.deepEqual([shown.files, shown.snapshots, shown.canRevert], [[], undefined, false]);

  const cleaned = { kind: "missing", reason: "cleaned", detail: "it was cleaned up" };
  assert.match(view(cleaned, { scope: "upTo" }).blank.detail, /^The baseline is missing/);
  assert.equal(
    view(cleaned, { store: undefined, fault: "the store is damaged" }).blank.detail,
    "The store is damaged.",
  );
});

test("a prompt that has only just started is running, not missing", () => {
  const missing = { reason: "unrecorded", detail: "" };
  const prompt = promptOf({ before: undefined, missing });
  assert.equal(view({ kind: "missing", ...missing }, { prompt, running: ["k"] }).summary, "No changes yet");
  assert.equal(tabsOf(sessionOf([prompt], { running: ["k"] }), [prompt])[0].mark, "running");
});

test("only Pi's changes in a finished prompt that is in effect can be reverted", () => {
  const offers = (options) =>
    view(files("pi", "mixed", "other", "restore"), options).files.map((file) =>
      [...file.badges.map(({ label }) => label), file.canRevert && "file", file.canRevertHunks && "hunk"]
        .filter(Boolean)
        .join(),
    );
  assert.deepEqual(offers(), ["file,hunk", "Partly Pi's,file", "Not Pi's", "Restored"]);
  for (const options of [{ scope: "upTo" }, { undone: ["k"] }, { running: ["k"] }]) {
    assert.deepEqual(offers(options), ["", "Partly Pi's", "Not Pi's", "Restored"]);
  }
});

test("a reverted file says so and offers no revert, as does a prompt with only such files", () => {
  const reverted = (...authors) => {
    const comparison = files(...authors);
    comparison.files[0].reverted = { isWhole: true };
    return view(comparison);
  };
  const part = reverted("pi", "mixed");
  assert.deepEqual([part.files[0].badges[0].label, part.files[0].canRevert, part.canRevert], ["Reverted", false, true]);
  const whole = reverted("pi", "other");
  assert.deepEqual([whole.badges[0].label, whole.canRevert], ["Reverted", false]);
});

test("a prompt whose Pi died is marked", () => {
  assert.equal(view(files("pi"), { prompt: { ...promptOf(), key: "died" } }).badges[0].label, "Interrupted");
});

test("the summary counts files as the Timeline does", () => {
  assert.equal(view(files("pi", "mixed", "other")).summary, "2 files changed · 1 file changed by someone else");
  assert.equal(view(files(), { prompt: promptOf({ changes: [], git: [{}] }) }).summary, "Only git's state changed");
  assert.equal(view(files("other")).summary, "No change by Pi · 1 file changed by someone else");
});

test("a file that is not covered is named, also when nothing else changed", () => {
  const shown = view(files(), { prompt: promptOf({ uncovered: [{ path: "big.iso", why: "too large" }] }) });
  assert.deepEqual(shown.notes, ["Not covered, so neither shown nor undone: big.iso (too large)."]);
  assert.equal(shown.blank.detail, "This prompt left the covered files as it found them.");
});

test("the filter looks at all files, not only those sent so far", () => {
  const shown = view(files("pi", "other", "restore"), { filter: " SRC/R", limit: 1 });
  assert.deepEqual([shown.summary, shown.files[0].path], ["1 of 3 files changed", "src/restore"]);
});
