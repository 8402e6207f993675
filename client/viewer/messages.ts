import type { Static, TProperties } from "bundled-typebox";
import * as Type from "bundled-typebox";
import type { FileDiff } from "../diff/layout.ts";

// All that the extension and its two pages say to each other. The pages import only the types.

const message = <K extends string, P extends TProperties>(type: K, properties: P) =>
  Type.Object({ type: Type.Literal(type), ...properties });
const oneOf = <T extends string>(...values: T[]) => Type.Union(values.map((value) => Type.Literal(value)));

const Index = Type.Integer({ minimum: 0 });
/** Lines from 0, end excluded. */
const Range = Type.Object({ start: Index, end: Index });

const Scope = oneOf("prompt", "upTo");
export type Scope = Static<typeof Scope>;

/** What a page shows. VS Code keeps it across a window reload. */
export const Place = Type.Object({
  session: Type.Optional(Type.String()),
  key: Type.Optional(Type.String()),
  scope: Type.Optional(Scope),
});
export type Place = Static<typeof Place>;

const Extent = Type.Object({ more: Index, unfolded: Type.Array(Range, { maxItems: 2000 }) });

/** Sent by the Diff Viewer. `view` and `version` say what the reader saw, so that a late click does nothing. */
export const FromViewer = Type.Union([
  message("step", { by: Type.Integer() }),
  message("go", { number: Index }),
  message("pick", {}),
  message("scope", { scope: Scope }),
  message("followTimeline", {}),
  message("filter", { text: Type.String() }),
  message("moreFiles", {}),
  message("promptAction", { view: Type.String(), action: oneOf("showInChat", "openChanges", "revertPrompt") }),
  message("fileDiff", { version: Type.String(), path: Type.String(), extent: Extent }),
  message("fileAction", {
    version: Type.String(),
    path: Type.String(),
    action: oneOf("openDiff", "openFile", "revertFile", "revertHunk"),
    lines: Type.Optional(Range),
  }),
]);
export type FromViewer = Static<typeof FromViewer>;
export type FileAction = Extract<FromViewer, { type: "fileAction" }>["action"];

export type Mark = "changed" | "unchanged" | "missing" | "running";

export interface Stop {
  number: number;
  mark: Mark;
  title: string;
}

export interface Badge {
  label: string;
  detail: string;
}

export interface FileRow {
  path: string;
  /** Differs whenever the view or the file's diff does. */
  version: string;
  kind: "added" | "modified" | "deleted" | "renamed";
  name: string;
  folder: string;
  from: string | undefined;
  badges: Badge[];
  /** Its contents are not sent until the reader asks. */
  isFolded: boolean;
  /** What reverts since have left of the file. Its diff marks the changes that they took out. */
  reverted: string | undefined;
  canOpen: boolean;
  canRevert: boolean;
  canRevertHunks: boolean;
}

export interface PromptView {
  /** Differs whenever the session, the prompt or the scope does. */
  id: string;
  scope: Scope;
  number: number;
  text: string;
  time: number;
  badges: Badge[];
  canRevert: boolean;
  snapshots: { from: string; to: string } | undefined;
  /** Where "Up to this prompt" starts. A fork always says. */
  baseline: string | undefined;
  /** Sentences on what is not covered. */
  notes: string[];
  /** How many files changed, or why none are shown. */
  summary: string;
  /** Set in place of files. */
  blank: { icon: string; detail: string } | undefined;
  total: number;
  filter: string;
  /** The first of the files that match the filter. */
  files: FileRow[];
  hasMoreFiles: boolean;
}

/** `place` is for the page to keep. */
export type ToPage = { type: "place"; place: Place } | { type: "empty"; title: string; detail: string };

export type ToViewer =
  /** The row of prompts is its first `kept` as they were, then these. */
  | { type: "stops"; kept: number; stops: Stop[] }
  | { type: "prompt"; prompt: PromptView; otherSession: string | undefined }
  | { type: "fileDiff"; version: string; path: string; diff: FileDiff }
  | { type: "reveal"; path: string };

/** Sent by the transcript. */
export const FromTranscript = Type.Union([
  message("more", { side: oneOf("earlier", "later") }),
  message("call", { id: Type.String() }),
  message("openDiffViewer", { key: Type.String() }),
]);
export type FromTranscript = Static<typeof FromTranscript>;

export type Part =
  | { kind: "user" | "answer" | "event" | "error"; text: string }
  | { kind: "aside"; title: string; text: string }
  | { kind: "call"; id: string; name: string; subject: string; status: "done" | "failed" | "unanswered" };

/** A prompt and all that follows it on the branch, up to the next. */
export interface Exchange {
  key: string;
  number: number;
  time: number;
  badges: Badge[];
  hasChanges: boolean;
  parts: Part[];
}

export interface CallDetail {
  input: [name: string, value: string][];
  output: string | undefined;
}

export type ToTranscript =
  | { type: "exchanges"; session: string; exchanges: Exchange[]; earlier: number; later: number }
  | { type: "call"; id: string; detail: CallDetail }
  | { type: "reveal"; key: string };
