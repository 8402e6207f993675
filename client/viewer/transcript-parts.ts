import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import { outlineOf, textOf } from "../../core/session/entries.ts";
import { type Fields, fieldsOf } from "../../core/touched/common/fields.ts";
import { clip, firstLine } from "../../core/words.ts";
import { sentence } from "../shared/format.ts";
import type { CallDetail, TranscriptPart } from "./messages.ts";

// A session file is untrusted, so every field is taken as unknown.

type CallWithResult = { input: Fields; result?: Fields };

const TEXT_LIMIT = 100_000;
const VALUE_LIMIT = 10_000;
const MOST_ARGUMENTS = 200;

/** The argument that best says what a call was about. */
const SUBJECTS = ["command", "cmd", "pattern", "query", "path", "url"];

const stringOf = (value: unknown) => (typeof value === "string" ? value : "");
const messageIn = (entry: SessionEntry) => fieldsOf(entry.type === "message" ? entry.message : undefined);
const blocksOf = ({ content }: Fields) =>
  Array.isArray(content) ? content.map(fieldsOf) : [{ type: "text", text: content } as Fields];

function wordsOf(message: Fields): string {
  const images = blocksOf(message).flatMap(({ type }) => (type === "image" ? ["[image]"] : []));
  return clip([textOf(message.content), ...images].join("\n").trim(), TEXT_LIMIT);
}

/**
 * Finds the tool calls among these entries. Each gets an id that is unique on the branch, since a model may reuse its
 * own ids.
 */
function callsIn(entries: readonly SessionEntry[]) {
  const calls = new Map<string, CallWithResult>();
  const unanswered = new Map<unknown, CallWithResult>();
  for (const entry of entries) {
    const message = messageIn(entry);
    const asked = message.role === "toolResult" ? unanswered.get(message.toolCallId) : undefined;
    if (asked) asked.result = message;
    for (const [index, block] of message.role === "assistant" ? blocksOf(message).entries() : []) {
      if (block.type !== "toolCall") continue;
      const call = { input: fieldsOf(block.arguments) };
      calls.set(`${entry.id}/${index}`, call);
      unanswered.set(block.id, call);
    }
  }
  return calls;
}

const aside = (title: string, text: unknown): TranscriptPart[] =>
  stringOf(text).trim() ? [{ kind: "aside", title, text: clip(stringOf(text), TEXT_LIMIT) }] : [];

function answerParts(id: string, message: Fields, calls: Map<string, CallWithResult>): TranscriptPart[] {
  const parts = blocksOf(message).flatMap((block, index): TranscriptPart[] => {
    const call = calls.get(`${id}/${index}`);
    if (!call) {
      const text = clip(stringOf(block.text).trim(), TEXT_LIMIT);
      return text ? [{ kind: "answer", text }] : aside("Thinking", block.thinking);
    }
    const subject = [...SUBJECTS.map((name) => call.input[name]), ...Object.values(call.input)].find(stringOf);
    const status = !call.result ? "unanswered" : call.result.isError ? "failed" : "done";
    const name = firstLine(stringOf(block.name), 60);
    return [{ kind: "call", id: `${id}/${index}`, name, subject: firstLine(stringOf(subject)), status }];
  });
  if (message.stopReason === "aborted") parts.push({ kind: "event", text: "Stopped." });
  if (message.stopReason === "error")
    parts.push({ kind: "error", text: clip(stringOf(message.errorMessage), VALUE_LIMIT) || "The request failed." });
  return parts;
}

/** Returns what these entries show in the transcript. `titleOf` names a restore by its key. */
export function partsOf(
  entries: readonly SessionEntry[],
  titleOf: (key: string) => string | undefined,
): TranscriptPart[] {
  const calls = callsIn(entries);
  return entries.flatMap((entry): TranscriptPart[] => {
    const message = messageIn(entry);
    if (message.role === "user") return [{ kind: "user", text: wordsOf(message) }];
    if (message.role === "assistant") return answerParts(entry.id, message, calls);
    if (message.role === "bashExecution")
      return aside(`You ran: ${firstLine(stringOf(message.command))}`, message.output || "(no output)");
    if (entry.type === "compaction") return aside("The conversation was compacted", entry.summary);
    if (entry.type === "branch_summary") return aside("Summary of another branch", entry.summary);
    if (entry.type === "custom_message" && entry.display)
      return aside(`Message from ${firstLine(stringOf(entry.customType), 60)}`, textOf(entry.content));
    const outline = outlineOf(entry);
    const title = outline.kind === "ours" && outline.data.kind === "restore" ? titleOf(outline.data.id) : undefined;
    return title ? [{ kind: "event", text: sentence(title) }] : [];
  });
}

/** Nested arguments are listed one by one, as in "edits › 1 › oldText", so that their text is read without escapes. */
function argumentsOf(value: unknown, path: string[] = []): CallDetail["input"] {
  const fields = path.length < 3 && typeof value === "object" ? Object.entries(value ?? {}) : [];
  if (fields.length === 0 && path.length > 0)
    return [[path.join(" › "), clip(stringOf(value) || JSON.stringify(value), VALUE_LIMIT)]];
  return fields.flatMap(([name, inner], at) =>
    argumentsOf(inner, [...path, Array.isArray(value) ? `${at + 1}` : name]),
  );
}

/** The arguments and the result of the call that has this id in `partsOf`. */
export function detailOf(entries: readonly SessionEntry[], id: string): CallDetail | undefined {
  const call = callsIn(entries).get(id);
  return (
    call && {
      input: argumentsOf(call.input).slice(0, MOST_ARGUMENTS),
      output: call.result && clip(wordsOf(call.result), VALUE_LIMIT),
    }
  );
}
