// Preloaded into Pi, in every thread. It makes the workspace look like one whose watcher only gives hints, as on macOS
// and Windows. $HINTS is how many milliseconds late they come, or "never". To make a sweep as slow as that of a large
// tree, each `lstat` of the file that is named $SLOW_FILE takes $SLOW_MS.
const fs = require("node:fs");
const { basename } = require("node:path");
const { isMainThread } = require("node:worker_threads");

const { HINTS, SLOW_FILE, SLOW_MS } = process.env;
const { lstatSync, statfsSync, watch } = fs;
/** A file system that the engine does not know, and so does not trust to report every change. */
const UNKNOWN = 0;

if (!isMainThread) {
  fs.statfsSync = (...args) => Object.assign(statfsSync(...args), { type: UNKNOWN });
  if (HINTS !== "0") {
    fs.watch = (...args) => {
      const listener = args.pop();
      return watch(...args, (...event) => HINTS !== "never" && setTimeout(listener, Number(HINTS), ...event).unref());
    };
  }
  if (SLOW_FILE) {
    const nobody = new Int32Array(new SharedArrayBuffer(4));
    fs.lstatSync = (path, ...rest) => {
      if (basename(String(path)) === SLOW_FILE) Atomics.wait(nobody, 0, 0, Number(SLOW_MS));
      return lstatSync(path, ...rest);
    };
  }
  require("node:module").syncBuiltinESMExports();
}
