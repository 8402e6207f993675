import assert from "node:assert/strict";
import { relative } from "node:path";
import { test } from "node:test";
import { createEditTool, createWriteTool } from "@earendil-works/pi-coding-agent";
import { effectsOf } from "../../core/touched/named-paths.ts";
import { createProject } from "../support/project.ts";

const effects = (tool, input, cwd = "/p") => effectsOf(tool, input, cwd, { HOME: "/home/u" });

/** Sorted and relative. A path whose contents may change ends in "/**". */
const named = (tool, input) =>
  effects(tool, input)
    .named.map(({ path, deep }) => path.replace("/p/", "") + (deep ? "/**" : ""))
    .sort()
    .join(" ");

test("each writing tool names its targets", () => {
  assert.equal(named("write", { path: "../up" }), "/up");
  assert.equal(named("edit", { path: "file:///p/a%20b" }), "a b");
  assert.equal(named("exec_command", { cmd: "rm a", workdir: "sub" }), "sub/a/**");
  assert.equal(named("apply_patch", "*** Update File: a\n*** Move to: b\n*** Delete File: c\n"), "a b c");
  assert.equal(named("rp_exec", { cmd: "file move p:a b && file create elsewhere:c" }), "a/** b");
});

test("what is only read, a device and a malformed call name nothing", () => {
  assert.equal(named("read", { path: "a" }), "");
  assert.equal(named("bash", { command: "cat a < b > /dev/null; sed -n p c; perl d; dd if=e of=/dev/sda" }), "");
  assert.equal(named("write", { path: "/dev/stdout" }), "");
  assert.equal(named("powershell", { command: "cat a" }), "");
  for (const input of [null, 1, { path: {} }, { path: "file://host/%" }, { path: "a\0" }]) {
    assert.equal(named("write", input), "");
  }
});

test("only a folder whose contents may change is deep", () => {
  assert.equal(named("bash", { command: "cp a /tmp" }), "/tmp /tmp/a/**");
  assert.equal(named("bash", { command: "rsync -a a/ b" }), "b/**");
  assert.equal(named("bash", { command: "mkdir -m 700 a; chmod 600 b; chmod -R u+w c" }), "a b c/**");
  assert.equal(named("bash", { command: "cd sub && mv a b/" }), "sub/a/** sub/b/** sub/b/a/**");
});

test("only Pi's own write, edit and bash can be known to write no more than they name", () => {
  const rows = [
    ["write", { path: "a" }, false],
    ["edit", { path: "~/a" }, false],
    ["bash", { command: "ls" }, false],
    ["write", {}, true],
    ["write", { path: "/dev/stdout" }, true],
    ["edit", { path: "file://host/%" }, true],
    ["edit", { path: "a\0" }, true],
    ["bash", null, true],
    ["read", { path: "a" }, true],
    ["powershell", { command: "ls" }, true],
    ["exec_command", { cmd: "ls" }, true],
    ["apply_patch", "*** Delete File: c\n", true],
    ["constructor", { path: "a" }, true],
  ];
  for (const [tool, input, expected] of rows) {
    assert.equal(effects(tool, input).isOpenEnded, expected, `${tool} ${JSON.stringify(input)}`);
  }
  assert.equal(effects("write", { path: "a" }, "").isOpenEnded, true);
});

test("write names one spelling, and edit names the path as written before the others", () => {
  assert.equal(named("write", { path: "~/it's" }), "/home/u/it's");
  assert.deepEqual(
    effects("edit", { path: "it's" }, "/p's").named.map(({ path }) => path),
    ["/p's/it's", "/p's/it\u2019s"],
  );
});

test("the file that Pi's real edit or write changes was named", async (t) => {
  const spellings = {
    "it's": "it\u2019s",
    "caf\u00e9": "cafe\u0301",
    "d'\u00e9cran": "d\u2019e\u0301cran",
    "at 9 PM.png": "at 9\u202FPM.png",
    "a\u00A0b": "a b",
    "c\u3000d": "c\u3000d",
    "@scope/e": "@scope/e",
  };
  const project = createProject(t);
  for (const [typed, onDisk] of Object.entries(spellings)) {
    for (const path of [typed, `file://${project.cwd}/${encodeURI(typed)}`]) {
      for (const tool of [createEditTool(project.cwd), createWriteTool(project.cwd)]) {
        project.write({ [onDisk]: "old" });
        const input = { path, content: "new", edits: [{ oldText: "old", newText: "new" }] };
        const before = project.state();
        await tool.execute("id", input);
        const changed = Object.entries(project.state()).filter(([name, state]) => before[name] !== state);
        const paths = effects(tool.name, input, project.cwd).named.map((one) => one.path);
        assert.equal(changed.length, 1);
        assert.ok(paths.includes(project.path(changed[0][0])), `${tool.name} ${path}`);
        project.write({ [changed[0][0]]: null });
      }
    }
  }
});

const WINDOWS_ENV = { USERPROFILE: "C:\\u", TEMP: "C:\\u\\Temp" };

/** As `named`, in `C:\p`, and with slashes. */
const namedOnWindows = (tool, command) =>
  effectsOf(tool, { command }, "C:\\p", WINDOWS_ENV)
    .named.map(({ path, deep }) => path.replace("C:\\p\\", "").replaceAll("\\", "/") + (deep ? "/**" : ""))
    .sort()
    .join(" ");

