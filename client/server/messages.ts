import type { Move, Work } from "../../core/text/lineage.ts";

// What the window tells the language server, beyond the Language Server Protocol.

/** A prompt or a restore. `text` is the start of a prompt. */
export interface WorkMessage extends Work {
  key: string;
  number: number;
  text: string;
}

/** Works that are new or have changed. They take effect with the next branch. */
export const WORKS = "piTimeline/works";

export interface BranchMessage {
  session: string;
  workspace: string;
  storeFolder: string;
  /** Oldest first. */
  keys: string[];
  /** The keys of the prompts that have not ended. */
  running: readonly string[];
  moves: readonly Move[];
}

/** The branch to answer from, or null for none, which also closes the store. */
export const BRANCH = "piTimeline/branch";

/** The only commands that a hover may link to. */
export const COMMANDS = {
  diff: "piTimeline.openDiff",
  chat: "piTimeline.showInChat",
  revert: "piTimeline.revertHunk",
};
