import type { Change } from "../../core/changes.ts";
import { type ContentId, contentOf, type FileState, gapOf, kindOf, modeOf, octalMode } from "../../core/file-state.ts";
import { count, printable } from "../../core/words.ts";

/** What the worker found out about the content of a file or link. */
export type ContentFacts =
  | { kind: "text" | "binary" | "large" | "minified"; size: number }
  | { kind: "link"; target: string }
  | { kind: "missing"; why: string };

/** What one half of a diff editor shows. */
export type DiffSide =
  { kind: "absent" } | { kind: "text" | "image"; content: ContentId } | { kind: "note"; topic: string; text: string };

export type DiffSides = { kind: "sides"; before: DiffSide; after: DiffSide } | { kind: "missing"; why: string };

/** VS Code's diff editor refuses a larger file. */
export const DIFF_SIZE_LIMIT = 50 * 1024 * 1024;

const IMAGE = /\.(avif|bmp|gif|ico|jpe|jpe?g|png|webp)$/i;

/**
 * Decides how a change is shown. A state that has no text to compare is described in a note, whose topic is added to
 * the file name. The multi-file diff would show different names as a rename, so there both sides get a note or neither
 * does.
 */
export function planSides(
  { path, before, after, from }: Change & { from?: string },
  factsOf: (state: FileState) => ContentFacts | undefined,
  editor: "single" | "multi",
): DiffSides {
  const states = [before, after].filter((state) => state !== "absent");
  const facts = states.map(factsOf);
  const missing = facts.find((fact) => fact?.kind === "missing");
  if (missing) return missing;

  const topics = states.map((state) => topicOf(state, factsOf(state)));
  const isSameFile = contentOf(before) === contentOf(after) && kindOf(before) === kindOf(after);
  const topic = isSameFile && before !== after && !from ? "mode" : topics.find(Boolean);
  const isImage = editor === "single" && topic === "binary" && IMAGE.test(path) && topics.every((t) => t === topic);
  const sideOf = (state: FileState): DiffSide => {
    if (state === "absent") return { kind: "absent" };
    const content = contentOf(state);
    if (content && isImage) return { kind: "image", content };
    const keepsText = editor === "single" && topic !== "mode" && factsOf(state)?.kind === "text";
    if (content && (!topic || keepsText)) return { kind: "text", content };
    return { kind: "note", topic: topic ?? "", text: describe(state, factsOf(state)) };
  };
  return { kind: "sides", before: sideOf(before), after: sideOf(after) };
}

function topicOf(state: FileState, facts: ContentFacts | undefined): string | undefined {
  if (!facts) return kindOf(state) === "folder" ? "folder" : "not covered";
  return facts.kind === "text" ? undefined : facts.kind === "large" ? "too large" : facts.kind;
}

const FILE_WORDS = {
  text: "Text file",
  binary: "Binary file",
  large: "File too large to compare",
  minified: "File with lines too long to compare",
};

function describe(state: FileState, facts: ContentFacts | undefined): string {
  if (facts?.kind === "link") return `Symbolic link to ${printable(facts.target)}`;
  if (kindOf(state) === "folder") return `Folder\nMode ${octalMode(state)}`;
  if (!facts || facts.kind === "missing") return `Not covered: ${gapOf(state)}`;
  const mode = `Mode ${octalMode(state)}${modeOf(state) & 0o100 ? " (executable)" : ""}`;
  return `${FILE_WORDS[facts.kind]}\n${count(facts.size, "byte")}, hash ${contentOf(state)?.slice(0, 8)}\n${mode}`;
}
