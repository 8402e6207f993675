import assert from "node:assert/strict";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { TextDocument } from "vscode-languageserver-textdocument";
import { Authors } from "../../client/blame/authors.ts";
import { fileState } from "../../core/file-state.ts";
import { Store } from "../../core/store/store.ts";
import { editLines, seeded } from "./line-edits.ts";

const folder = realpathSync(mkdtempSync(join(tmpdir(), "authors-")));
const store = new Store(folder, "write");
const authors = new Authors();
after(() => {
  authors.setBranch(null);
  store.close();
  rmSync(folder, { recursive: true });
});

/** In these tests a file is written as its lines with spaces between them, or as its bytes; null is no file. */
const bytesOf = (file) => (Buffer.isBuffer(file) ? file : Buffer.from(file && `${file.replaceAll(" ", "\n")}\n`));
const stateOf = (file) => (file === null ? "absent" : fileState(0o644, store.contents.put(bytesOf(file))));
const change = (before, after, path = "f") => ({ path, before: stateOf(before), after: stateOf(after) });
const prompt = (...calls) => ({ kind: "prompt", sequence: calls.map((call) => [call].flat()) });
const restore = (...changes) => ({ kind: "restore", sequence: [changes] });

/** The author of each line of the editor's text. Prompts and restores are numbered, and timed, from 1. */
function authorsOf(history, text, { path = "f", moves = [], unrevertable = [] } = {}) {
  const items = history.map((item, at) => ({ ...item, key: `${at + 1}`, number: at + 1, time: at + 1, text: "" }));
  authors.receive(items);
  authors.setBranch({
    session: "s",
    workspace: folder,
    storeFolder: folder,
    keys: items.map(({ key }) => key),
    unrevertable,
    moves,
  });
  const document = TextDocument.create(pathToFileURL(join(folder, path)).href, "", 1, bytesOf(text).toString());
  return Array.from({ length: document.lineCount - 1 }, (_, line) => authors.of(document, line));
}
const credits = (...args) =>
  authorsOf(...args)
    .map((author) => author?.prompt.number ?? "-")
    .join(" ");

test("a line belongs to the last prompt that changed it, until the user does", () => {
  const history = [prompt(change("a b c", "a B c D")), prompt(change("x a B c D", "x a B c E"))];
  assert.equal(credits(history, "x a B c E"), "- - 1 - 2");
  assert.equal(credits(history, "typed x a B! c E"), "- - - - - 2");
});

test("an edit between two calls is the user's, and the target is the line as the prompt left it", () => {
  const history = [prompt(change("a b", "A b"), change("mine A b", "mine A b C"))];
  assert.equal(credits(history, "x mine A b C"), "- - 1 - 1");
  assert.deepEqual(authorsOf(history, "x mine A b C")[2].target, {
    session: "s",
    key: "1",
    path: "f",
    lines: { start: 1, end: 2 },
  });
});

test("a running prompt's lines are credited, but cannot be reverted yet", () => {
  const found = authorsOf([prompt(change("a b", "A b")), prompt(change("A b", "A B"))], "A B", { unrevertable: ["2"] });
  assert.deepEqual(
    found.map(({ canRevert }) => canRevert),
    [true, false],
  );
});

test("what the user saved during a call is the user's", () => {
  assert.equal(credits([prompt({ ...change("a", "a mine B"), usersVersion: stateOf("a mine") })], "a mine B"), "- - 1");
});

test("a line that a prompt took away and put back is not its own", () => {
  assert.equal(credits([prompt(change("a b", null), change(null, "a b c"))], "a b c"), "- - 1");
});

test("undo, redo and a revert give each line back to its author", () => {
  const history = [prompt(change("a b c", "a B c")), prompt(change("a B c", "X Y c Z"))];
  const undo = restore(change("X Y c Z", "a B c"));
  assert.equal(credits([...history, undo], "a B c"), "- 1 -");
  assert.equal(credits([...history, undo], "X Y c Z"), "- - - -");
  assert.equal(credits([...history, undo, restore(change("a B c", "X Y c Z"))], "X Y c Z"), "2 2 - 2");
  assert.equal(credits([...history, restore(change("X Y c Z u", "a B c Z u"))], "a B c Z u"), "- 1 - 2 -");
});

test("Pi's renames are followed, and make no line Pi's", () => {
  const first = prompt(change("a b c", "a B c"));
  const move = [change("a B c", null), change(null, "a B c", "g")];
  const moved = authorsOf([first, prompt(move, change("a B c", "a B c D", "g"))], "a B c D", { path: "g" });
  assert.deepEqual(
    moved.map((author) => author && [author.target.key, author.target.path, author.target.into, author.canRevert]),
    [undefined, ["1", "f", "g", true], undefined, ["2", "g", undefined, true]],
  );
  const overwrite = prompt([change("a B c", null), change("old", "a B c", "g")]);
  assert.equal(credits([first, overwrite], "a B c", { path: "g" }), "- 1 -");
  const rewrite = prompt(change(null, "a B c D", "g"), change("a B c", null));
  assert.equal(credits([first, rewrite], "a B c D", { path: "g" }), "- 1 - 2");
  assert.equal(authorsOf([first, rewrite], "a B c D", { path: "g" })[3].canRevert, true);
});

test("the user's renames are followed, and a new file at the old name has no history", () => {
  const history = [prompt(change("a", "a B", "old/f"))];
  const moves = [{ from: "old", to: "new", time: 2 }];
  assert.equal(credits(history, "a B", { path: "new/f", moves }), "- 1");
  assert.equal(credits(history, "a B", { path: "old/f", moves }), "- -");
});

test("what is not known is nobody's", () => {
  assert.equal(credits([prompt({ ...change(null, "a"), movedIn: true })], "a"), "-");
  assert.equal(credits([prompt({ ...change(null, "a"), before: "unobserved:ignored" })], "a"), "-");
  assert.equal(credits([prompt({ ...change(null, "a"), before: fileState(0o644, "0".repeat(40)) })], "a"), "-");
});

test("line ends and encodings change no line's author", () => {
  const utf16 = Buffer.from("\ufeffa\r\nb\r\n", "utf16le");
  assert.equal(credits([prompt(change(utf16, "a b C"))], "a b C"), "- - 1");
  const legacy = [prompt(change(Buffer.from("é\n", "latin1"), Buffer.from("é\nü\n", "latin1")))];
  // The code page is not guessed, so a line that the editor decoded with one has no known author.
  assert.equal(credits(legacy, "é ü"), "- -");
  assert.equal(credits(legacy, "\ufffd \ufffd"), "- 1");
});

test("through any mix of prompts, hand edits, undo and redo, each line has its true author", () => {
  const random = seeded(1);
  let serial = 0;
  const by = (author) => () => `${author}:${serial++}`;
  for (let round = 0; round < 40; round++) {
    const history = [];
    const versions = [];
    let lines = Array.from({ length: 8 }, by("-"));
    const writeAs = (item, next) => {
      versions.push(lines);
      history.push(item(change(lines.join(" "), next.join(" "))));
      lines = next;
    };
    for (let step = 0; step < 15; step++) {
      const roll = random(4);
      if (roll === 0) lines = editLines(lines, random, by("-"));
      else if (roll === 1 && versions.length > 0) writeAs(restore, versions[random(versions.length)]);
      else writeAs(prompt, editLines(lines, random, by(history.length + 1)));
    }
    assert.equal(credits(history, lines.join(" ")), lines.map((line) => line.split(":")[0]).join(" "));
  }
});
