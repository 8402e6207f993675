import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import { clip } from "../../core/words.ts";

const OUTPUT_LIMIT = 2000;

/** Of these tools, Files Touched reads no bulk. Any other tool's arguments and details may be its evidence. */
const FILE_TOOLS = new Set(["read", "write", "edit"]);
const OUTPUT_TOOLS = new Set([...FILE_TOOLS, "bash", "powershell", "grep", "find", "ls"]);

type Part = { type?: string; name?: string; mimeType?: string; arguments?: unknown } | null;

/** An entry without its bulk, so that a large session takes little memory. `length` is that of its JSON, if known. */
export function slim(entry: SessionEntry, length = Infinity): SessionEntry {
  if (length <= OUTPUT_LIMIT || entry.type !== "message" || !entry.message) return entry;
  const message: { role: string; toolName?: string; content?: unknown; details?: unknown } = { ...entry.message };
  if (Array.isArray(message.content)) message.content = message.content.map(slimPart);
  const isOutput = message.role === "toolResult" && !message.toolName?.startsWith?.("rp");
  if (isOutput) message.content = clipStrings(message.content);
  if (isOutput && OUTPUT_TOOLS.has(message.toolName ?? "")) message.details = clipStrings(message.details);
  const isBulk = message.role === "system" || message.role === "bashExecution";
  return { ...entry, message: isBulk ? clipStrings(message) : message } as SessionEntry;
}

function slimPart(part: Part): unknown {
  if (part?.type === "image") return { type: "image", mimeType: part.mimeType, data: "" };
  const isBulk = part?.type === "thinking" || (part?.type === "toolCall" && FILE_TOOLS.has(part.name ?? ""));
  return isBulk ? clipStrings(part) : part;
}

const isShort = (value: unknown) =>
  typeof value === "string" ? value.length <= OUTPUT_LIMIT : typeof value !== "object";

function clipStrings(value: unknown, depth = 0): unknown {
  // A slice would keep the whole string alive; a copy does not.
  if (typeof value === "string")
    return value.length > OUTPUT_LIMIT ? Buffer.from(clip(value, OUTPUT_LIMIT)).toString() : value;
  if (typeof value !== "object" || value === null || depth > 8) return value;
  // Most values have nothing to clip, and are not copied.
  if (Object.values(value).every(isShort)) return value;
  if (Array.isArray(value)) return value.map((item) => clipStrings(item, depth + 1));
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, clipStrings(item, depth + 1)]));
}
