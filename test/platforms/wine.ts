// Windows' own Node under Wine, with an MSYS2 bash for Pi's shell tool.
import { execFileSync, spawnSync } from "node:child_process";
import { join } from "node:path";
import { findProgram } from "../support/programs.mjs";

/** Makes a Windows installation in the project's root. Returns the `node` command and the `env` that run on it. */
export function installWindows(project) {
  const wine = findProgram("wine");
  const env = {
    WINEPREFIX: join(project.root, "windows"),
    WINEDEBUG: "-all",
    // Wine would offer to download its .NET and its browser, and add entries to the user's menus.
    WINEDLLOVERRIDES: "mscoree=;mshtml=;winemenubuilder.exe=",
    // Wine takes the encoding of file names from the locale.
    LC_ALL: "C.UTF-8",
    DISPLAY: undefined,
    WINDOWS_BASH: `Z:${findProgram("bash.exe")}`,
  };
  const options = { env: { ...process.env, ...env }, stdio: "ignore" } as const;
  project.defer(() => {
    for (const flag of ["--kill", "--wait"]) spawnSync(findProgram("wineserver"), [flag], options);
  });
  execFileSync(wine, ["wineboot", "--init"], options);
  execFileSync(wine, ["winecfg", "-v", "win10"], options);
  return { node: [wine, findProgram("node.exe")], env };
}
