// The benchmark's baseline, as a Pi extension: the common way to take checkpoints, a git index of its own that is
// written as a tree on both sides of each prompt. It borrows the project's objects and index, and checks nothing.
import { execFile } from "node:child_process";
import { cpSync, existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { getAgentDir } from "@earendil-works/pi-coding-agent";

export default function privateIndex(pi) {
  const gitDir = join(getAgentDir(), "private-index");
  const steps = [];
  let applied = 0;
  let start: string;

  async function git(...args) {
    const options = ["--git-dir", gitDir, "--work-tree", ".", "-c", "feature.manyFiles=true"];
    return (await promisify(execFile)("git", [...options, ...args], { maxBuffer: Infinity })).stdout.trim();
  }
  async function checkpoint() {
    await git("add", "--all");
    return git("write-tree");
  }
  const checkOut = (tree) => git("read-tree", "-u", "--reset", tree);

  pi.on("session_start", async () => {
    await git("init", "--quiet");
    if (!existsSync(".git/index")) return;
    cpSync(".git/index", join(gitDir, "index"), { preserveTimestamps: true });
    writeFileSync(join(gitDir, "objects/info/alternates"), join(process.cwd(), ".git/objects"));
  });
  pi.on("before_agent_start", async () => {
    start = await checkpoint();
  });
  pi.on("agent_settled", async () => {
    const end = await checkpoint();
    if (end !== start) steps.splice(applied++, Infinity, { start, end });
  });
  pi.registerCommand("undo", { handler: () => applied > 0 && checkOut(steps[--applied].start) });
  pi.registerCommand("redo", { handler: () => applied < steps.length && checkOut(steps[applied++].end) });
}
