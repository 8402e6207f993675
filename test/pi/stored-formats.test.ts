// Each folder of test/fixtures was written by a release, and is never regenerated. Only its paths were made neutral.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { test } from "node:test";
import { contentId } from "../../core/file-state.ts";
import { PromptIndex } from "../../core/history/search.ts";
import { Store } from "../../core/store/store.ts";
import { startPi } from "../support/pi.ts";
import { createProject, repository } from "../support/project.ts";
import { says, sql, storeOf } from "../support/timeline.ts";

const fixture = (format, name) => readFileSync(join(repository, `test/fixtures/format-${format}`, name));

/** Gives the project a fixture's store, and opens the fixture's session in Pi. */
function resumeFixture(project, format) {
  project.write({
    [join(storeOf(project), "store.db")]: fixture(format, "store.db"),
    "../session.jsonl": String(fixture(format, "session.jsonl")).replace(
      '"cwd":"/project"',
      `"cwd":${JSON.stringify(project.cwd)}`,
    ),
  });
  // However old the fixture gets, clean-up must not take it for unused.
  sql(project, "UPDATE recovered SET time = ?", Date.now());
  return startPi(project, { args: ["--session", project.path("../session.jsonl")] });
}

// The session: prompt 1 put three lines of list.txt in capitals, of which the first was kept and the second rejected.
// Prompt 2 changed large.txt and .env, and prompt 3 committed new.txt. Prompt 4 rewrote it, and was undone over an edit.
test("a store and session of format 2 open whole", async (t) => {
  const large = Array.from({ length: 150 }, (_, n) => `line ${n}\n`.repeat(1000)).join("");
  const list = (...words) => `${words.join("\n-\n")}\n`;
  const project = createProject(t, {
    ".gitignore": ".env\n",
    ".env": "KEY=1\n",
    "large.txt": large,
    "list.txt": list("one", "two", "three"),
  });
  // These dates give the commits the ids that the store knows.
  Object.assign(project.env, { GIT_AUTHOR_DATE: "2027-01-01T00:00:00Z", GIT_COMMITTER_DATE: "2027-01-01T00:00:00Z" });
  const state = () => ({ files: project.state(), git: project.git("status", "--porcelain=v2", "--branch") });
  project.commit();
  const atStart = state();
  project.write({ "new.txt": "new\n" });
  project.commit("New");
  project.write({ ".env": "KEY=2\n", "large.txt": `${large}end\n`, "list.txt": list("ONE", "two", "THREE") });
  const atEnd = state();
  const pi = await resumeFixture(project, 2);
  assert.equal(sql(project, "SELECT id FROM large_contents").length, 2);

  const pending = async () => (await says(pi, "/diff")).match(/^[+-]\w+$/gm);
  assert.deepEqual(await pending(), ["+end", "-three", "+THREE", "+new"]);
  await pi.command("/keep --undo");
  assert.deepEqual(await pending(), ["+end", "-one", "+ONE", "-three", "+THREE", "+new"]);
  assert.match(await says(pi, "/timeline LARGE.TXT"), /1 prompt found .*\n2\. Append a line/);

  await pi.command("/undo 2");
  await pi.command("/undo");
  assert.equal(project.read("list.txt"), list("ONE", "TWO", "THREE"));
  await pi.command("/undo");
  assert.deepEqual(state(), atStart);
  await pi.command("/redo 4");
  assert.deepEqual(state(), atEnd);
  await pi.command("/redo");
  assert.equal(project.read("new.txt"), "rewritten\n");
  await pi.command("/recover new.txt");
  assert.equal(project.read("new.txt"), "mine\n");
});

test("a store and session of format 1 open whole", async (t) => {
  const long = "a line\n".repeat(500);
  const project = createProject(t, { ".env": "KEY=2\n", "long.txt": `${long}end\n`, "src/new.txt": "new\n" });
  const pi = await resumeFixture(project, 1);

  await pi.command("/recover");
  assert.equal(project.read("src/new.txt"), "mine\n");
  await pi.command("/redo");
  assert.equal(project.read("src/new.txt"), "rewritten\n");
  await pi.command("/undo 3");
  assert.deepEqual(project.state(), {
    ".env": "file 644 KEY=1\n",
    link: "link long.txt",
    "long.txt": `file 644 ${long}`,
    "run.sh": "file 755 run\n",
  });
});

