// Builds dist/. Where only `dependencies` are installed, as in Pi's install from git, it builds only what Pi runs.
import { execFileSync } from "node:child_process";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { editorBundles, piBundles } from "./build/bundles.mjs";
import { writeLoader } from "./build/loader.mjs";
import { writeNotices } from "./build/notices.mjs";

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
if (hasDevDependencies) execFileSync(process.execPath, [tsc, "-p", "tsconfig.types.json"], { stdio: "inherit" });
