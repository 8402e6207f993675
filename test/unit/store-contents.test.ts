import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { contentId, contentOf } from "../../core/file-state.ts";
import { HASH_ONLY, readState, statOf } from "../../core/read-state.ts";
import { sleepSync } from "../../core/scheduling.ts";
import { Store } from "../../core/store/store.ts";
import { createProject, repository } from "../support/project.ts";

function openStore(project, name = "store") {
  const store = new Store(join(project.root, name), "write");
  project.defer(() => store.close());
  return store;
}

test("a content of any size has git's id, and comes back whole, also from a copy", (t) => {
  const project = createProject(t);
  const [store, other] = [openStore(project), openStore(project, "other")];
  const file = project.path("file");
  for (const bytes of [0, 1, 2 ** 20, 2 ** 20 + 1, 5e6].flatMap((size) => [randomBytes(size), Buffer.alloc(size)])) {
    project.write({ file: bytes });
    const id = execFileSync("git", ["hash-object", file], { encoding: "utf8" }).trim();
    for (const sink of [HASH_ONLY, store.contents]) assert.equal(contentOf(readState(file, statOf(file), sink)), id);
    assert.ok(other.contents.copyFrom(store.contents, id));
    for (const { contents } of [store, other])
      assert.ok(contents.size(id) === bytes.length && contents.get(id).equals(bytes));
  }
  assert.equal(other.contents.copyFrom(store.contents, "0".repeat(40)), false);
});

test("ten insertions near the start of a large file store it about once", (t) => {
  const store = openStore(createProject(t));
  let bytes = randomBytes(30e6);
  for (let n = 0; n <= 10; n++) {
    store.contents.put(bytes);
    bytes = Buffer.concat([bytes.subarray(0, n * 1000), randomBytes(1 + n * 500), bytes.subarray(n * 1000)]);
  }
  assert.ok(store.db.usedBytes < 40e6, `${store.db.usedBytes}`);
});

test("a content that is kept keeps the pieces that it shares with one that is deleted", (t) => {
  const { contents } = openStore(createProject(t));
  const bytes = randomBytes(3e6);
  const [kept, ...others] = [bytes, bytes.subarray(1), Buffer.from("small")].map((one) => contents.put(one));
  contents.keepOnly([kept]);
  assert.ok(contents.get(kept).equals(bytes));
  assert.deepEqual(
    others.filter((id) => contents.has(id)),
    [],
  );
});

test("a large file that gets shorter while it is read is read again", (t) => {
  const project = createProject(t, { file: randomBytes(3e6) });
  const file = project.path("file");
  const put = (source) => {
    fs.truncateSync(file, 2e6);
    return contentId(source);
  };
  assert.equal(contentOf(readState(file, statOf(file), { put })), contentId(fs.readFileSync(file)));
});

test("a damaged piece is never taken for the content", (t) => {
  const store = openStore(createProject(t));
  const id = store.contents.put(randomBytes(2e6));
  store.db.sql("UPDATE contents SET data = zeroblob(size) WHERE rowid = 2").run();
  assert.throws(() => store.contents.get(id), /damaged/);
});

const OTHER_WRITER = `
  import { Store } from ${JSON.stringify(join(repository, "core/store/store.ts"))};
  const store = new Store(process.argv[1], "write");
  for (let n = 1; n <= 5; n++) {
    store.setMeta("writes", n);
    await new Promise((resolve) => setTimeout(resolve, 20));
  }`;

for (const [name, enclose] of [
  ["one long transaction", (db, work, onPause) => db.longTransaction(work, onPause)],
  ["a durable one", (db, work, onPause) => db.durably(work, onPause)],
]) {
  test(`another process writes during ${name}`, async (t) => {
    const store = openStore(createProject(t));
    let pauses = 0;
    let exit: Promise<unknown[]>;
    const work = () => {
      exit = once(spawn(process.execPath, ["--input-type=module", "-e", OTHER_WRITER, store.folder]), "exit");
      for (const end = Date.now() + 15_000; store.getMeta("writes") !== 5 && Date.now() < end; sleepSync(1)) {
        store.contents.put(randomBytes(10));
      }
      return store.getMeta("writes");
    };
    const writes = enclose(store.db, work, () => pauses++);
    assert.deepEqual([writes, pauses, (await exit)[0]], [5, 1, 0]);
  });
}
