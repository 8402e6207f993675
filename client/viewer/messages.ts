import type { Static, TProperties } from "bundled-typebox";
import * as Type from "bundled-typebox";
import type { FileDiff } from "../../core/diff/layout.ts";
import type { DiffTokens } from "../syntax/tokens.ts";

// These are all the messages between the extension and its two pages. The pages import only the types.

const message = <K extends string, P extends TProperties>(type: K, properties: P) =>
  Type.Object({ type: Type.Literal(type), ...properties });
const oneOf = <T extends string>(...values: T[]) => Type.Union(values.map((value) => Type.Literal(value)));

const Index = Type.Integer({ minimum: 0 });
/** Lines are counted from 0, and the end is excluded. */
const Range = Type.Object({ start: Index, end: Index });

const DiffScope = oneOf("prompt", "upTo", "pending");
export type DiffScope = Static<typeof DiffScope>;

/** The session, prompt and scope that a page shows. VS Code keeps them across a window reload. */
export const PageSelection = Type.Object({
  session: Type.Optional(Type.String()),
  key: Type.Optional(Type.String()),
  scope: Type.Optional(DiffScope),
});
export type PageSelection = Static<typeof PageSelection>;

const DiffExtent = Type.Object({ more: Index, unfolded: Type.Array(Range, { maxItems: 2000 }) });

/** Sent by the Diff Viewer. `view` and `version` say what the reader saw, so that a late click does nothing. */
export const FromViewer = Type.Union([
  message("step", { by: Type.Integer() }),
  message("go", { number: Index }),
  message("pick", {}),
  message("scope", { scope: DiffScope }),
  message("followTimeline", {}),
  message("filter", { text: Type.String() }),
  message("moreFiles", {}),
  message("promptAction", {
    view: Type.String(),
    action: oneOf("showInChat", "openChanges", "revertPrompt", "keepAll", "rejectAll", "openAllPending"),
  }),
  message("fileDiff", { version: Type.String(), path: Type.String(), extent: DiffExtent }),
  message("fileAction", {
    version: Type.String(),
    path: Type.String(),
    action: oneOf(
      "openDiff",
      "openFile",
      "revertFile",
      "revertHunk",
      "keep",
      "reject",
      "cancelRejects",
      "comment",
      "showPromptsOfChange",
    ),
    /** The id of one pending item. */
    item: Type.Optional(Type.String()),
    lines: Type.Optional(Range),
  }),
]);
export type FromViewer = Static<typeof FromViewer>;
export type PromptAction = Extract<FromViewer, { type: "promptAction" }>["action"];
export type FileAction = Extract<FromViewer, { type: "fileAction" }>["action"];

export type PromptMark = "changed" | "unchanged" | "undone" | "reverted" | "missing" | "running";

export interface PromptTab {
  number: number;
  mark: PromptMark;
  title: string;
}

export interface Badge {
  label: string;
  detail: string;
  /** It is drawn so as to stand out from the other badges. */
  isWarning?: boolean;
}

/** A pending item. One with a `label` is about the whole file, and the others are hunks. */
export interface PendingRow {
  id: string;
  label: string | undefined;
  prompts: string;
  reject: "waiting" | "running" | undefined;
}

export interface FileRow {
  path: string;
  /** This changes whenever the view or the file's diff does. */
  version: string;
  kind: "added" | "modified" | "deleted" | "renamed";
  name: string;
  folder: string;
  from: string | undefined;
  badges: Badge[];
  /** The diff of a folded file is not sent until the reader unfolds it. */
  isFolded: boolean;
  /** This changes whenever what reverts took out of the file does. Its diff marks those changes. */
  reverted: string;
  canOpen: boolean;
  canRevert: boolean;
  canRevertHunks: boolean;
  /** Given only in the scope "Pending". */
  pending?: PendingRow[];
}

export interface ViewerPrompt {
  /** This changes whenever the session, the prompt or the scope does. */
  id: string;
  scope: DiffScope;
  number: number;
  text: string;
  time: number;
  badges: Badge[];
  canRevert: boolean;
  snapshots: { from: string; to: string } | undefined;
  /** Says where "Up to this prompt" starts. In a fork it is given in either scope. */
  baseline: string | undefined;
  /** Sentences on what is not covered. */
  notes: string[];
  /** How many files changed, or why none are shown. */
  summary: string;
  /** What to show when there are no files. */
  blank: { icon: string; detail: string } | undefined;
  total: number;
  filter: string;
  /** The first of the files that match the filter. */
  files: FileRow[];
  hasMoreFiles: boolean;
}

/** Sent to either page. The page saves a `selection`, so that it is still there after a window reload. */
export type ToPage = { type: "selection"; selection: PageSelection } | { type: "empty"; title: string; detail: string };

export type ToViewer =
  /** The page keeps the first `kept` tabs of its row of prompts, and replaces the rest with these. */
  | { type: "tabs"; kept: number; tabs: PromptTab[] }
  | { type: "prompt"; prompt: ViewerPrompt; otherSession: string | undefined }
  | { type: "fileDiff"; version: string; path: string; diff: FileDiff }
  | { type: "tokens"; version: string; path: string; tokens: DiffTokens }
  | { type: "reveal"; path: string };

/** Sent by the transcript. */
export const FromTranscript = Type.Union([
  message("more", { side: oneOf("earlier", "later") }),
  message("call", { id: Type.String() }),
  message("openDiffViewer", { key: Type.String() }),
]);
export type FromTranscript = Static<typeof FromTranscript>;

export type TranscriptPart =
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
  parts: TranscriptPart[];
}

export interface CallDetail {
  input: [name: string, value: string][];
  output: string | undefined;
}

export type ToTranscript =
  | { type: "exchanges"; session: string; exchanges: Exchange[]; earlier: number; later: number }
  | { type: "call"; id: string; detail: CallDetail }
  | { type: "reveal"; key: string };
