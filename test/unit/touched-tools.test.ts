import assert from "node:assert/strict";
import { test } from "node:test";
import { collect, file, listed, output, sh, summary, tool } from "./touched-entries.ts";

const exec = (input, details) => tool("exec_command", input, { details });
const rp = (call, args, result) => tool("rp", { call, args }, result);
const rpExec = (cmd, result) => tool("rp_exec", { cmd }, result);
const patchResult = (lists) => ({
  result: { changedFiles: [], createdFiles: [], deletedFiles: [], movedFiles: [], ...lists },
});
const trace = (id, name, input, more) => ({ id, name, input, status: "done", result: { content: [] }, ...more });
const cell = (name, details, more) =>
  tool(name, {}, { details: { cellId: "7", status: "result", ...details }, ...more });
const native = (id, name, input, status = "ok") => ({ id, name, arguments: input, status });

test("exec_command: aliases, null arguments and other shells", () => {
  assert.equal(summary([exec({ cmd: null, command: "rm a", workdir: null, working_directory: "sub" })]), "D sub/a");
  assert.equal(
    summary([exec({ cmd: "rm a", shell: "C:\\bin\\pwsh.exe" }), tool("powershell", { command: "rm b" })]),
    "",
  );
  assert.equal(summary([exec({ cmd: "rm a /b", workdir: 3 })]), "D /b, ?");
  assert.equal(summary([exec({ cmd: ["rm", "a"] })]), "?");
});

test("exec_command: a command that outlives its call is taken back if it fails", () => {
  const started = exec({ cmd: "make > log" }, { session_id: 4 });
  const ended = (exit_code) => tool("write_stdin", { session_id: 4 }, { details: { exit_code } });
  assert.equal(summary([started, ended(0)]), "W log");
  assert.equal(summary([started, ended(2)]), "");
});

test("apply_patch: CRLF, quoted headers, a pure move and unconfirmed headers", () => {
  const patch = [
    '*** Add File: @"new file"',
    "+x",
    "*** Update File: old",
    "*** Move to: moved",
    "*** Update File: failed",
    "@@",
    " *** Delete File: context",
    "*** Move to: misplaced",
  ].join("\r\n");
  const details = patchResult({
    changedFiles: ["new file", "old", "moved", "context"],
    createdFiles: ["moved"],
    deletedFiles: ["old", "context"],
    movedFiles: ["/srv/app/old -> ./moved"],
  });
  assert.equal(summary([tool("apply_patch", { patch }, { details, isError: true })]), "M moved, W new file");
  assert.equal(summary([tool("apply_patch", { patch })]), "?");
});

test("RepoPrompt: only its own results can say that an edit changed nothing", () => {
  const content = output("Edits APPLIED: 0");
  const cli = `rp-cli -c apply_edits -j '{"path":"/srv/app/b"}'; sed -i p c`;
  assert.equal(summary([rp("apply_edits", { path: "a" }, { content }), sh(cli, { content })]), "E c");
  assert.equal(summary([rp("read_file", { path: "a:3-9" }, { content })]), "R a");
});

test("rp_exec: its command language", () => {
  const chain = `call apply_edits {"path": "a", "search": "x; read no && y"}; file delete b 'c d' && cat "e f" 1 9`;
  assert.equal(summary([rpExec(chain)]), "E a, D b, D c d, R e f");
  assert.equal(summary([rpExec("file_actions --action move --path=a --new-path b; file move c d")]), "M b, M d");
  assert.equal(summary([rpExec(`call read_file '{"path":"a"}'; search x`)]), "R a");
  assert.equal(summary([rpExec("apply_edits --verbose --path a --search path=b")]), "E a");
  assert.equal(summary([rpExec("read a", { details: { exitCode: 1 } })]), "");
});

test("rp-cli: only literal absolute paths count", () => {
  assert.equal(summary([sh("rpce-cli -q --exec='read /srv/app/a 1 5 && file delete b'")]), "R a, ?");
  for (const json of ["-j @-", "-j x.json", '-j "$x"', ""])
    assert.equal(summary([sh(`rp-cli -c read_file ${json}`)]), "?");
  assert.equal(summary([sh("rp-cli -e tree; rp-cli -c file_search -j @x")]), "");
});

