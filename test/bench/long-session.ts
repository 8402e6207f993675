// Whether a prompt costs more late in a session than early. Pi's own cost grows, so compare with bare Pi.
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { ConnectionServer } from "../../client/connection/server.ts";
import { createProject, withScope } from "../support/project.ts";
import { write } from "../support/script.ts";
import { until } from "../support/wait.ts";
import { BARE, OURS, withContender } from "./contenders.ts";
import { commitAndPack, range, sourceText, writeSources } from "./trees.ts";

const FIRST = 10;

/** A window's end of the link, which only listens. Returns a count of the bytes that it has received. */
async function listenAsWindow(project) {
  const sockets = [];
  const remember = ({ socket }) => sockets.push(socket);
  subscribe("net.server.socket", remember);
  const ignore = () => {};
  const server = new ConnectionServer({
    agentDir: project.agentDir,
    listener: { stateChanged: ignore, entriesArrived: ignore, storeChanged: ignore, closed: ignore },
    editors: { unsaved: () => [] },
    log: console.error,
    mismatch: console.error,
  });
  project.defer(() => {
    unsubscribe("net.server.socket", remember);
    server.dispose();
  });
  await server.publish([project.cwd]);
  return () => sockets.reduce((sum, { bytesRead }) => sum + bytesRead, 0);
}

async function measure(run, files, { scaled, rounds }, isLinked) {
  const received = await listenAsWindow(run.project);
  await run.start();
  if (isLinked) await until(received);
  let number = 1;
  const next = () => run.prompt(`Prompt ${number}`, write(files[number % files.length], sourceText(number++, 5)));
  for (const from of [FIRST, Math.max(scaled(1000), FIRST + rounds)]) {
    while (number < from) await next();
    run.pi.records.length = 0;
    await run.probe("stalls");
    for (const _ of range(rounds)) {
      const before = await run.pause().then(received);
      await run.time(`prompt ${from}`, next);
      if (isLinked) run.add(`prompt ${from}, bytes to the window`, (await run.pause().then(received)) - before);
    }
    run.add(`longest stall of Pi's thread at prompt ${from}, ms`, (await run.probe()).stallMs);
    if (isLinked) {
      for (const command of ["undo", "redo"]) {
        await run.afterPause(`${command} after prompt ${from}`, () => run.pi.command(`/${command}`));
      }
    }
    run.add(`peak memory at prompt ${from}, MB`, (await run.probe()).peakMb);
  }
  await run.time("restart in that session", () => run.pi.restart());
}

export async function longSession(figures, options) {
  for (const contender of [BARE, OURS]) {
    await withScope(async (scope) => {
      const project = createProject(scope);
      const files = writeSources(project, "src", 200);
      commitAndPack(project);
      await withContender(contender, project.cwd, figures, (run) => measure(run, files, options, contender === OURS));
    });
  }
}
