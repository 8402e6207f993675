// A Pi extension whose /probe reports on Pi's process: peak memory, and CPU time and longest stall since the last.
import { readFileSync } from "node:fs";
import { monitorEventLoopDelay } from "node:perf_hooks";

/** On Linux `maxRSS` starts from the size of the parent process. */
const peakKb = () =>
  process.platform === "linux"
    ? Number(/VmHWM:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"))[1])
    : process.resourceUsage().maxRSS;

export default function probe(pi) {
  const delays = monitorEventLoopDelay({ resolution: 5 });
  let cpu = process.cpuUsage();
  pi.registerCommand("probe", {
    /** With "stalls", watches Pi's thread until the next probe. That wakes it, so it is off by default. */
    handler(args, ctx) {
      const { user, system } = process.cpuUsage(cpu);
      ctx.ui.notify(
        JSON.stringify({ peakMb: peakKb() / 1024, cpuMs: (user + system) / 1000, stallMs: delays.max / 1e6 }),
      );
      cpu = process.cpuUsage();
      delays.reset();
      delays[args === "stalls" ? "enable" : "disable"]();
    },
  });
}
