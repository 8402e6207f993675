import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { COMMANDS } from "../../bridge/pi/commands.ts";
import { Settings } from "../../core/settings.ts";
import { repository } from "../support/project.ts";

const read = (path) => readFileSync(join(repository, path), "utf8");
const all = (path, pattern) => [...read(path).matchAll(pattern)].map((match) => match.slice(1));
const { contributes, scripts } = JSON.parse(read("package.json"));
const pages = ["README.md", ...globSync("docs/*.md", { cwd: repository })];

test("the manual has every palette command, and no command that the manifest lacks", () => {
  const documented = new Set(["docs/usage.md", "docs/editor.md"].flatMap((page) => all(page, /\*\*(.+?)\*\*/g).flat()));
  const hidden = new Set(
    contributes.menus.commandPalette.flatMap(({ command, when }) => (when === "false" ? command : [])),
  );
  const titles = (commands) => new Set(commands.map(({ title }) => title));
  assert.deepEqual([...documented.difference(titles(contributes.commands))], []);
  assert.deepEqual(
    [...titles(contributes.commands.filter(({ command }) => !hidden.has(command))).difference(documented)],
    [],
  );
});

test("the manual has exactly the bridge's commands", () => {
  assert.deepEqual(
    all("docs/terminal.md", /^\| `\/([\w-]+)`/gm)
      .flat()
      .sort(),
    Object.keys(COMMANDS).sort(),
  );
});

test("the manual has exactly the settings, with their defaults", () => {
  const declared = [
    ...Object.entries(Settings.properties).map(([key, schema]) => [`timeline.${key}`, schema]),
    ...Object.entries(contributes.configuration.properties),
  ];
  assert.deepEqual(
    all("docs/settings.md", /^\| `([\w.]+)` \| `(.*?)` \|/gm).sort(),
    declared.map(([key, schema]) => [key, JSON.stringify(schema.default)]).sort(),
  );
});

test("every link and npm script that a page names exists", () => {
  for (const page of pages) {
    for (const [link] of all(page, /\]\((?!https:)([^)#]+)/g))
      assert.ok(existsSync(join(repository, dirname(page), link)), `${page}: ${link}`);
    for (const [script] of all(page, /npm run (\w+)/g)) assert.ok(script in scripts, `${page}: ${script}`);
  }
});

test("every link to a heading finds it", () => {
  const anchorOf = ([heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-");
  for (const page of [...pages, "CHANGELOG.md"]) {
    for (const [file, anchor] of all(page, /\]\(([\w./-]*)#([^)]+)\)/g)) {
      const anchors = all(file ? join(dirname(page), file) : page, /^#+ (.+)/gm).map(anchorOf);
      assert.ok(anchors.includes(anchor), `${page}: ${file}#${anchor}`);
    }
  }
});

test("the extension's page keeps no relative link or picture, and all else", () => {
  const script = join(repository, "scripts/build/extension-page.mjs");
  const untouched = "[Pi](https://example.com/pi) [up](#limits) ![a](https://example.com/a.png) `[a](b)`";
  for (const [input, page] of [
    [untouched, untouched],
    ["| [The `git` page](docs/git.md#undo) |\n|---|", "| The `git` page (`docs/git.md`) |\n|---|"],
    ["- See [docs/git.md](docs/git.md).", "- See docs/git.md."],
    ['A ![two\nlines](a.png "Title") [![small](b.png)](big.png) B', "A   B"],
    ["[Usage][u] ![Shot][s]\n\n[u]: usage.md\n[s]: s.png", "Usage (`usage.md`) \n\n"],
    ['<p><a href="docs/a.md">A</a><img width="9" src="a.png"></p>', "<p><a>A</a></p>"],
  ]) {
    assert.equal(execFileSync(process.execPath, [script], { input, encoding: "utf8" }), page);
  }
});
