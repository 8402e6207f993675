// A process in a PID namespace of its own stands for one in a container that shares the user's Pi folder.
import assert from "node:assert/strict";
import { utimesSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { startPi } from "../support/pi.ts";
import { createProject, repository } from "../support/project.ts";
import { write } from "../support/script.ts";
import { until } from "../support/wait.ts";
import { startWindow, windowFiles } from "../support/window-model.ts";

const CONTAINED_NODE = '#!/bin/sh\nexec unshare --pid --mount-proc --kill-child node "$@"\n';

const OPEN_WINDOW = `
  import { ConnectionServer } from ${JSON.stringify(join(repository, "client/connection/server.ts"))};
  const server = new ConnectionServer({ agentDir: process.argv[1] });
  await server.publish([]);
  server.dispose();`;

test("a window outlasts one that opens in a container, and a Pi in a container connects to it", async (t) => {
  const project = createProject(t, { "a.txt": "old\n", "../node": { content: CONTAINED_NODE, mode: 0o755 } });
  const runtime = project.path("../node");
  const { sessions } = await startWindow(project);
  const [file] = windowFiles(project);
  utimesSync(file.path, 0, 0);
  project.run(runtime, "--input-type=module", "--eval", OPEN_WINDOW, project.agentDir);
  assert.deepEqual(windowFiles(project), [file]);

  const pi = await startPi(project, { runtime });
  await pi.prompt("Renew", write("a.txt", "new\n"));
  const { pid } = await until(() => sessions.current?.bridge);
  assert.equal(pid, 1);
  await sessions.current.request("restore", { action: { op: "undo" } });
  assert.equal(project.read("a.txt"), "old\n");
});
