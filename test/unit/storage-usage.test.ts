import assert from "node:assert/strict";
import { linkSync, readdirSync } from "node:fs";
import { test } from "node:test";
import { formatBytes } from "../../client/shared/format.ts";
import { bytesUsed } from "../../client/storage/usage.ts";
import { leaseName, tryLock } from "../../core/store/locks.ts";
import { deleteStore } from "../../core/store/store.ts";
import { createProject } from "../support/project.ts";

test("the size leaves out what git also holds", async (t) => {
  const project = createProject(t, { "store/a": "123", "store/deep/b": "12345", object: "1234567" });
  linkSync(project.path("object"), project.path("store/deep/borrowed"));
  assert.equal(await bytesUsed(project.path("store")), 8);
  assert.deepEqual([8, 999_999, 2.5e9].map(formatBytes), ["1 KB", "1.0 MB", "2.5 GB"]);
});

test("a store is deleted only while no Pi holds a lease in it", async (t) => {
  const project = createProject(t, { "store/a": "123" });
  const lease = tryLock(project.path("store"), leaseName("session"));
  await assert.rejects(deleteStore(project.path("store")), /a Pi is running/);
  assert.ok(project.exists("store/a"));
  lease.release();
  await deleteStore(project.path("store"));
  assert.deepEqual(readdirSync(project.cwd), []);
});
