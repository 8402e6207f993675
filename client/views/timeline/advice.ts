import { count, listNames, printable } from "../../../core/words.ts";
import type { Session } from "../../model/types.ts";
import type { Row } from "../row.ts";

const action = (label: string, icon: string, command: string, description?: string): Row => ({
  id: command,
  look: { label, description, icon: [icon, "textLink.foreground"], command: `piTimeline.${command}` },
});

/** What stands above the prompts while they are not being recorded: why, and what to do about it. */
export function adviceFor(
  { fault, bridge, isOpenElsewhere, file, history }: Session,
  mayReconnect = false,
): { message?: string; actions: Row[] } | undefined {
  if (fault) {
    // An invisible space after each slash lets a long path wrap.
    return {
      message: `History is incomplete: ${printable(fault).replace(/[/\\]/g, "$&\u200b")}.`,
      actions: [action("Show Log", "output", "showLog")],
    };
  }
  const last = history.items.at(-1);
  if (bridge || isOpenElsewhere || !last) return undefined;
  // A prompt that changed nothing also looks unrecorded once the store is gone.
  if (last.missing?.reason !== "unrecorded" || history.items.some((item) => item.missing?.reason === "cleaned")) {
    return file && !mayReconnect
      ? { actions: [action("Resume in Pi", "terminal", "resumePi", "not running")] }
      : undefined;
  }
  return {
    message: "Pi ran without the bridge, so it left no snapshots. To record your next prompts:",
    actions: [action("Start Pi", "terminal", "startPi"), action("Install Bridge", "plug", "installBridge")],
  };
}

export function driftRows({ drift }: Session): Row[] {
  if (drift.length === 0) return [];
  const look: Row["look"] = {
    label: "Out of sync",
    description: `click to sync ${count(drift.length, "file")}`,
    tooltip: `These files are not as this branch of the session left them: ${listNames(drift, 10)}.\nClick to sync them.`,
    icon: ["warning", "list.warningForeground"],
    context: "drift",
    command: "piTimeline.sync",
  };
  return [{ id: "drift", look }];
}
