// Runs one task of find.ts with the code that a window runs, and prints its times. The CPU time is this thread's.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { TextDocument } from "vscode-languageserver-textdocument";
import { Authors } from "../../client/blame/authors.ts";
import { OtherSessions } from "../../client/blame/other-sessions.ts";
import { fileHistory } from "../../core/history/file-history.ts";
import { PromptIndex } from "../../core/history/search.ts";
import { Store } from "../../core/store/store.ts";

const [storeFolder, workspace, task] = process.argv.slice(2);
const [kind, path] = task.split(" ");
const index = new PromptIndex(Store.read(storeFolder));
const promptIndex = () => index.refresh().then(() => index);
const times = [];

async function time(row, action) {
  const [start, cpu] = [performance.now(), process.threadCpuUsage()];
  const result = await action();
  const { user, system } = process.threadCpuUsage(cpu);
  times.push({ row, ms: performance.now() - start, cpuMs: (user + system) / 1000 });
  return result;
}

if (kind === "search") {
  const search = async (query) => (await promptIndex()).search(query, 100).total;
  assert.equal(await time("first search", () => search("needle42.")), 1);
  assert.ok((await time("next search", () => search("compute file-1"))) > 1);
} else if (kind === "history") {
  const versions = await time(`history of ${path}`, async () => fileHistory(await promptIndex(), path));
  assert.ok(versions.length > 0);
} else {
  const [authors, others, file] = [new Authors(), new OtherSessions(), join(workspace, path)];
  authors.setBranch({ session: "new", workspace, storeFolder, keys: [], unrevertable: [], moves: [] });
  const document = TextDocument.create(pathToFileURL(file).href, "", 1, readFileSync(file, "utf8"));
  const moves = [];
  const ask = async (...request) =>
    JSON.parse(JSON.stringify(await others.itemsOf({ id: "new", promptIndex }, moves, ...request)));
  assert.equal(await time(`first hover in ${path}`, () => authors.ofAnySession(document, 0, ask)), undefined);
  const line = path === "busy.ts" ? 1 : 50;
  assert.ok(await time(`next hover in ${path}`, () => authors.ofAnySession(document, line, ask)));
}
console.log(JSON.stringify(times));
