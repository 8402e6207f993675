import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

function noticeOf(folder) {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const texts = readdirSync(folder)
    .filter((file) => /^(licen[sc]e|notice)/i.test(file))
    .map((file) => readFileSync(join(folder, file), "utf8").trim());
  if (texts.length === 0) throw new Error(`${name} is bundled, but has no licence file to ship with it.`);
  return [`${name} ${version} (${license})`, ...texts].join("\n\n");
}

/** Writes the licences of the libraries that the given bundle inputs belong to. */
export function writeNotices(inputs) {
  const folders = new Set(inputs.flatMap((input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? []));
  const notices = ["Pi Timeline bundles these libraries.", ...[...folders].sort().map(noticeOf)];
  writeFileSync("dist/third-party-notices.txt", `${notices.join(`\n\n${"-".repeat(80)}\n\n`)}\n`);
}