/** A copy of the store of format 1, and a connection such as a running Pi of version 0.2.0 has. */
function storeOfFormat1(t) {
  const project = createProject(t, { "store.db": fixture(1, "store.db") });
  const old = new DatabaseSync(project.path("store.db"));
  project.defer(() => old.close());
  const open = (access) => {
    const store = new Store(project.cwd, access);
    project.defer(() => store.close());
    return store;
  };
  return { folder: project.cwd, old, open };
}

function historyIn(store) {
  const records = [store.prompts, store.calls, store.restores, store.recovered].map((table) => table.since());
  return { records, contents: store.contents.rows.idsAfter("").map((id) => store.contents.get(id)) };
}

test("a window reads a store of format 1 without changing it, and follows its migration", (t) => {
  const { old, open } = storeOfFormat1(t);
  const window = open("read");
  const history = historyIn(window);
  const large = randomBytes(2e6);
  assert.ok(history.records.every((rows) => rows.length > 0));
  assert.equal(window.contents.get(contentId(large)), undefined);
  assert.equal(old.prepare("PRAGMA user_version").get().user_version, 1);
  const pi = open("write");
  assert.deepEqual(historyIn(window), history);
  assert.ok(window.contents.get(pi.contents.put(large)).equals(large));
});

test("a search finds the sessions of a store of format 1, before its migration and from the summaries after it", async (t) => {
  const { folder, old, open } = storeOfFormat1(t);
  const file = join(folder, "session.jsonl");
  writeFileSync(file, fixture(1, "session.jsonl"));
  old.prepare("UPDATE sessions SET record = json_set(record, '$.file', ?)").run(file);
  const index = new PromptIndex(open("read"));
  const found = async () => {
    await index.refresh();
    return index.search("LONG.TXT").results.map(({ prompt, paths }) => [prompt.number, paths]);
  };
  const before = await found();
  assert.deepEqual(before, [[2, ["long.txt"]]]);
  await new PromptIndex(open("write"), { saves: true }).saveStale();
  assert.equal(index.store.summaries.since().length, 1);
  assert.deepEqual(await found(), before);
});

const MIGRATE_UNTIL_KILLED = `
  import { DatabaseSync } from "node:sqlite";
  import { Store } from ${JSON.stringify(join(repository, "core/store/store.ts"))};
  const { exec } = DatabaseSync.prototype;
  let left = Number(process.argv[2]);
  DatabaseSync.prototype.exec = function (text) {
    exec.call(this, text);
    if (--left === 0) process.kill(process.pid, "SIGKILL");
  };
  new Store(process.argv[1], "write");`;

test("a migration that is killed after any statement loses nothing, and the next Pi completes it", (t) => {
  const formats = new Set();
  for (let point = 1, isKilled = true; isKilled; point++) {
    const { folder, old, open } = storeOfFormat1(t);
    const history = historyIn(open("read"));
    const args = ["--input-type=module", "-e", MIGRATE_UNTIL_KILLED, folder, String(point)];
    isKilled = spawnSync(process.execPath, args).signal === "SIGKILL";
    if (isKilled) formats.add(old.prepare("PRAGMA user_version").get().user_version);
    const store = open("write");
    assert.deepEqual(historyIn(store), history);
    assert.ok(store.contents.has(store.contents.put(Buffer.alloc(2e6))));
  }
  assert.deepEqual([...formats], [1, 2]);
});

// The statements on `old` are those of version 0.2.0.
test("a running Pi of version 0.2.0 goes on writing to a migrated store, and its clean-up waits", (t) => {
  const { old, open } = storeOfFormat1(t);
  const store = open("write");
  const [shared, its] = [randomBytes(2.5e6), randomBytes(2.5e6)];
  store.contents.put(shared);
  for (const bytes of [shared, its]) {
    const id = contentId(bytes);
    assert.equal(old.prepare("SELECT 1 FROM contents WHERE id = ?").get(id), undefined);
    old.prepare("INSERT INTO contents (id, size, data) VALUES (?, ?, x'')").run(id, bytes.length);
    for (let start = 0; start < bytes.length; start += 2 ** 20) {
      const piece = bytes.subarray(start, start + 2 ** 20);
      old.prepare("INSERT INTO pieces VALUES (?, ?, ?, ?)").run(id, start, piece.length, piece);
    }
    assert.ok(store.contents.get(id).equals(bytes));
  }
  // It forgets the processes that are not running, and then deletes nothing if one has no snapshot.
  old.exec("DELETE FROM processes");
  const [first] = old.prepare("SELECT record FROM processes WHERE time >= 0 ORDER BY time, key").all();
  assert.equal(JSON.parse(first.record).snapshot, undefined);
  assert.deepEqual(store.processes.since(), []);
});
