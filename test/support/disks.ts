// Real file systems of other kinds, each in an image of its own. Mounting one needs root, so these are for
// `npm test -- platforms` alone.
//
//   const project = createProjectOn(t, "NTFS", { "readme.md": "one\n" });   // as `createProject`, unmounted afterwards
import { execFileSync } from "node:child_process";
import { mkdirSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { findProgram } from "./programs.mjs";
import { createProject } from "./project.ts";

const DISKS = {
  /** Ignores case, as a Windows drive does under WSL. This driver lists every name in lower case, and keeps no modes. */
  NTFS: { format: ["mkntfs", "--fast", "--force"], type: "lowntfs-3g", options: "ignore_case,permissions" },
  /** Ignores case and lists names as they were spelled. It has no links and no modes. */
  exFAT: { format: ["mkfs.exfat"], type: "exfat-fuse", options: "rw" },
  /** Has times in whole seconds, and no birth times. */
  "old ext4": { format: ["mkfs.ext4", "-I", "128", "-O", "^has_journal"], type: "ext4", options: "rw" },
};

/** The image is sparse, so only what is written takes room. */
const IMAGE_BYTES = 2 ** 31;

const run = (program, ...args) => execFileSync(program, args, { stdio: "pipe" });

/** Mounts an empty disk at `folder` in the project's root, until the test ends. Returns that folder's path. */
export function mountDisk(project, kind, folder = "disk") {
  const { format, type, options } = DISKS[kind];
  const [path, image] = [join(project.root, folder), join(project.root, `${folder}.img`)];
  mkdirSync(path, { recursive: true });
  writeFileSync(image, "");
  truncateSync(image, IMAGE_BYTES);
  run(findProgram(format[0]), ...format.slice(1), image);
  // The kernel frees this loop device, and with it the image, once the disk is unmounted and its last file is closed.
  run("mount", "-t", type, "-o", `loop,${options}`, image, path);
  project.defer(() => run("umount", "--lazy", path));
  rmSync(image);
  return path;
}

/** A project whose workspace is on a disk of that kind. Its home folder, and so its store, is on the usual disk. */
export function createProjectOn(t, kind, files = {}) {
  const project = createProject(t, {}, { name: "disk/project" });
  project.write({ "./": null });
  mountDisk(project, kind);
  project.write({ "./": "", ...files });
  return project;
}
