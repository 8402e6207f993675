import assert from "node:assert/strict";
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
  const documented = new Set(all("docs/usage.md", /\*\*(.+?)\*\*/g).flat());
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
    all("docs/usage.md", /^\| `\/([\w-]+)`/gm)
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
