// Preloaded into Pi, in every thread. While the file $CRASH_PLAN exists, each write to the disk or the store, and each
// run of git, is counted in $CRASH_PLAN.count, and the process is killed just before the one whose number the plan holds.
const fs = require("node:fs");
const { isMainThread } = require("node:worker_threads");

const plan = process.env.CRASH_PLAN;
const { closeSync, existsSync, fstatSync, openSync, readFileSync, writeSync } = fs;
let isCounting = false;

function count() {
  if (isCounting || !existsSync(plan)) return;
  isCounting = true;
  const fd = openSync(`${plan}.count`, "a");
  writeSync(fd, ".");
  if (fstatSync(fd).size >= Number(readFileSync(plan, "utf8"))) process.kill(process.pid, "SIGKILL");
  closeSync(fd);
  isCounting = false;
}

function intercept(owner, names) {
  for (const name of names) {
    const original = owner[name];
    owner[name] = function (...args) {
      count();
      return original.apply(this, args);
    };
  }
}

intercept(fs, ["appendFileSync"]);
if (!isMainThread) {
  const { DatabaseSync, StatementSync } = require("node:sqlite");
  intercept(fs, [
    "open",
    "writeFileSync",
    "ftruncateSync",
    "unlinkSync",
    "mkdirSync",
    "rmdirSync",
    "chmodSync",
    "fchmodSync",
    "symlinkSync",
  ]);
  // A write is made in two halves, so that a kill can fall inside it.
  fs.writeSync = (fd, bytes, ...rest) => {
    const [offset, length, position] = rest;
    if (typeof position !== "number") return writeSync(fd, bytes, ...rest);
    const half = length >> 1;
    count();
    const written = writeSync(fd, bytes, offset, half, position);
    if (written < half) return written;
    count();
    return half + writeSync(fd, bytes, offset + half, length - half, position + half);
  };
  intercept(fs.promises, ["rename"]);
  intercept(require("node:child_process"), ["spawn"]);
  intercept(DatabaseSync.prototype, ["exec"]);
  intercept(StatementSync.prototype, ["run"]);
}
require("node:module").syncBuiltinESMExports();
