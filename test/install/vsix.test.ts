import assert from "node:assert/strict";
import { globSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { parse } from "marked";
import { createProfile, installExtension } from "../support/code-server.ts";
import { repository } from "../support/project.ts";
import { assertRecordsAndUndoes, createUser } from "./installing.ts";

test("the VSIX is under 5 MB, holds only what runs, has no broken link, and its bridge works", async (t) => {
  assert.ok(statSync(join(repository, "pi-timeline.vsix")).size < 5_000_000);
  const user = createUser(t);
  const profile = createProfile(user);
  await installExtension(user, profile);
  const [folder] = globSync(join(profile.folder, "extensions/pi-timeline.*"));

  const files = globSync("**", { cwd: folder }).filter((path) => statSync(join(folder, path)).isFile());
  assert.ok(files.includes("dist/client/syntax/worker.mjs"));
  assert.deepEqual(
    files.filter((path) => !/^(media\/|dist\/client\/syntax\/[\w-]+\.mjs$|(readme|changelog)\.md$)/i.test(path)).sort(),
    [
      "LICENSE.txt",
      "dist/bridge/index.js",
      "dist/bridge/main.cjs",
      "dist/bridge/package.json",
      "dist/bridge/worker.cjs",
      "dist/client/diff-worker.cjs",
      "dist/client/extension.cjs",
      "dist/client/language-client.cjs",
      "dist/client/review-worker.cjs",
      "dist/client/server.cjs",
      "dist/client/touched-worker.cjs",
      "dist/third-party-notices.txt",
      "dist/webview/codicon.ttf",
      "dist/webview/main.css",
      "dist/webview/main.js",
      "dist/webview/transcript-dark.svg",
      "dist/webview/transcript-light.svg",
      "dist/webview/viewer-dark.svg",
      "dist/webview/viewer-light.svg",
      "package.json",
    ],
  );
  const notices = readFileSync(join(folder, "dist/third-party-notices.txt"), "utf8");
  for (const library of [
    "@shikijs/core",
    "@shikijs/langs",
    "marked",
    "ws",
    "diff",
    "@sinclair/typebox",
    "@vscode/codicons",
    "vscode-languageclient",
  ]) {
    assert.match(notices, new RegExp(`^${library} \\d`, "m"));
  }

  const { contributes, icon } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const steps = contributes.walkthroughs.flatMap(({ steps }) => steps.map(({ media }) => media.markdown));
  assert.ok(files.includes(icon));
  for (const page of ["readme.md", "changelog.md", ...steps]) {
    const html = parse(readFileSync(join(folder, page), "utf8"), { async: false });
    assert.match(html, /^<h\d>/, page);
    for (const [, attribute, address] of html.matchAll(/<\w[^>]* (href|src|srcset)="([^"]*)"/g)) {
      // Only a walkthrough can show a picture that ships with the extension.
      const isShipped = attribute === "src" && steps.includes(page) && files.includes(join(dirname(page), address));
      assert.ok(isShipped || /^(https:|#)/.test(address), `${page}: ${address}`);
    }
  }

  await assertRecordsAndUndoes(user, { bridge: join(folder, "dist/bridge") });
});
