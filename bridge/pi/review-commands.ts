// The review's text commands: /diff, /keep, /reject and /revert.
import { resolve } from "node:path";
import type { ExtensionCommandContext, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { realPath } from "../../core/locations.ts";
import { toAbsolutePath, toStoredPath } from "../../core/paths.ts";
import { statOf } from "../../core/read-state.ts";
import type { Range } from "../../core/text/hunks.ts";
import { firstLine, listNames, printable } from "../../core/words.ts";
import type { DiffRequest, PickRequest, PromptView } from "../engine/api.ts";
import { browse } from "./browse.ts";
import { tell } from "./display.ts";
import type { Restores } from "./restores.ts";
import type { Timeline } from "./timeline.ts";

interface Parts {
  timeline: Timeline;
  restores: Restores;
}

const USAGE = {
  diff: "Usage: /diff [prompt number, or a range such as 3-5] [path]",
  keep: "Usage: /keep [path, path:line or path:first-last], or /keep --undo",
  reject: "Usage: /reject [path, path:line or path:first-last]",
  revert: "Usage: /revert <prompt number> [path]",
};

const MOST_COMPLETIONS = 100;

function misused(ctx: ExtensionContext, command: keyof typeof USAGE, problem: string): void {
  tell(ctx, `${problem} ${USAGE[command]}`, "warning");
}

/** The stored paths that a path from Pi's folder may mean: as it is written, and with its links followed. */
export function storedPathsOf({ ctx, status }: Timeline, name: string): string[] {
  const absolute = resolve(realPath(ctx.cwd), name);
  return [absolute, realPath(absolute)].map((path) => toStoredPath(status.workspace, path));
}

/** Pi's own completion writes a path with "@" in front, and in quotes if it has a space. */
const pathsIn = (timeline: Timeline, typed: string) =>
  [typed, typed.replace(/^@/, "").replace(/^"(.*)"$/s, "$1")].flatMap((name) => storedPathsOf(timeline, name));

/** A sentence if nothing has this name, as when it is two paths, a pattern, or a path from the top of the project. */
function unknownPath(timeline: Timeline, typed: string): string | undefined {
  const exists = (path: string) => statOf(toAbsolutePath(timeline.status.workspace, path)) !== "absent";
  return pathsIn(timeline, typed).some(exists) ? undefined : `Pi's folder has no path "${listNames([typed])}".`;
}

/** Completes a path after `lead`. */
function completions(timeline: Timeline, stored: readonly string[], lead: string, typed: string) {
  const all = stored.map((path) => timeline.fromPisFolder(path));
  const names = all.filter((name) => name.includes(typed) && name === printable(name));
  // Enter would take a suggestion instead of running the command.
  if (names.includes(typed)) return [];
  return names.slice(0, MOST_COMPLETIONS).map((name) => ({ value: lead + name, label: name }));
}

async function completePending(typed: string, { timeline }: Parts) {
  return typed === "" ? [] : completions(timeline, await timeline.engine.changedPaths(undefined), "", typed);
}

/** Splits "3-5 src/a.ts". The prompts are undefined if it starts with no number, and a sentence if it is a wrong one. */
async function parsePrompts(args: string, { engine }: Timeline) {
  const [lead = "", first, last = first] = /^(\d+)(?:-(\d+))?(?:\s+|$)/.exec(args) ?? [];
  const rest = args.slice(lead.length);
  if (first === undefined) return { lead, rest, prompts: undefined };
  const all = await engine.prompts();
  const unknown = [first, last].find((number) => !all.some((prompt) => prompt.number === Number(number)));
  const chosen = all.filter(({ number }) => number >= Number(first) && number <= Number(last));
  const problem = unknown ? `This branch has no prompt ${firstLine(unknown, 20)}.` : "A range goes from low to high.";
  return { lead, rest, prompts: unknown || chosen.length === 0 ? problem : chosen };
}

const keysOf = (prompts: readonly PromptView[]) => prompts.map(({ key }) => key);

async function completeInPrompts(typed: string, parts: Parts) {
  const { lead, rest, prompts } = await parsePrompts(typed, parts.timeline);
  if (!prompts) return completePending(typed, parts);
  if (typeof prompts === "string" || rest === "") return [];
  return completions(parts.timeline, await parts.timeline.engine.changedPaths(keysOf(prompts)), lead, rest);
}

/** Shows what /diff asked for, in every mode. */
async function showDiff(ctx: ExtensionCommandContext, parts: Parts, request: DiffRequest, ifEmpty: string) {
  const { engine } = parts.timeline;
  if (ctx.mode === "tui") {
    const listing = await engine.listing(request);
    if (listing.files.length > 0) return browse(ctx, parts, { scope: request, listing });
    return tell(ctx, listing.problem ?? ifEmpty);
  }
  const text = await engine.diff(request);
  const safeLine = (line: string) => line.split("\t").map(printable).join("\t");
  // A file's control characters must not reach a terminal.
  tell(ctx, (ctx.mode === "rpc" ? text : text.split(/\r?\n/).map(safeLine).join("\n")) || ifEmpty);
}

async function diff(args: string, ctx: ExtensionCommandContext, parts: Parts): Promise<void> {
  const { lead, rest, prompts } = await parsePrompts(args, parts.timeline);
  if (typeof prompts === "string") return misused(ctx, "diff", prompts);
  const inEffect = prompts?.filter(({ isUndone }) => !isUndone || prompts.every((prompt) => prompt.isUndone));
  const request = { prompts: inEffect && keysOf(inEffect), paths: rest ? pathsIn(parts.timeline, rest) : undefined };
  const where = rest ? ` in ${listNames([rest])}` : "";
  const nothing = prompts
    ? `Pi made no net change${where} in ${prompts.length > 1 ? "prompts" : "prompt"} ${lead.trim()}.`
    : `Nothing is pending${where}.`;
  await showDiff(ctx, parts, request, rest ? `${unknownPath(parts.timeline, rest) ?? nothing} ${USAGE.diff}` : nothing);
}

/** What the argument of /keep or /reject stands for. Undefined, after saying so, if that is nothing. */
async function picksOf(command: "keep" | "reject", args: string, ctx: ExtensionContext, timeline: Timeline) {
  const [, name = "", first, last] = /^(.+):(\d+)(?:-(\d+))?$/s.exec(args) ?? [];
  const lines: Range = { start: Number(first) - 1, end: Number(last ?? first) };
  const requests: PickRequest[] = [{ paths: args ? pathsIn(timeline, args) : undefined }];
  const hasLines = lines.start >= 0 && lines.start < lines.end;
  if (hasLines) requests.push({ paths: pathsIn(timeline, name), lines, takesWholeHunks: last === undefined });
  for (const request of requests) {
    const found = await timeline.engine.pick(request);
    if (found.picks.length > 0) return found;
  }
  if (!args) tell(ctx, "Nothing is pending.");
  else if (name && !hasLines) misused(ctx, command, "Lines count from 1, and a range goes from low to high.");
  else misused(ctx, command, unknownPath(timeline, name || args) ?? `Nothing is pending at ${listNames([args])}.`);
  return undefined;
}

async function keep(args: string, ctx: ExtensionCommandContext, { timeline }: Parts): Promise<void> {
  if (args === "--undo") {
    const paths = await timeline.engine.takeBackKeep();
    return tell(ctx, paths.length > 0 ? `Took back the last keep: ${listNames(paths)}.` : "Nothing has been kept.");
  }
  const found = await picksOf("keep", args, ctx, timeline);
  if (!found) return;
  await timeline.engine.keep(found.picks);
  tell(ctx, `Kept ${found.description}.`);
}

async function reject(args: string, ctx: ExtensionCommandContext, { timeline, restores }: Parts): Promise<void> {
  // A run is stopped only if there is something to reject. It may change more until then, so the pick is made again.
  if (!restores.isIdle && !((await picksOf("reject", args, ctx, timeline)) && (await restores.makeIdle(ctx)))) return;
  const found = await picksOf("reject", args, ctx, timeline);
  if (found) await restores.runInPi(ctx, { op: "reject", files: found.picks }, !args || found.picks.length > 1);
}

async function revert(args: string, ctx: ExtensionCommandContext, { timeline, restores }: Parts): Promise<void> {
  const { rest, prompts = "Say which prompt to take out." } = await parsePrompts(args, timeline);
  if (typeof prompts === "string") return misused(ctx, "revert", prompts);
  const [prompt] = prompts;
  if (!prompt || prompts.length > 1) return misused(ctx, "revert", "A revert takes out one prompt.");
  const paths = rest ? await timeline.engine.changedPaths([prompt.key], pathsIn(timeline, rest)) : undefined;
  const unchanged = `Prompt ${prompt.number} did not change ${listNames([rest])}.`;
  if (paths?.length === 0) return misused(ctx, "revert", unknownPath(timeline, rest) ?? unchanged);
  await restores.runInPi(ctx, { op: "revert", prompt: prompt.key, ...(paths && { paths }) });
}

export const REVIEW_COMMANDS = {
  diff: {
    description: "Show Pi's pending changes; /diff 3-5 src/a.ts shows what those prompts did to that file",
    run: diff,
    complete: completeInPrompts,
  },
  keep: {
    description: "Mark Pi's pending changes as reviewed: all, a path, or path:line; /keep --undo takes that back",
    run: keep,
    complete: completePending,
  },
  reject: {
    description: "Take Pi's pending changes out of the files: all, a path, or path:line",
    run: reject,
    complete: completePending,
  },
  revert: {
    description: "Take out what an earlier prompt did, and leave later work; /revert 3 src/a.ts takes one file",
    run: revert,
    complete: completeInPrompts,
  },
};
