// Generated workspaces. The same arguments always give the same bytes.
import { hash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";

export const range = (count) => Array.from({ length: count }, (_, index) => index);

/** Lines that look like code, and differ with the seed. */
export function sourceText(seed, lines) {
  const line = (index) => {
    const id = hash("md5", `${seed} ${index}`);
    return `export const value_${id.slice(0, 6)} = compute("${id.slice(6, 14)}", ${index});\n`;
  };
  return range(lines).map(line).join("");
}

/** Writes source files of 1 to 10 KB, 15 to a folder, and returns their paths. */
export function writeSources(project, folder, count) {
  return range(count).map((index) => {
    const path = `${folder}/part-${Math.floor(index / 450)}/module-${Math.floor(index / 15)}/file-${index}.ts`;
    project.write({ [path]: sourceText(path, 20 + ((index * 37) % 170)) });
    return path;
  });
}

/** Commits everything, with the objects packed as in a clone. */
export function commitAndPack(project) {
  project.commit();
  project.git("repack", "-adq", "--window=0");
}

/** Lets the files grow old enough for git to trust its index, so that no contender pays for the one before it. */
export async function settle(project) {
  await sleep(1100);
  if (project.exists(".git")) project.git("status", "--porcelain");
}
