// Builds, then writes pi-timeline.vsix.
import { createVSIX } from "@vscode/vsce";
import "./build.mjs";

await createVSIX({
  packagePath: "pi-timeline.vsix",
  dependencies: false,
  allowMissingRepository: true,
  rewriteRelativeLinks: false,
});