test("RepoPrompt roots are learned, a namesake wins, and a tie stays unresolved", () => {
  const rooted = rp("read_file", { path: "lib:src/a" });
  const edit = (root) => file("edit", `${root}/src/a`);
  assert.equal(summary([edit("/x"), rooted]), "RE /x/src/a");
  assert.equal(summary([rooted, edit("/x"), edit("/y/lib")]), "E /x/src/a, RE /y/lib/src/a");
  assert.equal(summary([rooted, edit("/x"), edit("/y")]), "E /x/src/a, E /y/src/a, R lib:src/a");
  assert.equal(summary([rooted, file("edit", "src/a")]), "R lib:src/a, E src/a");
  assert.equal(summary([rp("read_file", { path: "lib/src/a" }), edit("/y/lib")]), "RE /y/lib/src/a");
  assert.equal(summary([rp("read_file", { path: "lib/src/a" }), edit("/x")]), "E /x/src/a, R lib/src/a");
  assert.equal(summary([rp("read_file", { path: "root@12ab-34//src/a" }), edit("/srv/app")]), "RE src/a");
});

test("MCP tools count only on a RepoPrompt server", () => {
  assert.equal(summary([file("mcp__my-repoprompt__read_file", "app:a"), file("mcp__files__read_file", "b")]), "R a");
});

test("traces: a repeated move counts once, and a new cell may reuse ids", () => {
  const traces = [trace("1", "bash", { command: "mv a b" })];
  const steps = [cell("exec", { traces, status: "yielded" }), file("write", "a"), cell("wait", { traces })];
  assert.deepEqual(listed(collect(steps).rows()), ["W a", "M b"]);
  assert.equal(summary([...steps, cell("exec", { traces })]), "WM b");
});

test("traces: failures, and clipping where it matters", () => {
  const one = (...args) => summary([cell("exec", { traces: [trace("1", ...args)] }, { isError: true })]);
  assert.equal(one("read", { path: "a" }, { result: { details: { error: "no" } } }), "");
  assert.equal(one("write", { path: "a", trace_truncated: true }), "W a");
  assert.equal(one("write", { path: "a[value limit]" }), "?");
  assert.equal(one("rp", "[depth limit]"), "?");
  assert.equal(one("rp", { call: "apply_edits", args: { path: "a" } }, { result: { details: { diff: "+" } } }), "E a");
  assert.equal(one("exec_command", { cmd: "rm a", workdir: "su[value truncated]" }), "?");
  const details = patchResult({ deletedFiles: ["a", "[values omitted]"] });
  assert.equal(one("apply_patch", "*** Delete File: a\n*** Delete File: b", { result: { details } }), "D a, ?");
  assert.equal(summary([sh("echo '[circular]' > a")]), "W a");
});

test("a call that is both traced and among Pi's nested calls counts once, from the better source", () => {
  const command = "mv a b; touch a";
  const nestedCalls = {
    complete: true,
    calls: [native("x/1", "bash", { command }), native("x/2", "read", { path: "c" })],
  };
  for (const traced of [command, "mv [value truncated]"]) {
    const traces = [trace("1", "bash", { command: traced }, { nativeCallIds: ["x/1"] })];
    assert.equal(summary([cell("exec", { traces }, { nestedCalls })]), "W a, M b, R c");
  }
});

test("Pi's nested calls: a patch needs the live record, which also makes up for lost arguments", () => {
  const calls = [native("x/1", "apply_patch", { input: "*** Delete File: a" }), native("x/2", "write", undefined)];
  const nestedCalls = { complete: false, calls };
  assert.equal(summary([tool("codemode", {}, { nestedCalls })]), "?");
  const record = (toolCallId, path, operation) => ({ toolCallId, actions: [{ kind: "touch", path, operation }] });
  const filesTouched = {
    version: 1,
    incomplete: false,
    calls: [record("x/1", "a", "delete"), record("x/2", "b", "create")],
  };
  assert.equal(summary([tool("codemode", {}, { nestedCalls, details: { filesTouched } })]), "D a, W b");
  assert.equal(summary([cell("exec", { filesTouched: { ...filesTouched, version: 2 } })]), "?");
});
