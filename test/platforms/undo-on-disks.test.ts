// The tests of undo again, with their temporary folder, and so the workspace and the store, on another kind of disk.
import { test } from "node:test";
import { mountDisk } from "../support/disks.ts";
import { createProject } from "../support/project.ts";
import { MOVED_IN, rerun } from "./rerun.ts";

const FILES = ["pi/capture", "pi/restore", "pi/history-model", "pi/reverts-and-previews", "unit/in-place"];

const LEFT_OUT = {
  NTFS: {
    "pi/capture": {
      ...MOVED_IN,
      "a name that is not UTF-8": "NTFS cannot hold such a name",
      "with the watcher off": "this disk is swept with the watcher on too",
    },
    "pi/restore": { "a restore that fails half-way": "it needs `chattr`, which NTFS lacks" },
  },
  "old ext4": {
    "pi/capture": {
      ...MOVED_IN,
      "a renamed folder goes back with all":
        "its ignored files are too young to be told from new ones; see disks.test.ts",
    },
  },
};

for (const [kind, leftOut] of Object.entries(LEFT_OUT)) {
  for (const file of FILES) {
    test(`${file}, on ${kind}`, (t) => {
      const project = createProject(t);
      const env = { TMPDIR: mountDisk(project, kind), SEEDS: process.env.SEEDS ?? "1-2" };
      return rerun(t, project, `${file}.test.ts`, { env, leftOut: leftOut[file] });
    });
  }
}
