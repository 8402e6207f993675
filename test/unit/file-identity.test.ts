// Inode numbers and birth times mean less on other systems. Each test alters one field of `lstat` to be as it is there.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { TICK_MS } from "../../bridge/engine/fs/disk.ts";
import { statOf } from "../../core/read-state.ts";
import { identify, isInPlace } from "../../core/store/location.ts";
import { alterStats, MACOS, record, WINDOWS } from "../support/engine.ts";
import { createProject } from "../support/project.ts";

const setInode = (stat, id) => Object.assign(stat, { ino: typeof stat.ino === "bigint" ? id : Number(id) });

/** Numbers the files in a row, as NTFS does, with a sequence number that makes 1,024 of them equal as doubles. */
function useLongIds(t) {
  const serials = new Map();
  alterStats(t, (stat) => {
    if (!serials.has(Number(stat.ino))) serials.set(Number(stat.ino), BigInt(serials.size));
    setInode(stat, (0x4000n << 48n) + serials.get(Number(stat.ino)));
  });
}

const recovered = ({ opened: { workspace } }) =>
  workspace.store.recovered
    .since()
    .flatMap(({ record }) => record.changes)
    .filter(({ before }) => before.startsWith("file:"))
    .map(({ path, before }) => `${path} ${workspace.store.contents.get(before.slice(-40))}`)
    .sort();

/** Files count as older than a call once the file system's clock has moved on. */
const afterBaseline = () => sleep(2 * TICK_MS);

const LOGS = { ".gitignore": "*.log\n", "app/a": "a", "app/1.log": "1", "app/2.log": "2", "app/3.log": "3" };

test("ids of 64 bits that differ in any one bit stay apart", (t) => {
  const project = createProject(t);
  const ids = Array.from({ length: 64 }, (_, bit) => ((1n << 64n) - 1n) ^ (1n << BigInt(bit)));
  const ofNtfs = ids.filter((_, bit) => bit < 32 || bit >= 48).map((id) => id & ~(0xffffn << 32n));
  let id: bigint;
  alterStats(t, (stat) => setInode(stat, id));
  const inodes = new Set();
  for (id of ofNtfs) inodes.add(statOf(project.cwd).ino);
  assert.equal(inodes.size, ofNtfs.length);
  assert.ok(inodes.values().every(Number.isSafeInteger));
});

test("with ids of 64 bits, what is not covered goes back under its own name", async (t) => {
  const project = createProject(t, LOGS);
  const before = project.state();
  useLongIds(t);
  const undo = await record(project, WINDOWS, () => project.run("mv", "app", "web"), { afterBaseline });
  await undo();
  assert.deepEqual(project.state(), before);
});

test("with ids of 64 bits, two files with hard links are each written in place", async (t) => {
  const project = createProject(t, { a: "same", b: "same" });
  project.run("sh", "-c", "ln a ../a2; ln b ../b2");
  useLongIds(t);
  const undo = await record(project, WINDOWS, () => project.write({ a: "1", b: "2" }));
  await undo();
  assert.deepEqual(["a", "../a2", "b", "../b2"].map(project.read), ["same", "same", "same", "same"]);
});

test("where all files have one id, what is not covered stays where it is", async (t) => {
  const project = createProject(t, LOGS);
  alterStats(t, (stat) => setInode(stat, 7n));
  const undo = await record(project, WINDOWS, () => project.run("mv", "app", "web"), { afterBaseline });
  assert.match((await undo()).notes.join("\n"), /Not covered.*1\.log/);
  assert.deepEqual(["app/a", "web/1.log", "web/2.log", "web/3.log"].map(project.read), ["a", "1", "2", "3"]);
});

const BIRTHS = {
  "an old modification time moves the birth time back": [MACOS, (stat) => Math.min(stat.birthtimeMs, stat.mtimeMs)],
  "the disk has no birth times": [undefined, () => 0],
};

for (const [fact, [platform, birthOf]] of Object.entries(BIRTHS)) {
  test(`where ${fact}, undo takes away what tar, cp -p and mv brought, and saves it`, async (t) => {
    const project = createProject(t, { replaced: "old", "../from/a": "a", "../from/b": "b", "../from/only": "only" });
    project.run("sh", "-c", "touch -d 2020-01-01 ../from/*; tar cf ../from.tar -C ../from a");
    const before = project.state();
    alterStats(t, (stat) => Object.assign(stat, { birthtimeMs: birthOf(stat) }));
    const script = "tar xf ../from.tar; cp -p ../from/b copy; mv ../from/only .; mv ../from/b replaced";
    const undo = await record(project, platform, () => project.run("sh", "-c", script));
    await undo();
    assert.deepEqual(project.state(), before);
    assert.deepEqual(recovered(undo), ["a a", "copy b", "only only", "replaced b"]);
  });
}

test("where birth times can be set, a file that was moved in and then edited is saved too", async (t) => {
  const project = createProject(t, { "../only": "only" });
  const change = () => project.run("sh", "-c", "mv ../only .; printf ! >> only");
  const undo = await record(project, MACOS, change, { afterBaseline });
  await undo();
  assert.deepEqual([project.state(), recovered(undo)], [{}, ["only only!"]]);
});

test("where a replaced file keeps its birth time, undo of sed -i saves no edit", async (t) => {
  const project = createProject(t, { a: "one" });
  alterStats(t, (stat) => Object.assign(stat, { birthtimeMs: 1234 }));
  const undo = await record(project, WINDOWS, () => project.run("sed", "-i", "s/one/two/", "a"));
  assert.deepEqual([(await undo()).overwritten, recovered(undo), project.read("a")], [[], [], "one"]);
});

test("on macOS a project whose birth time has moved back is still the same project", (t) => {
  const { cwd } = createProject(t);
  const identity = identify(cwd);
  const recordedAs = (shift) => isInPlace({ path: cwd, identity: { ...identity, birth: identity.birth + shift } });
  assert.deepEqual([-1000, 0, 1000].map(recordedAs), [false, true, false]);
  t.mock.property(process, "platform", "darwin");
  assert.deepEqual([-1000, 0, 1000].map(recordedAs), [false, true, true]);
});
