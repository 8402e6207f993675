// Finding things in a workspace of 200 sessions and 10,000 prompts. The sessions and the store are generated, as Pi
// would take minutes to make them. Each figure is from a new process, so nothing is compiled or cached yet.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { fileState } from "../../core/file-state.ts";
import { PromptIndex } from "../../core/history/search.ts";
import { Store } from "../../core/store/store.ts";
import { createProject, withScope } from "../support/project.ts";
import { storeOf } from "../support/timeline.ts";
import { range, sourceText } from "./trees.ts";

const PROMPTS_IN_SESSION = 50;
const FILES = 200;

/** Each prompt rewrites a line of one of 200 files. One in ten also rewrites a line of busy.ts. */
function generate(project, store, sessions) {
  const files = new Map();
  const stateOf = (lines) => fileState(0o644, store.contents.put(Buffer.from(lines.join(""))));
  function changeTo(path, serial) {
    const lines = files.get(path) ?? sourceText(path, 200).split(/(?<=\n)/);
    files.set(path, lines);
    const before = stateOf(lines);
    // The first line stays as it was, so a hover on it goes through every version.
    lines[1 + ((serial * 7) % 199)] = sourceText(serial, 1);
    return { path, before, after: stateOf(lines) };
  }
  for (const number of range(sessions)) {
    const [session, file] = [`session-${number}`, join(project.root, `sessions/${number}.jsonl`)];
    const timeOf = (serial) => new Date(Date.UTC(2026, 0, 1) + serial * 60_000).toISOString();
    const entries = [];
    for (const serial of range(PROMPTS_IN_SESSION).map((at) => number * PROMPTS_IN_SESSION + at)) {
      const timestamp = timeOf(serial);
      const add = (id, message) =>
        entries.push({ type: "message", id, parentId: entries.at(-1)?.id ?? null, timestamp, message });
      const [key, turn] = [`u${serial}@${timestamp}`, `a${serial}`];
      add(`u${serial}`, { role: "user", content: `Prompt ${serial}\n${sourceText(key, 6)}needle${serial}.` });
      add(turn, { role: "assistant", content: [{ type: "toolCall", id: "call", name: "edit", arguments: {} }] });
      add(`r${serial}`, { role: "toolResult", toolCallId: "call", content: sourceText(0, 1).repeat(150) });
      const paths = [`src/file-${serial % FILES}.ts`, ...(serial % 10 === 0 ? ["busy.ts"] : [])];
      const changes = paths.map((path) => changeTo(path, serial));
      store.prompts.put(key, session, { session, finished: true });
      store.calls.put(`${key}#0`, key, { turn, call: "call", changes, uncovered: [], snapshot: "" });
      store.use(session, [key]);
    }
    const header = { type: "session", version: 3, id: session, cwd: project.cwd, timestamp: entries[0].timestamp };
    project.write({ [file]: [header, ...entries].map((entry) => `${JSON.stringify(entry)}\n`).join("") });
    store.sessions.put(session, session, { file, cwd: project.cwd, drift: [], masked: [] });
  }
  for (const [path, lines] of files) project.write({ [path]: lines.join("") });
}

export async function find(figures, { scaled, rounds }) {
  await withScope(async (scope) => {
    const project = createProject(scope);
    const store = new Store(storeOf(project), "write");
    project.defer(() => store.close());
    store.db.transaction(() => generate(project, store, scaled(200)));
    const measure = (task, suffix = "") => {
      const args = [join(import.meta.dirname, "find-probe.ts"), store.folder, project.cwd, task];
      for (const { row, ms, cpuMs } of JSON.parse(execFileSync(process.execPath, args, { encoding: "utf8" }))) {
        figures.column("elapsed").add(`${row}${suffix}, ms`, ms);
        figures.column("CPU").add(`${row}${suffix}, ms`, cpuMs);
      }
    };
    measure("search", ", before any Pi has summarised the sessions");
    await new PromptIndex(store, { saves: true }).saveStale();
    store.db.checkpoint("TRUNCATE");
    for (const _ of range(rounds)) {
      for (const task of ["search", "history src/file-7.ts", "history busy.ts", "hover src/file-7.ts", "hover busy.ts"])
        measure(task);
    }
  });
}
