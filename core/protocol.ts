import type { Static, TProperties, TSchema } from "bundled-typebox";
import * as Type from "bundled-typebox";
import { listNames } from "./words.ts";

// Everything that a bridge and a VS Code window say to each other. History itself does not travel: the window
// reads the session file and the store, and these messages tell it when to.

export const PROTOCOL_VERSION = 2;

/** A longer message is dropped. */
export const MESSAGE_LIMIT = 32 * 1024 * 1024;

/**
 * `<windowsFolder>/<any name>.json`, mode 0600, written by rename. The bridge sends `bridgeSecret` in its upgrade
 * request and the window answers with `windowSecret`, so both prove that they read this file before any message.
 */
export const WindowFile = Type.Object({
  protocol: Type.Integer(),
  /** The name of the lock that the window holds while it is open. A window of version 0.2.0 has none. */
  lock: Type.Optional(Type.String({ pattern: "^[\\w-]+$" })),
  /** It means nothing in another container, so it counts only where there is no `lock`. */
  pid: Type.Integer(),
  /** On 127.0.0.1. */
  port: Type.Integer({ minimum: 1, maximum: 65535 }),
  /** Real paths. */
  folders: Type.Array(Type.String()),
  bridgeSecret: Type.String({ pattern: "^[0-9a-f]{32,}$" }),
  windowSecret: Type.String({ pattern: "^[0-9a-f]{32,}$" }),
});
export type WindowFile = Static<typeof WindowFile>;

/** Both are in the upgrade request and in its response. A window answers another version with status 426. */
export const SECRET_HEADER = "x-pi-timeline-secret";
export const PROTOCOL_HEADER = "x-pi-timeline-protocol";

/** Set to 1 for a Pi that a window starts only to run a restore. */
export const HEADLESS_VARIABLE = "PI_TIMELINE_HEADLESS";

/** Holds, as JSON, the `ParentPrompts` of any Pi that a tool starts. */
export const PARENTS_VARIABLE = "PI_TIMELINE_PARENTS";

/** The prompts that a Pi was started by, each with its store's folder, its workspace and the call that was running. */
export const ParentPrompts = Type.Array(
  Type.Object({
    prompt: Type.String(),
    store: Type.String(),
    workspace: Type.String(),
    turn: Type.String(),
    call: Type.String(),
  }),
);
export type ParentPrompt = Static<typeof ParentPrompts>[number];

export function describeMismatch(bridge: number, window: number): string {
  return bridge < window
    ? 'The bridge in Pi is older than the VS Code extension. Update it ("Pi Timeline: Install Bridge", or `pi update`), then restart Pi.'
    : "The Pi Timeline extension in VS Code is older than the bridge in Pi. Update the extension.";
}

const tagged = <K extends string, P extends TProperties>(op: K, properties: P) =>
  Type.Object({ op: Type.Literal(op), ...properties });
const Steps = Type.Optional(Type.Integer({ minimum: 1 }));
const Strings = Type.Array(Type.String());
const Nothing = Type.Object({});

export const ReviewComment = Type.Object({
  /** As Pi should read it: relative to Pi's folder, or absolute. */
  path: Type.String(),
  /** They count from 0, and the end is excluded. Without them the comment is about the whole file. */
  lines: Type.Optional(Type.Object({ start: Type.Integer({ minimum: 0 }), end: Type.Integer({ minimum: 0 }) })),
  /** Which version the lines are in, such as "before prompt 3", unless it is the file as it is now. */
  version: Type.Optional(Type.String()),
  /** The text of those lines. It may be empty. */
  code: Type.String(),
  /** Each line of `code` starts with "+", "-" or a space. */
  isDiff: Type.Optional(Type.Boolean()),
  /** What the user wrote. */
  text: Type.String(),
});
export type ReviewComment = Static<typeof ReviewComment>;

/** Some of a file's pending changes, by the ids of its items. core/review/pending.ts makes these. */
export const Picked = Type.Object({
  path: Type.String(),
  items: Strings,
  /** Only these lines of the hunks, counted from the start of the first hunk. */
  lines: Type.Optional(Type.Object({ start: Type.Integer(), end: Type.Integer() })),
});
export type Picked = Static<typeof Picked>;

