// Each command writes its figure to $PROBE_FOLDER/<its name>.
const { writeFileSync } = require("node:fs");
const { join } = require("node:path");
const { monitorEventLoopDelay } = require("node:perf_hooks");
const { setTimeout: sleep } = require("node:timers/promises");
const { commands, Position, Uri, window } = require("vscode");

const pathOf = (name) => join(process.env.PROBE_FOLDER, name);
const register = (name, measure) =>
  commands.registerCommand(`probe.${name}`, async () => writeFileSync(pathOf(name), JSON.stringify(await measure())));

exports.activate = () => {
  const delays = monitorEventLoopDelay({ resolution: 5 });
  register("stall", () => {
    const ms = delays.max / 1e6;
    delays.reset();
    delays.enable();
    return { ms };
  });

  // All the host's threads count, and so do VS Code's own extensions.
  register("idle", async () => {
    delays.disable();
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

  // A click on it opens the next pair of plain files as a diff.
  let round = 0;
  commands.registerCommand("probe.diff", () => {
    const sides = ["left", "right"].map((side) => Uri.file(pathOf(`${side}-${round}.txt`)));
    round++;
    return commands.executeCommand("vscode.diff", ...sides);
  });
  Object.assign(window.createStatusBarItem(), { text: "Plain diff", command: "probe.diff" }).show();
};
