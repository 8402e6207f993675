// Builds dist/. Where only `dependencies` are installed, as in Pi's install from git, it builds only what Pi runs.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { editorBundles, piBundles } from "./build/bundles.mjs";
import { writeLoader } from "./build/loader.mjs";
import { writeNotices } from "./build/notices.mjs";

const CODICONS = { viewer: "diff-multiple", transcript: "comment-discussion" };
const COLOURS = { light: "#424242", dark: "#c5c5c5" };

/** Writes the icons of the pages' tabs. VS Code 1.105 takes only a picture there, which cannot follow the theme's colour. */
function writeTabIcons() {
  for (const [page, codicon] of Object.entries(CODICONS)) {
    const picture = readFileSync(`node_modules/@vscode/codicons/src/icons/${codicon}.svg`, "utf8");
    for (const [theme, colour] of Object.entries(COLOURS))
      writeFileSync(`dist/webview/${page}-${theme}.svg`, picture.replaceAll("currentColor", colour));
  }
}

process.chdir(join(import.meta.dirname, ".."));
const tsc = "node_modules/typescript/bin/tsc";
const hasDevDependencies = existsSync(tsc);
const sourcemap = process.argv.includes("--source-maps");

rmSync("dist", { recursive: true, force: true });
const bundles = [...piBundles, ...(hasDevDependencies ? editorBundles : [])];
const results = await Promise.all(
  bundles.map((options) =>
    build({ bundle: true, metafile: true, logLevel: "warning", sourcemap, minify: !sourcemap, ...options }),
  ),
).catch(() => process.exit(1)); // esbuild has printed the errors.

writeLoader();
writeNotices(results.flatMap(({ metafile }) => Object.keys(metafile.inputs)));
if (hasDevDependencies) {
  writeTabIcons();
  execFileSync(process.execPath, [tsc, "-p", "tsconfig.types.json"], { stdio: "inherit" });
}
