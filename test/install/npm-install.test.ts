import assert from "node:assert/strict";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { createProject, repository } from "../support/project.ts";
import { allowNpm, assertRecordsAndUndoes, createUser, publishSource } from "./installing.ts";

const program = `
import { readFileSync } from "node:fs";
import { collectFilesTouched, type FilesTouchedEntry } from "pi-timeline/touched";

const lines = readFileSync(process.argv[2], "utf8").trim().split("\\n");
const files: FilesTouchedEntry[] = collectFilesTouched(lines.map((line) => JSON.parse(line)), process.argv[3]);
// @ts-expect-error A path is no number, unless the types are missing.
const _wrong: number = files[0].path;
console.log(files.map((file) => file.displayPath).join());
`;

test("npm install from a git URL gives the collector with its types, and the bridge", async (t) => {
  const compilerOptions = { module: "nodenext", strict: true, noEmit: true, skipLibCheck: true, types: ["node"] };
  const consumer = createProject(t, {
    "package.json": JSON.stringify({ type: "module" }),
    "tsconfig.json": JSON.stringify({ compilerOptions }),
    "main.ts": program,
  });
  allowNpm(consumer);
  consumer.run("npm", "install", `git+file://${publishSource(t).cwd}`);

  const user = createUser(t);
  const { sessionFile } = await assertRecordsAndUndoes(user, { bridge: consumer.path("node_modules/pi-timeline") });
  assert.equal(consumer.run("node", "main.ts", sessionFile, user.cwd), "new/file.txt");

  // As in any Pi extension that is written in TypeScript, Node's and Pi's types are at hand.
  mkdirSync(join(consumer.root, "node_modules"));
  for (const scope of ["@types", "@earendil-works"]) {
    symlinkSync(join(repository, "node_modules", scope), join(consumer.root, "node_modules", scope));
  }
  assert.equal(consumer.run(join(repository, "node_modules/.bin/tsc")), "");
});
