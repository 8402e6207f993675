import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import manifest from "../../package.json" with { type: "json" };
import { repository } from "../support/project.ts";

const { menus, commands, viewsWelcome, submenus = [] } = manifest.contributes;

// code-server turns on every proposed API, so an editor test cannot tell that a menu is missing for users.
const STABLE_MENUS = [
  "commandPalette",
  "comments/comment/context",
  "comments/comment/title",
  "comments/commentThread/context",
  "comments/commentThread/title",
  "editor/context",
  "editor/lineNumber/context",
  "editor/title",
  "editor/title/context",
  "explorer/context",
  "scm/change/title",
  "view/item/context",
  "view/title",
  "webview/context",
];

test("the manifest uses only stable menus and asks for no proposed API", () => {
  const allowed = [...STABLE_MENUS, ...submenus.map(({ id }) => id)];
  assert.deepEqual(
    Object.keys(menus).filter((key) => !allowed.includes(key)),
    [],
  );
  assert.equal(manifest.enabledApiProposals, undefined);
});

test("menus and welcome views name only declared commands, and each button has an icon", () => {
  const declared = new Map(commands.map((entry) => [entry.command, entry]));
  const items = Object.entries(menus).flatMap(([menu, entries]) => entries.map((entry) => ({ menu, ...entry })));
  const linked = viewsWelcome.flatMap(({ contents }) => contents.match(/(?<=\(command:)piTimeline[\w.]+/g) ?? []);
  const named = [...items.flatMap(({ command }) => command ?? []), ...linked];
  assert.deepEqual(
    named.filter((command) => !declared.has(command)),
    [],
  );
  const buttons = items.filter(
    ({ menu, group }) => /^(view|editor)\/(title|item\/context)$/.test(menu) && /^(inline|navigation)/.test(group),
  );
  assert.deepEqual(
    buttons.filter(({ command }) => command && !declared.get(command).icon),
    [],
  );
});

test("the types are those of the oldest VS Code that the extension asks for, which the language client accepts", () => {
  assert.equal(manifest.engines.vscode, `^${manifest.devDependencies["@types/vscode"]}`);
  const { engines } = JSON.parse(
    readFileSync(join(repository, "node_modules/vscode-languageclient/package.json"), "utf8"),
  );
  assert.ok(engines.vscode.localeCompare(manifest.engines.vscode, "en", { numeric: true }) <= 0, engines.vscode);
});
