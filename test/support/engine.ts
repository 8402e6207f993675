// Runs the engine inside the test's process, where another system's facts can be injected and `fs` made to agree.
import fs from "node:fs";
import { OpenWorkspace } from "../../bridge/engine/open-workspace.ts";
import { Workspace } from "../../bridge/engine/working-copy/workspace.ts";
import { readSettings } from "../../core/settings.ts";

export const MACOS = {
  watcher: "recursive",
  foldsNames: true,
  hasFixedBirthTimes: false,
  smallestPlaceholder: 1,
  isWindows: false,
};
export const WINDOWS = { ...MACOS, smallestPlaceholder: 1024, isWindows: true };

/**
 * Records `change` as one prompt's call, which is open-ended unless `named` lists the paths that it writes. Returns a
 * function that undoes it, or does another `op`, and that carries the open workspace and its warnings.
 */
export async function record(project, platform, change, { named, watch = true, afterBaseline } = {}) {
  const warnings = [];
  const host = new Proxy(
    { warn: (text) => warnings.push(text) },
    { get: (own, name) => own[name] ?? (async () => []) },
  );
  const settings = { ...readSettings(undefined).settings, watch };
  const opened = new OpenWorkspace(new Workspace(project.cwd, project.agentDir, settings, platform), host);
  project.defer(() => opened.close());
  const outlines = [
    { id: "1", parent: null, kind: "user", key: "prompt", time: 0, sent: 0, text: "Work" },
    { id: "2", parent: "1", kind: "turn" },
    { id: "3", parent: "2", kind: "result", call: "call" },
  ];
  const session = opened.open({ id: "session", file: undefined, cwd: project.cwd, outlines, leaf: "3" });
  await opened.capture.takeBaseline();
  await afterBaseline?.(opened);
  await opened.capture.beginPrompt("prompt", "session", "prompt 1");
  await opened.capture.beginCall({
    id: "call",
    call: "call",
    command: "work",
    turn: "2",
    named: (named ?? []).map((path) => ({ path: project.path(path), deep: true })),
    isOpenEnded: !named,
  });
  change();
  await opened.capture.endCall("call", "ran", Date.now());
  await opened.capture.endPrompt();
  return Object.assign((action = { op: "undo" }) => opened.restorer.restore(session, action), { opened, warnings });
}

/** Lets `alter(stat, path)` change what `lstat` and its like say. A stat that was asked for as bigints has those. */
export function alterStats(t, alter) {
  for (const name of ["lstatSync", "statSync", "fstatSync"]) {
    const original = fs[name];
    t.mock.method(fs, name, (file, options) => {
      const stat = original(file, options);
      if (stat) alter(stat, typeof file === "number" ? fs.readlinkSync(`/proc/self/fd/${file}`) : String(file));
      return stat;
    });
  }
}
