import { test } from "node:test";
import { createProject } from "../support/project.ts";
import { rerun } from "./rerun.ts";
import { installWindows } from "./wine.ts";

test("Pi and the bridge work on Windows' Node, under Wine", async (t) => {
  const project = createProject(t);
  await rerun(t, project, "platforms/windows-scenes.ts", installWindows(project));
});
