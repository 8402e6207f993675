import type {
  ExtensionAPI,
  InputEvent,
  MessageEndEvent,
  ToolCallEvent,
  ToolInfo,
  ToolResultEvent,
  UserBashEvent,
} from "@earendil-works/pi-coding-agent";
import { type EntryOutline, textOf } from "../../core/session/entries.ts";
import { effectsOf } from "../../core/touched/named-paths.ts";
import { messageOf } from "../../core/words.ts";
import type { CallEnd, CallStart } from "../engine/capture/call.ts";
import type { CallsAtDialog } from "./dialogs.ts";
import type { Timeline } from "./timeline.ts";

const READ_ONLY = new Set(["read", "grep", "find", "ls"]);
/** Pi's own versions of these write nothing but the path that they are given. */
const SINGLE_FILE = new Set(["write", "edit"]);
const SHELLS = new Set(["bash", "powershell"]);

interface OpenCall {
  tool: string;
  start: CallStart;
  end: CallEnd;
  isAtWork: boolean;
}

interface OpenPrompt {
  /** Undefined until its entry is in the session. */
  key: string | undefined;
  hasWritten: boolean;
  /** Why the worker could not be asked. */
  failure: string | undefined;
  /** Where in the session each call belongs. A nested call belongs where its parent does. */
  places: Map<string, Pick<CallStart, "outermost" | "turn">>;
}

/** Turns Pi's events into prompts and calls for the worker. Only a call that can write ever waits for it. */
export class Recorder {
  readonly #pi: ExtensionAPI;
  readonly #timeline: Timeline;
  readonly #calls = new Map<string, OpenCall>();
  #prompt: OpenPrompt | undefined;
  #queued: Pick<InputEvent, "text" | "streamingBehavior">[] = [];
  #lastRole: string | undefined;
  #turn = "";
  #tools: ToolInfo[] | undefined;

  constructor(pi: ExtensionAPI, timeline: Timeline) {
    this.#pi = pi;
    this.#timeline = timeline;
  }

  onInput({ text, streamingBehavior }: InputEvent): void {
    if (streamingBehavior) this.#queued.push({ text, streamingBehavior });
  }

  onRunStart(): void {
    const timeline = this.#timeline;
    if (timeline.isBusy) return;
    timeline.isBusy = true;
    this.#tools = undefined;
    timeline.reopenIfBroken();
    timeline.editors?.lookForWindows();
    timeline.catchUp();
  }

