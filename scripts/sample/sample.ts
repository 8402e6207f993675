// The sample that `npm start` opens and `npm run screenshot` pictures.
import { cpSync } from "node:fs";
import { join } from "node:path";
import { createProfile } from "../../test/support/code-server.ts";
import { createProject } from "../../test/support/project.ts";
import { teach } from "../../test/support/script.ts";
import { files } from "./files.ts";
import { played, suggested } from "./prompts.ts";

/** A project, and an editor profile that starts Pi in it. */
export function createSample(scope, settings = {}) {
  // In its home folder, the project has a short path in Pi's footer.
  const project = createProject(scope, files, { name: "home/coffee-cart" });
  project.commit("Price an order");
  for (const script of [...played, suggested]) teach(project, ...script);
  project.settings({
    defaultProvider: "scripted",
    defaultModel: "scripted-model",
    quietStartup: true,
    extensions: [join(import.meta.dirname, "player.ts")],
  });
  project.env.MODEL_LATENCY_MS = "300";

  const profile = createProfile(project, { "piTimeline.piPath": join(project.home, "bin/pi"), ...settings });
  cpSync(join(import.meta.dirname, "opener"), join(profile.folder, "extensions/opener"), { recursive: true });
  return { project, profile };
}
