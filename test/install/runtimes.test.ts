import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { findProgram, onPath } from "../support/programs.mjs";
import { repository } from "../support/project.ts";
import { assertRecordsAndUndoes, createUser } from "./installing.ts";

test("the bridge works in a repository when git is not on the PATH", async (t) => {
  const user = createUser(t);
  user.env.PATH = join(user.home, "bin");
  for (const name of ["sh", "bash", "base64", "rm"]) symlinkSync(onPath(name), join(user.env.PATH, name));
  assert.throws(() => user.git("--version"), { code: "ENOENT" });
  await assertRecordsAndUndoes(user, { bridge: repository });
});

test("the bridge works when Pi runs under Bun", async (t) => {
  await assertRecordsAndUndoes(createUser(t), { bridge: repository, runtime: findProgram("bun") });
});
