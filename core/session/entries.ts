import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import type { Static, TProperties } from "bundled-typebox";
import * as Type from "bundled-typebox";
import { Check } from "bundled-typebox/value";
import { clip } from "../words.ts";

/** The `customType` of the bridge's entries in a session file. */
export const ENTRY_TYPE = "pi-timeline";
export const ENTRY_VERSION = 1;

const Key = Type.String({ maxLength: 200 });
const entry = <K extends string, P extends TProperties>(kind: K, properties: P) =>
  Type.Object({ v: Type.Literal(ENTRY_VERSION), kind: Type.Literal(kind), ...properties });

/** A session file is untrusted, so entries only point at records: paths and contents come from the store. */
export const EntryData = Type.Union([
  /** A prompt made a step, or its capture failed. Undo can then refuse a lost step instead of skipping it. */
  entry("step", { prompt: Key, store: Key, failed: Type.Optional(Type.String({ maxLength: 300 })) }),
  /** The user message with this timestamp, which follows, steers the running prompt and is not a new one. */
  entry("steer", { message: Type.Number() }),
  /** A run began without a user message; this entry stands for its prompt. */
  entry("run", {}),
  /** The branch was chosen in the tree. Pi reopens a session at its last entry, so this keeps the choice. */
  entry("move", {}),
  /** A restore happened. An undo or a redo moved every step on its stack down to `through`. */
  entry("restore", {
    id: Key,
    op: Type.Union([
      Type.Literal("undo"),
      Type.Literal("redo"),
      Type.Literal("revert"),
      Type.Literal("sync"),
      Type.Literal("recover"),
    ]),
    through: Type.Optional(Key),
    /** A window made it with Pi closed, as far as it knew. A Pi without the bridge may have had the session open. */
    headless: Type.Optional(Type.Boolean()),
  }),
]);
export type EntryData = Static<typeof EntryData>;
export type RestoreEntry = Extract<EntryData, { kind: "restore" }>;
export type StepEntry = Extract<EntryData, { kind: "step" }>;

/** An outline keeps this much of a prompt's text. Only the transcript and the search have prompts whole. */
const TEXT_LIMIT = 4000;

/**
 * The little that history needs to know of a session entry. The kind "ours" is an entry that the bridge wrote, and
 * "newer" is one that a later version of it wrote.
 */
export type EntryOutline = { id: string; parent: string | null } & (
  | { kind: "user"; key: string; time: number; sent: number; text: string }
  | { kind: "turn" }
  | { kind: "result"; call: string }
  | { kind: "ours"; key: string; time: number; data: EntryData }
  | { kind: "newer" }
  | { kind: "other" }
);

/** The id of the store in which the session's latest step was recorded. */
export function lastStoreOf(outlines: readonly EntryOutline[]): string | undefined {
  return outlines
    .flatMap((outline) => (outline.kind === "ours" && outline.data.kind === "step" ? outline.data.store : []))
    .at(-1);
}

/** Entry ids are short, so the time is part of the key. Both survive a fork. */
export const promptKey = (entry: Pick<SessionEntry, "id" | "timestamp">) => `${entry.id}@${entry.timestamp}`;

/** The text of a message's content, whatever shape it was saved in. */
export function textOf(content: unknown): string {
  if (typeof content === "string") return content;
  if (!Array.isArray(content)) return "";
  return content.flatMap((part) => (typeof part?.text === "string" ? [part.text] : [])).join("\n");
}

/** A user message's whole text. Pi saves `/skill:name words` with the whole skill in front of the words. */
export function typedText(entry: SessionEntry): string {
  const text = entry.type === "message" && entry.message.role === "user" ? textOf(entry.message.content) : "";
  return text.replace(/^<skill name="([^"]+)"[^>]*>\n.*?\n<\/skill>\s*/s, "/skill:$1 ");
}

/** Accepts any entry that has an id, however odd the rest is. */
export function outlineOf(entry: SessionEntry): EntryOutline {
  const { id } = entry;
  const parent = entry.parentId ?? null;
  const timeOf = () => Date.parse(entry.timestamp) || 0;
  if (entry.type === "custom" && entry.customType === ENTRY_TYPE) {
    const { data } = entry;
    if (Check(EntryData, data)) return { id, parent, kind: "ours", key: promptKey(entry), time: timeOf(), data };
    if (Number((data as { v?: unknown } | undefined)?.v) > ENTRY_VERSION) return { id, parent, kind: "newer" };
  }
  const message = entry.type === "message" ? entry.message : undefined;
  switch (message?.role) {
    case "user": {
      const text = clip(typedText(entry), TEXT_LIMIT);
      return { id, parent, kind: "user", key: promptKey(entry), time: timeOf(), sent: message.timestamp, text };
    }
    case "assistant":
      return { id, parent, kind: "turn" };
    case "toolResult":
      return { id, parent, kind: "result", call: message.toolCallId };
    default:
      return { id, parent, kind: "other" };
  }
}
