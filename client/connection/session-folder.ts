import { randomUUID } from "node:crypto";
import { existsSync, readFileSync, realpathSync, renameSync, statSync, writeFileSync } from "node:fs";
import { removeFile } from "../../core/files.ts";
import { realPath } from "../../core/locations.ts";

/** Makes sure that `pi --session` will open this session in `cwd`. Throws, with the cause as a clause, if it cannot. */
export function prepareToOpen(file: string, cwd: string): void {
  // Given a file that is gone, Pi would make an empty session in its place.
  if (!existsSync(file)) throw new Error(`the session file ${file} is gone`);
  if (!existsSync(cwd)) throw new Error(`the session's folder ${cwd} is gone`);
  pointSessionAt(file, cwd);
}

/**
 * Makes a session file name `cwd` as its folder, if its project has moved there. Pi runs a session only in the folder
 * that the file's first line names, and has no option to choose another. Every other line is kept byte for byte.
 */
function pointSessionAt(file: string, cwd: string): void {
  const bytes = readFileSync(file);
  const start = bytes.indexOf("{");
  const end = bytes.indexOf("\n", start);
  const header = JSON.parse(bytes.toString("utf8", start, end));
  if (realPath(header.cwd) === realPath(cwd)) return;

  const target = realpathSync(file);
  const draft = `${target}.${randomUUID()}.draft`;
  try {
    const moved = Buffer.concat([Buffer.from(JSON.stringify({ ...header, cwd })), bytes.subarray(end)]);
    writeFileSync(draft, moved, { mode: statSync(target).mode, flush: true });
    if (statSync(target).size !== bytes.length) throw new Error("a Pi is still writing to this session");
    renameSync(draft, target);
  } finally {
    removeFile(draft);
  }
}
