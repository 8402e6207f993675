// What keeps the store whole with an old SQLite, on a network and on macOS.
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { test } from "node:test";
import { hasCheckpointRace } from "../../core/store/database.ts";
import { Store } from "../../core/store/store.ts";
import { createProject } from "../support/project.ts";

const NFS = 0x6969;

function openStore(project, access = "write") {
  const store = new Store(join(project.root, "store"), access);
  project.defer(() => store.close());
  return store;
}

const sizeOf = (store, name) => fs.statSync(join(store.folder, name)).size;
const pragma = (store, name) => store.db.column(`PRAGMA ${name}`)[0];

test("the releases of SQLite with the checkpoint race are known", () => {
  assert.deepEqual(
    ["3.49.1", "3.50.4", "3.50.6", "3.50.7", "3.51.0", "3.51.2", "3.51.3", "3.53.0"].filter(hasCheckpointRace),
    ["3.49.1", "3.50.4", "3.50.6", "3.51.0", "3.51.2"],
  );
});

test("with that race, no checkpoint runs beside a write and no write begins during one", (t) => {
  const project = createProject(t);
  const [store, other] = [openStore(project), openStore(project)];
  const id = store.contents.put(crypto.getRandomValues(Buffer.alloc(60_000)));
  const size = sizeOf(store, "store.db");
  other.db.transaction(() => store.db.checkpoint("TRUNCATE", true));
  assert.equal(sizeOf(store, "store.db"), size);

  const { exec } = DatabaseSync.prototype;
  const rival = new DatabaseSync(join(store.folder, "store.db"));
  project.defer(() => rival.close());
  t.mock.method(DatabaseSync.prototype, "exec", function (text) {
    if (text.includes("wal_checkpoint")) assert.throws(() => exec.call(rival, "BEGIN IMMEDIATE"), /locked/);
    exec.call(this, text);
  });
  store.db.checkpoint("TRUNCATE", true);
  assert.ok(sizeOf(store, "store.db") > size + 60_000);
  assert.ok(sizeOf(store, "store.db-wal") < 10_000);
  assert.equal(other.contents.get(id).length, 60_000);
});

test("a store on a network has no write-ahead log, and an older one gives its log up once it is alone", (t) => {
  const project = createProject(t);
  const older = new Store(join(project.root, "store"), "write");
  const id = older.contents.put(Buffer.from("kept"));
  assert.equal(pragma(older, "journal_mode"), "wal");
  t.mock.method(fs, "statfsSync", () => ({ type: NFS }));
  const beside = new Store(older.folder, "write");
  assert.equal(pragma(beside, "journal_mode"), "wal");
  for (const store of [older, beside]) store.close();

  const [store, other, reader] = [openStore(project), openStore(project), openStore(project, "read")];
  const added = other.db.durably(() => other.contents.put(Buffer.from("added")));
  for (const hasRace of [true, false]) store.db.checkpoint("TRUNCATE", hasRace);
  assert.deepEqual(
    [id, added].map((one) => String(reader.contents.get(one))),
    ["kept", "added"],
  );
  assert.deepEqual(
    fs.readdirSync(store.folder).filter((name) => /-(wal|shm)$/.test(name)),
    [],
  );
});

test("a writer asks macOS to flush the drive's cache", (t) => {
  assert.equal(pragma(openStore(createProject(t)), "fullfsync"), 1);
});
