// Builds, then writes pi-timeline.vsix.
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { createVSIX } from "@vscode/vsce";
import "./build.mjs";

const { repository } = JSON.parse(readFileSync("package.json", "utf8"));

/** vsce points relative links and pictures at the repository, and fails on any that would be broken. */
function writePage(name) {
  const input = readFileSync(name);
  const page = repository ? input : execFileSync(process.execPath, ["scripts/build/extension-page.mjs"], { input });
  writeFileSync(`dist/client/${name}`, page);
  return `dist/client/${name}`;
}

await createVSIX({
  packagePath: "pi-timeline.vsix",
  dependencies: false,
  allowMissingRepository: true,
  readmePath: writePage("README.md"),
  changelogPath: writePage("CHANGELOG.md"),
});
