import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { globSync, symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { repository } from "../support/project.ts";
import {
  allowNpm,
  assertRecordsAndUndoes,
  assertStartsWithoutWarning,
  createUser,
  publishSource,
} from "./installing.ts";

/** Serves a repository on a free loopback port, with one `git daemon` for each connection. */
async function serveWithGit(source) {
  const daemon = ["daemon", "--inetd", "--export-all", "--log-destination=none", `--base-path=${source.root}`];
  const server = createServer({ pauseOnConnect: true }, (socket) => {
    spawn("git", daemon, { env: source.env, stdio: [socket, socket, "inherit"] }).on("exit", () => socket.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  source.defer(() => server.close());
  return `git:git://127.0.0.1:${server.address().port}/owner/pi-timeline`;
}

const piInstall = ({ cwd, env }, source) => promisify(execFile)("pi", ["install", source], { cwd, env });

test("pi install of the npm tarball's contents", async (t) => {
  const source = publishSource(t);
  symlinkSync(join(repository, "node_modules"), source.path("node_modules"));
  source.run("npm", "pack", "--offline");
  const [tarball] = globSync(source.path("*.tgz"));
  const unexpected = source
    .run("tar", "-tzf", tarball)
    .split("\n")
    .filter(
      (path) =>
        !/^package\/(dist\/(bridge\/|touched\/|.*\.d\.ts$|third-party)|[A-Z]+(\.md)?$|package\.json$)/.test(path),
    );
  assert.deepEqual(unexpected, []);

  const user = createUser(t);
  user.run("tar", "-xzf", tarball, "-C", user.root);
  const { stderr } = await piInstall(user, join(user.root, "package"));
  assert.equal(stderr, "");
  await assertRecordsAndUndoes(user);
  await assertStartsWithoutWarning(t, user);
});

test("pi install of a git URL builds the bridge without the development dependencies", async (t) => {
  const user = createUser(t);
  allowNpm(user);
  await piInstall(user, await serveWithGit(publishSource(t)));
  const installed = globSync(join(user.agentDir, "git/**/node_modules/{esbuild,typescript,@earendil-works/*}"));
  assert.deepEqual(
    installed.map((path) => path.split("node_modules/").at(-1)),
    ["esbuild"],
  );
  await assertRecordsAndUndoes(user);
  await assertStartsWithoutWarning(t, user);
});
