import assert from "node:assert/strict";
import { test } from "node:test";
import { canRevert, statusOf } from "../../client/model/status.ts";

const missing = { reason: "cleaned", detail: "" };
const revert = (action, left = []) => ({ kind: "restore", left, action: { op: "revert", ...action } });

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
  ["a step that a revert took out", { undo: [revert({ prompt: "k" })] }, "reverted", false],
  ["a step of which a revert took one file", { undo: [revert({ prompt: "k", paths: ["a"] })] }, "changed", true],
  ["a step whose revert left a file", { undo: [revert({ prompt: "k" }, ["a"])] }, "changed", true],
  ["a step beside one that was reverted", { undo: [revert({ prompt: "other" })] }, "changed", true],
  ["a step before a revert with no stored action", { undo: [{ kind: "restore" }] }, "changed", true],
  ["a revert", { kind: "restore" }, "changed", false],
  ["a step that changed only git", { changes: [] }, "changed", false],
]) {
  test(`${name} has the status "${status}", and ${isRevertable ? "can" : "cannot"} be reverted`, () => {
    const { running = [], undone = [], undo = [], died = false, isMissing, isAllReverted, ...more } = facts;
    const session = {
      bridge: { running },
      history: { stacks: { undo, undone: new Set(undone) } },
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
