import assert from "node:assert/strict";
import { test } from "node:test";
import { findPi, keptOpenOnFailure, launchOf } from "../../client/connection/find-pi.ts";

const machine = (platform, home, env) => (programs) => ({
  platform,
  home,
  env,
  isProgram: (path) => programs.includes(path),
});
const mac = machine("darwin", "/Users/u", { PATH: ".::node_modules/.bin:/usr/bin:/tools" });
const windows = machine("win32", "C:\\Users\\u", {
  PATH: '.;"C:\\Program Files\\nodejs";C:\\npm',
  APPDATA: "C:\\Users\\u\\AppData\\Roaming",
  ComSpec: "C:\\Windows\\cmd.exe",
});

test("Pi is looked for on the PATH, then where installers put it, and never in the project", () => {
  assert.equal(findPi("", mac(["/tools/pi", "/opt/homebrew/bin/pi"])), "/tools/pi");
  assert.equal(findPi("", mac(["/opt/homebrew/bin/pi"])), "/opt/homebrew/bin/pi");
  assert.equal(findPi("", mac(["pi", "./pi", "node_modules/.bin/pi"])), undefined);
});

test("the setting overrides the look-up, with no falling back", () => {
  const programs = mac(["/tools/pi", "/tools/pi-next", "/Users/u/my tools/pi", "bin/pi"]);
  assert.equal(findPi(' "~/my tools/pi" ', programs), "/Users/u/my tools/pi");
  assert.equal(findPi("pi-next", programs), "/tools/pi-next");
  assert.equal(findPi("/nowhere/pi", programs), undefined);
  assert.equal(findPi("bin/pi", programs), undefined);
});

test("on Windows, pi.cmd is found and npm's shell script is not", () => {
  const npm = windows(["C:\\npm\\pi", "C:\\npm\\pi.cmd"]);
  for (const setting of ["", "C:\\npm\\pi", "C:\\npm\\pi.cmd"]) assert.equal(findPi(setting, npm), "C:\\npm\\pi.cmd");
  for (const path of ["C:\\Program Files\\nodejs\\pi.exe", "C:\\Users\\u\\AppData\\Roaming\\npm\\pi.cmd"]) {
    assert.equal(findPi("", windows([path])), path);
  }
});

test("a batch file gets its arguments through variables, and a program directly", () => {
  assert.deepEqual(launchOf("C:\\a b\\pi.cmd", ["C:\\100%PATH% & co"], windows([])), {
    program: "C:\\Windows\\cmd.exe",
    args: '/d /v:off /s /c ""%PI_TIMELINE_WORD_0%" "%PI_TIMELINE_WORD_1%""',
    env: { PI_TIMELINE_WORD_0: "C:\\a b\\pi.cmd", PI_TIMELINE_WORD_1: "C:\\100%PATH% & co" },
  });
  assert.deepEqual(launchOf("C:\\pi.exe", ["a&b"], windows([])), { program: "C:\\pi.exe", args: ["a&b"], env: {} });
});

test("on Windows, a terminal's launch pauses after a failure, for a batch file and for a program", () => {
  for (const pi of ["C:\\pi.cmd", "C:\\pi.exe"]) {
    assert.deepEqual(keptOpenOnFailure(launchOf(pi, ["a&b"], windows([])), ["Advice."], windows([])), {
      program: "C:\\Windows\\cmd.exe",
      args: '/d /v:off /s /c ""%PI_TIMELINE_WORD_0%" "%PI_TIMELINE_WORD_1%" || (echo Advice.& pause)"',
      env: { PI_TIMELINE_WORD_0: pi, PI_TIMELINE_WORD_1: "a&b" },
    });
  }
});

test("a Pi that is off the PATH finds the node beside it", () => {
  assert.deepEqual(launchOf("/tools/pi", [], mac([])).env, {});
  assert.match(launchOf("/nvm/bin/pi", [], mac([])).env.PATH, /^\/nvm\/bin:.*\/usr\/bin:\/tools$/);
});
