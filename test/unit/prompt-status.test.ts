import assert from "node:assert/strict";
import { test } from "node:test";
import { canRevert, statusOf } from "../../client/model/status.ts";

const missing = { reason: "cleaned", detail: "" };

for (const [name, facts, status, isRevertable] of [
  ["a step", {}, "changed", true],
  ["a prompt that changed nothing", { isStep: false }, "no change", false],
  ["a prompt that changed only what is not covered", { isStep: false, uncovered: [{}] }, "changed", false],
  ["a running prompt with no record yet", { running: ["k"], missing }, "running", false],
  ["an undone step that was cleaned up", { undone: ["k"], missing }, "snapshot missing", false],
  ["a step that could not be compared", { isMissing: true }, "snapshot missing", false],
  ["an interrupted step", { died: true }, "interrupted", true],
  ["an interrupted step that was undone", { died: true, undone: ["k"] }, "undone", false],
  ["an interrupted step that was reverted", { died: true, isAllReverted: true }, "reverted", false],
  ["a revert", { kind: "restore" }, "changed", false],
  ["a step that changed only git", { changes: [] }, "changed", false],
]) {
  test(`${name} has the status "${status}", and ${isRevertable ? "can" : "cannot"} be reverted`, () => {
    const { running = [], undone = [], died = false, isMissing, isAllReverted, ...more } = facts;
    const session = {
      bridge: { running },
      history: { stacks: { undone: new Set(undone) } },
      wasInterrupted: () => died,
    };
    const args = [
      session,
      { kind: "prompt", key: "k", isStep: true, changes: more.isStep === false ? [] : [{}], uncovered: [], ...more },
      { isMissing, isAllReverted },
    ];
    assert.deepEqual([statusOf(...args), canRevert(...args)], [status, isRevertable]);
  });
}