/** A restore. `prompt` is a prompt's key; paths are stored paths. */
export const Action = Type.Union([
  /** `keepEdits` merges, and takes one step. */
  tagged("undo", { count: Steps, keepEdits: Type.Optional(Type.Boolean()) }),
  tagged("redo", { count: Steps }),
  /** Undoes every step from this prompt on. */
  tagged("restoreBefore", { prompt: Type.String() }),
  tagged("sync", {}),
  /** `key` is that of a row of `store.recoverable()`. `paths` takes only some files of that set. */
  tagged("recover", { key: Type.String(), paths: Type.Optional(Strings) }),
  /**
   * Merges a prompt's change out of the files as they are now: all of it, or that of some paths (either name stands
   * for a renamed file), or only the hunks at `lines` of the one file as the prompt left it (from 0, end excluded).
   */
  tagged("revert", {
    prompt: Type.String(),
    paths: Type.Optional(Strings),
    /** These files, by their paths now, are put back whole instead of being merged. */
    overwrite: Type.Optional(Strings),
    /** With `lines`: the file's path now, if it has been renamed since. */
    into: Type.Optional(Type.String()),
    lines: Type.Optional(Type.Object({ start: Type.Integer({ minimum: 0 }), end: Type.Integer({ minimum: 0 }) })),
  }),
  /** Gives the file at `path` a version from history, whatever it holds now. This is a step, which undo takes back. */
  tagged("take", {
    path: Type.String(),
    from: Type.Union([
      /** The version at the end of the other attempt with this `leaf`. */
      Type.Object({ attempt: Type.String() }),
      /** The version that a prompt or a restore of any session left, or found. */
      Type.Object({
        key: Type.String(),
        /** How a sentence names that prompt or restore. */
        name: Type.String(),
        /** The path that the file had then, if it was another. */
        path: Type.Optional(Type.String()),
        side: Type.Optional(Type.Union([Type.Literal("before"), Type.Literal("after")])),
      }),
    ]),
  }),
  /** Takes pending changes out of the files, with one pick for each. It is refused if any of them has changed since. */
  tagged("reject", { files: Type.Array(Picked) }),
]);
export type Action = Static<typeof Action>;

/** The user's answer to a restore's question. The empty one goes ahead with all that needs no ref of git's to move. */
export const Choice = Type.Object({
  leaveUnsure: Type.Optional(Type.Boolean()),
  /** The user has been told how git's refs would move, and agrees. */
  movesRefs: Type.Optional(Type.Boolean()),
  /** Leaves git as it is, the index included. */
  filesOnly: Type.Optional(Type.Boolean()),
});
export type Choice = Static<typeof Choice>;

/** A move of the conversation that the files follow: to just before a prompt, or into a fork that ends with it. */
export const Move = Type.Object({
  op: Type.Union([Type.Literal("rewind"), Type.Literal("fork")]),
  prompt: Type.String(),
});
export type Move = Static<typeof Move>;

const CONFLICT_REASONS = ["lines", "gone", "binary", "too complex", "to be removed", "replaced"] as const;

export const ConflictingFile = Type.Object({
  path: Type.String(),
  reason: Type.Union(CONFLICT_REASONS.map((reason) => Type.Literal(reason))),
  /** It counts from 0 in the file as it is now. */
  line: Type.Integer(),
  /** The file's state before the change that was to be taken back. Absent if the file is only in the way of another. */
  earlier: Type.Optional(Type.String()),
});
export type ConflictingFile = Static<typeof ConflictingFile>;

/** Why nothing was written. `message` is whole sentences, ready to show. */
const Unchanged = Type.Union([
  Type.Object({ kind: Type.Literal("nothing"), message: Type.String() }),
  Type.Object({ kind: Type.Literal("refused"), message: Type.String() }),
  Type.Object({ kind: Type.Literal("conflict"), message: Type.String(), files: Type.Array(ConflictingFile) }),
]);
export type Unchanged = Static<typeof Unchanged>;

