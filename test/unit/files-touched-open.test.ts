import assert from "node:assert/strict";
import { test } from "node:test";
import { codeCommand } from "../../bridge/pi/files-touched.ts";

test("on Windows the path is quoted for cmd, and refused if cmd would interpret it", () => {
  assert.deepEqual(codeCommand("C:\\my app\\(a).ts", "win32"), [
    "cmd",
    ["/d", "/s", "/c", '"code -g "C:\\my app\\(a).ts""'],
  ]);
  for (const character of '&|<>^%"\r\n')
    assert.throws(() => codeCommand(`C:\\a${character}b`, "win32"), /cannot be given/);
});