test("the paths of Git Bash are named as Windows knows them", () => {
  const rows = {
    "echo > /c/p/a; echo > /d/b": "D:/b a",
    "echo > /tmp/a": "C:/tmp/a C:/u/Temp/a",
    "cd /tmp && echo > a": "C:/tmp/a C:/u/Temp/a",
    "echo > /c/tmp/a; echo > /tmpl": "C:/tmp/a C:/tmpl",
    'echo > ~/a; echo > "$HOME/b"': "C:/u/a C:/u/b",
  };
  for (const [command, expected] of Object.entries(rows))
    assert.equal(namedOnWindows("bash", command), expected, command);
});

test("PowerShell names the targets that its text spells out, and is always open-ended", () => {
  const rows = [
    ["Remove-Item -Recurse -Force .\\dist", "dist/**"],
    ["rm a, 'b c' -r -fo -ErrorAction SilentlyContinue; DEL -Path:d", "a/** b c/** d/**"],
    ["Remove-Item -LiteralPath 'it''s' -Confirm:$false", "it's/**"],
    ["Remove-Item *.env", "*.env/**"],
    ['Set-Content .env "A=1"; Add-Content -Value x -Path ..\\up', ".env C:/up"],
    ["(Get-Content a) -replace 'x', 'y' | Set-Content -Encoding utf8 b", "b"],
    ["Set-Content -Value (Get-Content a) b", "b"],
    ["'x' | Out-File -Append -FilePath $env:temp\\a; 1 > ~\\b; 2 >> \"$HOME\\c\"", "C:/u/Temp/a C:/u/b C:/u/c"],
    ["npm test 2>&1 > out.txt; npm ci 2>$null *>all.txt", "all.txt out.txt"],
    ["New-Item -ItemType File -Path src -Name a.ts; mkdir b; ni -Name c", "b c src/a.ts"],
    ["Move-Item a b", "a/** b b/a/**"],
    ["Copy-Item -Destination D:\\b -Recurse src\\a", "D:/b D:/b/a/**"],
    ["Rename-Item src\\a -NewName b", "src/a/** src/b/**"],
    ["cd src; rm a; Set-Location $where; rm b; rm C:\\c", "C:/c/** src/a/**"],
    ["if (Test-Path a) { Remove-Item a `\n -Force }\r\n$made = New-Item b", "a/** b"],
    ["@'\nrm a\n'@ | Set-Content b # rm c\n<# rm d #>", "b"],
    ['Remove-Item $a, "$b\\c", (Join-Path d e), @f; Remove-Item Env:G, HKCU:\\H', ""],
    ["Remove-Item a -WhatIf; Remove-Item b -Include *.tmp; ls c | Remove-Item", ""],
    ["Get-Content a; echo 'rm b > c'; git rm d", ""],
    ["rm 'unclosed; ((((", "unclosed/**"],
  ];
  for (const [command, expected] of rows) {
    assert.equal(namedOnWindows("powershell", command), expected, command);
    assert.equal(effects("powershell", { command }).isOpenEnded, true);
  }
});

test("on Windows, a path below the folder of Git Bash makes a call open-ended", () => {
  const isOpenEnded = (command) => effects("bash", { command }, "C:\\p").isOpenEnded;
  const commands = ["rm a > /dev/null", "rm /c/p/a", "rm /tmp/a", "cd /tmp && rm a"];
  assert.deepEqual(commands.map(isOpenEnded), [false, false, true, true]);
});

const COMMANDS = [
  "false && rm a || rm b",
  "if false; then rm a; elif true; then echo 1 > b; fi",
  "cd missing; rm a",
  "cd missing || rm a",
  "if false; then cd dir; fi; rm a",
  "cp a dir; mv b dir",
  "cp -r dir other; cp -r dir other",
  "cp -b a b; mv --suffix=.old b a",
  "cp --parents dir/c empty",
  "sed -i.bak s/a/b/ a; sed -i'old-*' s/b/c/ b",
  "perl -pi.orig -e s/a/b/ a",
  "mkdir new; rmdir empty; ln -s a link; ln -s ../a dir; ln -s dir/c",
  "chmod -R 700 dir; chmod -w a; chmod u+x b",
  "truncate -s 0 a; dd if=b of=copy; install -m 755 b dir; sort -o sorted b",
  "x=$(rm a); cat <(touch new); eval 'rm b'",
  "tidy() { rm c; }; cd dir && tidy",
  "cat > new <<END\n$(rm a)\nEND",
];

test("every path that real bash changes was named", (t) => {
  for (const command of COMMANDS) {
    const project = createProject(t, { a: "a\n", b: "b\n", "dir/c": "c\n", "empty/": "" });
    const before = project.state();
    project.run("bash", "-c", command);
    const after = project.state();
    const changed = Object.keys({ ...before, ...after }).filter((path) => before[path] !== after[path]);
    // All that is in a folder is new if the folder is.
    const isNew = (path) => !(relative(project.cwd, path) in before);
    const names = effectsOf("bash", { command }, project.cwd, project.env).named;
    const covers = (file) =>
      names.some(({ path, deep }) => file === path || ((deep || isNew(path)) && file.startsWith(`${path}/`)));
    const missed = changed.map(project.path).filter((file) => !covers(file));
    // A folder made on the way to a named path needs no name of its own.
    const unexplained = missed.filter((file) => !names.some(({ path }) => path.startsWith(`${file}/`)));
    assert.notDeepEqual(changed, [], command);
    assert.deepEqual(unexplained, [], command);
  }
});