  onAnswerStart(): void {
    this.#timeline.catchUp();
    if (this.#prompt) return;
    this.#prompt = newPrompt();
    this.#timeline.append({ kind: "run" });
  }

  /** The message's own entry is not in the session yet. */
  onMessageEnd({ message }: MessageEndEvent): void {
    const timeline = this.#timeline;
    if (message.role === "user") {
      timeline.catchUp();
      if (this.#isSteering(textOf(message.content))) timeline.append({ kind: "steer", message: message.timestamp });
      else {
        void this.#endPrompt();
        this.#prompt = newPrompt();
      }
    }
    if (["user", "assistant", "toolResult"].includes(message.role)) this.#lastRole = message.role;
    setImmediate(() => timeline.catchUp());
  }

  /** A template or a skill is expanded after it is queued, so its text cannot be compared. */
  #isSteering(text: string): boolean {
    if (!this.#prompt) return false;
    const matches = this.#queued.filter((queued) => queued.text === text || queued.text.startsWith("/"));
    const match = matches.find((queued) => queued.streamingBehavior === "steer") ?? matches[0];
    this.#queued = this.#queued.filter((queued) => queued !== match);
    return match ? match.streamingBehavior === "steer" : this.#lastRole === "toolResult";
  }

  onOutlines(outlines: EntryOutline[]): void {
    for (const outline of outlines) {
      if (outline.kind === "turn") this.#turn = outline.id;
      const opens = outline.kind === "user" || (outline.kind === "ours" && outline.data.kind === "run");
      if (!opens || !this.#prompt || this.#prompt.key) continue;
      this.#prompt.key = outline.key;
      void this.#timeline.engine.beginPrompt(outline.key);
    }
  }

  async onToolCall(event: ToolCallEvent, signal: AbortSignal | undefined): Promise<void> {
    const { toolCallId: id, toolName, parentToolCallId } = event;
    const prompt = this.#prompt;
    if (!prompt) return;
    this.#timeline.catchUp();
    const place = prompt.places.get(parentToolCallId ?? "") ?? { outermost: id, turn: this.#turn };
    prompt.places.set(id, place);
    if (READ_ONLY.has(toolName)) return;
    const named = effectsOf(toolName, event.input, this.#timeline.ctx.cwd).named;
    const start = {
      id,
      ...place,
      named,
      isOpenEnded: named.length === 0 || !SINGLE_FILE.has(toolName) || !this.#isBuiltIn(toolName),
    };
    prompt.hasWritten = true;
    this.#calls.set(id, { tool: toolName, start, end: "blocked", isAtWork: false });
    await untilAborted(this.#ask(prompt, this.#timeline.engine.beginCall(start)), signal);
  }

  #tool(name: string): ToolInfo | undefined {
    this.#tools ??= this.#pi.getAllTools();
    return this.#tools.find((tool) => tool.name === name);
  }

  #isBuiltIn(name: string): boolean {
    return this.#tool(name)?.sourceInfo.source === "builtin" && (SINGLE_FILE.has(name) || SHELLS.has(name));
  }

  /** A shell reports progress as it starts. */
  onToolUpdate(id: string): void {
    const call = this.#calls.get(id);
    if (call) call.isAtWork = true;
  }

  /** A call that has nested calls only waits for them. Pi's own tools open no dialogs, so one before them is a permission. */
  get callsAtDialog(): CallsAtDialog {
    const all = [...this.#calls.values()];
    const calls = all.filter(
      ({ start: { id } }) => !all.some(({ start }) => start.id !== id && start.outermost === id),
    );
    if (calls.length === 0 || calls.some((call) => call.isAtWork)) return "not waiting";
    const isInnocent = ({ tool }: OpenCall) => this.#isBuiltIn(tool) || this.#tool(tool)?.annotations?.readOnlyHint;
    return calls.every(isInnocent) ? "have not written" : "may have written";
  }

  onUserBash({ command, cwd }: UserBashEvent): void {
    if (this.#calls.size > 0) void this.#timeline.engine.usersCommand(effectsOf("bash", { command }, cwd).named);
  }

  /** Only a call that ran has a result. */
  onToolResult({ toolCallId, toolName, input }: ToolResultEvent): void {
    const call = this.#calls.get(toolCallId);
    if (!call) return;
    const path = call.start.isOpenEnded ? undefined : effectsOf(toolName, input, this.#timeline.ctx.cwd).named[0]?.path;
    call.end = call.start.isOpenEnded || path === call.start.named[0]?.path ? "ran" : "redirected";
  }

  async onToolEnd(id: string, signal: AbortSignal | undefined): Promise<void> {
    const call = this.#calls.get(id);
    if (!call || !this.#prompt) return;
    this.#calls.delete(id);
    // An aborted call has no result either, and may have got far.
    const end = call.end === "blocked" && signal?.aborted ? "ran" : call.end;
    await this.#ask(this.#prompt, this.#timeline.engine.endCall(id, end));
  }

  async onSettled(): Promise<void> {
    const timeline = this.#timeline;
    timeline.catchUp();
    await this.#endPrompt();
    this.#queued = [];
    this.#calls.clear();
    timeline.isBusy = false;
    timeline.appendDueEntries();
    timeline.catchUp();
  }

  async #endPrompt(): Promise<void> {
    const prompt = this.#prompt;
    this.#prompt = undefined;
    if (!prompt?.key) return;
    const ended = this.#ask(prompt, this.#timeline.engine.endPrompt());
    if (!prompt.hasWritten) return;
    await ended;
    if (prompt.failure) this.#timeline.noteStep(prompt.key, `capture failed: ${prompt.failure}`);
  }

  /** A fault of ours never fails a call. */
  #ask(prompt: OpenPrompt, answer: Promise<unknown>): Promise<unknown> {
    return answer.catch((error) => {
      prompt.failure ??= messageOf(error);
    });
  }
}

const newPrompt = (): OpenPrompt => ({ key: undefined, hasWritten: false, failure: undefined, places: new Map() });

/** The user can always stop a run, however long the baseline takes. */
async function untilAborted(work: Promise<unknown>, signal: AbortSignal | undefined): Promise<void> {
  if (signal?.aborted) return;
  const { promise, resolve } = Promise.withResolvers<unknown>();
  signal?.addEventListener("abort", resolve);
  await Promise.race([work, promise]);
  signal?.removeEventListener("abort", resolve);
}
