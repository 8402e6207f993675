import type { FileChange } from "../../core/changes.ts";
import type { Prompt } from "../../core/history/history.ts";
import type { ParentPrompt } from "../../core/protocol.ts";
import type { Settings } from "../../core/settings.ts";
import type { Range } from "../../core/text/hunks.ts";
import type { BisectHost } from "./bisect/bisector.ts";
import type { SessionStart } from "./restore/open-session.ts";
import type { RestoreHost } from "./restore/restorer.ts";

// What Pi's thread and the worker tell each other. The worker's own methods are those of `Engine`.

export interface OpenRequest {
  /** The name that /recover goes by in this Pi. */
  recoverCommand: string;
  agentDir: string;
  settings: Settings;
  session: SessionStart;
  /** The session was forked from the one that was open before. */
  isFork: boolean;
  /** No prompt will come, so no baseline is needed. */
  isHeadless: boolean;
  /** The prompts whose tools started this Pi. */
  parents: ParentPrompt[];
  /** Pi runs in its terminal UI. */
  isInteractive: boolean;
}

export interface Status {
  workspace: string;
  /** The id of the store, once it is open. */
  store?: string;
  undo: number;
  redo: number;
  /** How many files have pending changes. It is absent until they have been counted. */
  pending?: number | undefined;
  /** What is out of sync with the branch, such as "2 files and git". It is empty if nothing is. */
  drift: string;
  /** The prompts that run, or wait for their last sweep. */
  running: string[];
  /** How long the sweep before an open-ended call takes, where one is needed. */
  sweepMs?: number | undefined;
  storeFolder?: string;
  /** While all of these exist, the store is the one that was opened. */
  storeFiles?: string[];
  /** Why nothing can be recorded, as a clause. */
  fault?: string | undefined;
  /** The fault is that the project is no longer where Pi works. */
  hasMoved?: boolean;
}

/** A step as the F8 window shows it. */
export interface StepView {
  key: string;
  title: string;
  files: Pick<FileChange, "path" | "kind" | "from" | "unsure">[];
  /** How the step left git, if it changed that. */
  git: string[];
  missing: string | undefined;
}

/** A prompt as /rewind lists it. */
export interface PromptView extends Pick<Prompt, "key" | "entry" | "last" | "number" | "text"> {
  files: number;
  changedGit: boolean;
  isUndone: boolean;
  isMissing: boolean;
}

/** What /diff asks for: the pending changes or the net change of some prompts, at or below any of some stored paths. */
export interface DiffRequest {
  prompts?: string[] | undefined;
  paths?: string[] | undefined;
}

/** Some pending changes, as /keep and /reject name them. `lines` count from 0 in the file as it is now. */
export interface PickRequest {
  paths?: string[] | undefined;
  lines?: Range;
  takesWholeHunks?: boolean;
}

/** Runs on Pi's thread. */
export interface Host extends RestoreHost, BisectHost {
  status(status: Status): void;
  /** These records changed in the store, or any did. */
  changed(keys: string[] | undefined, files: string[]): void;
  /** A prompt needs its `step` entry. */
  stepped(prompt: string, store: string, failed: string | undefined): void;
  warn(message: string): void;
}
