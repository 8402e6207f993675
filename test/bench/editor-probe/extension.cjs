// Each command writes its figure to $PROBE_FOLDER/<its name>.
const { writeFileSync } = require("node:fs");
const { join } = require("node:path");
const { setTimeout: sleep } = require("node:timers/promises");
const { commands, Position, TreeItem, Uri, window } = require("vscode");

const pathOf = (name) => join(process.env.PROBE_FOLDER, name);
const register = (name, measure) =>
  commands.registerCommand(`probe.${name}`, async () => writeFileSync(pathOf(name), JSON.stringify(await measure())));

function clocks() {
  const { user, system } = process.threadCpuUsage();
  return { ms: performance.now(), cpuMs: (user + system) / 1000 };
}

exports.activate = () => {
  // The least that an extension with a view can do.
  window.registerTreeDataProvider("probe.row", {
    getChildren: () => ["Only row"],
    getTreeItem: (row) => new TreeItem(row),
  });

  let watch;
  let worst = {};
  register("stall", () => {
    const result = worst;
    worst = { ms: 0, cpuMs: 0 };
    let last = clocks();
    clearInterval(watch);
    watch = setInterval(() => {
      const now = clocks();
      for (const clock of ["ms", "cpuMs"]) worst[clock] = Math.max(worst[clock], now[clock] - last[clock]);
      last = now;
    }, 5);
    return result;
  });

  // All the host's threads count, and so do VS Code's own extensions.
  register("idle", async () => {
    clearInterval(watch);
    await sleep(12_000); // V8 tidies its heap some seconds after work ends.
    const start = process.cpuUsage();
    await sleep(3000);
    const { user, system } = process.cpuUsage(start);
    return { ms: (user + system) / 1000 };
  });

  register("hover", async () => {
    const start = performance.now();
    const { uri } = window.activeTextEditor.document;
    const { length } = await commands.executeCommand("vscode.executeHoverProvider", uri, new Position(0, 1));
    return { ms: performance.now() - start, found: length > 0 };
  });

  // Types 50 characters at 20 a second, and then pauses.
  register("type", async () => {
    clearInterval(watch);
    const start = clocks().cpuMs;
    for (let key = 0; key < 50; key++) await Promise.all([commands.executeCommand("type", { text: "x" }), sleep(50)]);
    const typed = clocks().cpuMs;
    await sleep(1500);
    return { keyMs: (typed - start) / 50, pauseMs: clocks().cpuMs - typed };
  });

  // A click on it opens the next pair of plain files as a diff.
  let round = 0;
  commands.registerCommand("probe.diff", () => {
    const sides = ["left", "right"].map((side) => Uri.file(pathOf(`${side}-${round}.txt`)));
    round++;
    return commands.executeCommand("vscode.diff", ...sides);
  });
  Object.assign(window.createStatusBarItem(), { text: "Plain diff", command: "probe.diff" }).show();
};