export const Preview = Type.Union([
  Type.Object({
    kind: Type.Literal("ready"),
    /** Such as `Undo prompt 3 "Add a test"`. */
    title: Type.String(),
    steps: Type.Integer(),
    /** The files that would change. */
    files: Strings,
    /** Those whose hand edits or unsaved text would go to the recovered edits. */
    overwritten: Strings,
    /** Sentences to put to the user before going on. */
    cautions: Strings,
    /** The answers that the user may give. The first goes ahead. */
    options: Type.Array(Type.Object({ label: Type.String(), choice: Choice })),
    /** The answer where there is nobody to ask. Without one, the restore is then refused. */
    unattended: Type.Optional(Choice),
    /** Pass it to `restore`, which then refuses if history has moved since. */
    token: Type.String(),
  }),
  Unchanged,
]);
export type Preview = Static<typeof Preview>;
export type ReadyPreview = Extract<Preview, { kind: "ready" }>;

export const Outcome = Type.Union([
  Type.Object({
    kind: Type.Literal("done"),
    /** One sentence on what was done. */
    message: Type.String(),
    /** Sentences on what was not covered or was left in place. */
    notes: Strings,
    /** Files whose hand edits, or unsure changes, went to the recovered edits. Each UI says how to get them back. */
    overwritten: Strings,
    /** Files that were left as they are, and whose earlier versions are in the recovered edits. */
    offered: Type.Optional(Strings),
  }),
  Unchanged,
]);
export type Outcome = Static<typeof Outcome>;

/** A sentence, if there are any, on the prompts that a restore passes though they have no record. */
export function describeUnrecorded(titles: readonly string[]): string[] {
  const they = titles.length === 1 ? "it" : "they";
  return titles.length > 0
    ? [`There is no record of ${listNames(titles, 3)}, so any changes that ${they} made stay in the files.`]
    : [];
}

/** Sentences on what a restore put in the recovered edits. `command` is the name of the UI's way to recover them. */
export function describeSaved({ overwritten, offered = [] }: Extract<Outcome, { kind: "done" }>, command: string) {
  const way = `${command} brings it back`;
  return [
    ...(offered.length > 0 ? [`The earlier ${listNames(offered)} is in the recovered edits; ${way}.`] : []),
    ...(overwritten.length > 0 ? [`What was in ${listNames(overwritten)} has been saved; ${way}.`] : []),
  ];
}

export const BisectResult = Type.Object({
  kind: Type.Union([Type.Literal("found"), Type.Literal("not found"), Type.Literal("stopped"), Type.Literal("failed")]),
  message: Type.String(),
  /** The prompt or revert that broke the command, or the changes just before or since a prompt. */
  culprit: Type.Optional(
    Type.Object({
      key: Type.String(),
      /** Only if the prompt itself broke it. */
      number: Type.Optional(Type.Integer()),
      scope: Type.Optional(Type.Union([Type.Literal("between"), Type.Literal("since")])),
    }),
  ),
  notes: Strings,
  /** The files that changed meanwhile. Those versions are in the recovered edits. */
  overwritten: Strings,
});
export type BisectResult = Static<typeof BisectResult>;

/** What to do with the files of an interrupted bisect, if some have changed since. */
export const BisectAnswer = Type.Union([Type.Literal("put back"), Type.Literal("leave")]);
export type BisectAnswer = Static<typeof BisectAnswer>;

export const BisectRecovery = Type.Union([
  /** No bisect was interrupted, or a Pi is looking after it. */
  Type.Object({ kind: Type.Union([Type.Literal("none"), Type.Literal("running")]) }),
  Type.Object({ kind: Type.Literal("question"), question: Type.String(), details: Strings }),
  Type.Object({ kind: Type.Literal("ended"), result: BisectResult }),
]);
export type BisectRecovery = Static<typeof BisectRecovery>;

export const BridgeState = Type.Object({
  session: Type.String(),
  /** Absent with `--no-session`. The file appears with the first prompt. */
  file: Type.Optional(Type.String()),
  name: Type.Optional(Type.String()),
  cwd: Type.String(),
  workspace: Type.String(),
  /** The id of its store. Absent if that could not be opened, and from the bridge of 0.2.0. */
  store: Type.Optional(Type.String()),
  pid: Type.Integer(),
  headless: Type.Boolean(),
  /** The branch's last entry. It and all before it are in the file, or were sent by `entries`. */
  leaf: Type.Union([Type.String(), Type.Null()]),
  /** Whether Pi is at work. */
  busy: Type.Boolean(),
  /** The prompts that are running, or waiting for their last sweep. */
  running: Strings,
  /** The progress of its bisect, while one runs. */
  bisect: Type.Optional(Type.String()),
  /** Why nothing is being recorded, as a clause. */
  fault: Type.Optional(Type.String()),
});
export type BridgeState = Static<typeof BridgeState>;

export interface MessageSchema {
  params: TSchema;
  /** A message without one is a notification. */
  result?: TSchema;
}

/** Sent by the bridge. */
export const TO_WINDOW = {
  /** First on each connection, then whenever it changes. A connection carries one session. */
  state: { params: BridgeState },
  /** The new entries of a session that has no file, with long strings clipped. */
  entries: { params: Type.Object({ entries: Type.Array(Type.Unknown()) }) },
  /**
   * The store changed: the records with these keys, or any if there are none, and perhaps the session's drift and
   * the recovered edits. `files` holds the first few paths that changed on disk. Their contents are in the store.
   */
  changed: { params: Type.Object({ keys: Type.Optional(Strings), files: Strings }) },
  /** Before a restore: the unsaved text of any of these absolute paths, in base64, as Save would write it. */
  unsaved: {
    params: Type.Object({ paths: Strings }),
    result: Type.Array(Type.Object({ path: Type.String(), bytes: Type.String(), version: Type.Integer() })),
  },
  /** After a restore: this unsaved text is in the recovered edits, so drop it if it is still at that version. */
  discard: {
    params: Type.Object({ files: Type.Array(Type.Object({ path: Type.String(), version: Type.Integer() })) }),
    result: Nothing,
  },
  /** Show this absolute path in an editor. */
  open: { params: Type.Object({ path: Type.String() }), result: Nothing },
} satisfies Record<string, MessageSchema>;

/** Sent by a window. */
export const TO_BRIDGE = {
  /** The user saved the file at this real path with this `contentId`. Sent only while Pi is busy or running. */
  saved: { params: Type.Object({ path: Type.String(), content: Type.String() }) },
  /** The user created, renamed or deleted the files or folders at these real paths in the editor. Sent as `saved` is. */
  filesChanged: { params: Type.Object({ paths: Strings }) },
  /** The window has written a keep to the store, or taken one back. */
  reviewed: { params: Nothing },
  /** What a restore would do. Writes nothing. */
  preview: { params: Action, result: Preview },
  /** Refused while Pi is busy: ask the user, then send `stop`. */
  restore: {
    params: Type.Object({ action: Action, token: Type.Optional(Type.String()), choice: Type.Optional(Choice) }),
    result: Outcome,
  },
  /** Stops the run; answers once Pi is idle. `nothingToUndo` is a sentence, given if that prompt had changed nothing. */
  stop: { params: Nothing, result: Type.Object({ nothingToUndo: Type.Optional(Type.String()) }) },
  /** What the sync after a rewind or a fork would do. Its token is for `rewind` or `fork`. */
  previewMove: { params: Move, result: Preview },
  /** Takes files and conversation back to just before a prompt. */
  rewind: {
    params: Type.Object({ prompt: Type.String(), token: Type.Optional(Type.String()), choice: Type.Optional(Choice) }),
    result: Outcome,
  },
  /** Takes the conversation to the end of the other attempt with this `leaf`, and leaves the files to the window. */
  switchAttempt: { params: Type.Object({ leaf: Type.String() }), result: Outcome },
  /**
   * Forks the session just after a prompt, and leaves the files to the window. The answer comes first; then this
   * connection closes and the new session makes its own.
   */
  fork: { params: Type.Object({ prompt: Type.String(), token: Type.Optional(Type.String()) }), result: Outcome },
  /** Runs a shell command on the files as they were after earlier prompts. Answers once the files are back. */
  bisect: { params: Type.Object({ command: Type.String({ minLength: 1 }) }), result: BisectResult },
  cancelBisect: { params: Nothing, result: Nothing },
  recoverBisect: { params: Type.Object({ answer: Type.Optional(BisectAnswer) }), result: BisectRecovery },
  /** Makes one prompt of the comments. "done" means that Pi was handed it, and may only have queued it. */
  sendComments: { params: Type.Object({ comments: Type.Array(ReviewComment) }), result: Outcome },
  /** Takes a snapshot of the files as they are now, to compare with a prompt's. */
  snapshot: { params: Nothing, result: Type.Object({ snapshot: Type.String() }) },
} satisfies Record<string, MessageSchema>;

export type ToWindow = typeof TO_WINDOW;
export type ToBridge = typeof TO_BRIDGE;
