import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type {
  AgentEndEvent,
  ExtensionAPI,
  InputEvent,
  MessageEndEvent,
  ToolCallEvent,
  ToolInfo,
  ToolResultEvent,
} from "@earendil-works/pi-coding-agent";
import { type EntryOutline, textOf } from "../../core/session/entries.ts";
import { type CallEffects, effectsOf } from "../../core/touched/named-paths.ts";
import { firstLine, messageOf } from "../../core/words.ts";
import type { CallEnd, CallStart } from "../engine/capture/capture.ts";
import { type CallsAtDialog, HookPeriods, holdFor, UsersCommands } from "./evidence.ts";
import { becomeParent, stopBeingParent } from "./parent-prompts.ts";
import type { Timeline } from "./timeline.ts";

const READ_ONLY = new Set(["read", "grep", "find", "ls"]);
/** Pi's own versions of these open no dialogs, and all but the last write only what their input says. */
const KNOWN_TOOLS = new Set(["write", "edit", "bash", "powershell"]);
/** After Esc, the engine has this long to finish a look before Pi goes on without it. */
const GRACE_MS = 1000;

interface OpenCall {
  tool: string;
  /** Extensions that come after ours change this very object. */
  input: unknown;
  /** A shallow copy of it as we first saw it. */
  givenInput: unknown;
  start: CallStart;
  end: CallEnd;
  time: number;
  /** "unreported" while it is thought to write nothing, and "waiting" until the look before it is over. */
  stage: "unreported" | "waiting" | "allowed";
  isAtWork: boolean;
}

interface OpenPrompt {
  /** Undefined until its entry is in the session. */
  key: string | undefined;
  hasWritten: boolean;
  /** Why the worker could not be asked. */
  failure: string | undefined;
  /** Where in the session each call belongs. A nested call belongs where its parent does. */
  places: Map<string, Pick<CallStart, "call" | "turn">>;
  signal?: AbortSignal | undefined;
}

/** Turns Pi's events into prompts and calls for the worker. Only a call that can write ever waits for it. */
export class Recorder {
  readonly hooks = new HookPeriods((period) =>
    this.#prompt?.hasWritten ? this.#ask(this.#prompt, this.#timeline.engine.lookAroundHooks(period)) : undefined,
  );
  readonly usersCommands: UsersCommands;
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
    this.usersCommands = new UsersCommands(timeline);
  }

  onInput({ text, streamingBehavior }: InputEvent): void {
    if (streamingBehavior) this.#queued.push({ text, streamingBehavior });
  }

  onRunStart(): void {
    const timeline = this.#timeline;
    if (timeline.isBusy) return;
    timeline.isBusy = true;
    this.#tools = undefined;
    this.usersCommands.forgetEnded();
    timeline.reopenIfBroken();
    timeline.editors?.lookForWindows();
    timeline.catchUp();
  }

  onAnswerStart(): void {
    void this.hooks.end();
    this.#timeline.catchUp();
    if (this.#prompt) return;
    this.#prompt = newPrompt();
    this.#timeline.append({ kind: "run" });
  }

  /** The message's own entry is not in the session yet. */
  async onMessageEnd({ message }: MessageEndEvent): Promise<void> {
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
    if (message.role === "assistant" && !message.content.some(({ type }) => type === "toolCall"))
      await this.#onAnswer();
    setImmediate(() => timeline.catchUp());
  }

  /** The hooks wait for a look, as files' times are too coarse to tell their writes from the user's just before. */
  async #onAnswer(): Promise<void> {
    const prompt = this.#prompt;
    if (!prompt?.hasWritten) return this.hooks.begin();
    const looked = this.#ask(prompt, this.#timeline.engine.lookAroundHooks());
    const time = await untilAborted(looked, prompt.signal, 0);
    this.hooks.begin(typeof time === "number" ? time : undefined);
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
    this.hooks.cancel();
    const place = prompt.places.get(parentToolCallId ?? "") ?? { call: id, turn: this.#turn };
    prompt.places.set(id, place);
    prompt.signal = signal;
    if (READ_ONLY.has(toolName)) return;
    const start = { id, ...place, ...this.#describe(toolName, event.input) };
    const call: OpenCall = {
      tool: toolName,
      input: event.input,
      givenInput: { ...event.input },
      start,
      end: "blocked",
      time: Date.now(),
      stage: "unreported",
      isAtWork: false,
    };
    this.#calls.set(id, call);
    if (!start.isOpenEnded && start.named.length === 0) return;
    call.stage = "waiting";
    await untilAborted(this.#ask(prompt, this.#timeline.engine.beginCall(start)), signal, 0);
    if (!signal?.aborted) this.#allow(prompt, call);
  }

  #allow(prompt: OpenPrompt, call: OpenCall): void {
    const { isOpenEnded, turn, call: id } = call.start;
    call.stage = "allowed";
    prompt.hasWritten = true;
    const { workspace, storeFolder: store } = this.#timeline.status;
    if (isOpenEnded && prompt.key && store) becomeParent({ prompt: prompt.key, store, workspace, turn, call: id });
  }

  #describe(tool: string, input: unknown): CallEffects & Pick<CallStart, "command"> {
    const { command } = input as { command?: unknown };
    return { command: typeof command === "string" ? firstLine(command, 60) : tool, ...this.#effectsOf(tool, input) };
  }

  /** A command that another extension has rewritten begins anew, so that what it now writes is looked at first. */
  #followRewrite(prompt: OpenPrompt, call: OpenCall): void {
    if (isDeepStrictEqual(call.input, call.givenInput)) return;
    const start = { ...call.start, ...this.#describe(call.tool, call.input) };
    if (hasSameEffects(start, call.start)) return;
    const { engine } = this.#timeline;
    holdFor(this.#timeline, (latest) => {
      if (call.stage !== "unreported") void engine.endCall(start.id, "blocked", Date.now());
      void this.#ask(prompt, engine.beginCall(start, latest));
    });
    call.start = start;
    this.#allow(prompt, call);
  }

  #effectsOf(tool: string, input: unknown): CallEffects {
    const effects = effectsOf(tool, input, this.#timeline.ctx.cwd);
    if (this.#tool(tool)?.annotations?.readOnlyHint) return { ...effects, isOpenEnded: false };
    const runsMore = tool === "bash" && (this.#pi.getSettings().shellCommandPrefix || process.env.BASH_ENV);
    return runsMore || !this.#isBuiltIn(tool) ? { ...effects, isOpenEnded: true } : effects;
  }

  #tool(name: string): ToolInfo | undefined {
    this.#tools ??= this.#pi.getAllTools();
    return this.#tools.find((tool) => tool.name === name);
  }

  #isBuiltIn(name: string): boolean {
    return this.#tool(name)?.sourceInfo.source === "builtin" && KNOWN_TOOLS.has(name);
  }

  /** A shell reports progress as it starts. Returns whether this shows that a call is writing, whatever dialog is open. */
  onToolUpdate(id: string): boolean {
    const call = this.#calls.get(id);
    if (call && this.#prompt && !call.isAtWork && this.#isBuiltIn(call.tool)) this.#followRewrite(this.#prompt, call);
    if (call) call.isAtWork = true;
    return call?.stage === "allowed" && this.#isBuiltIn(call.tool);
  }

  /** A call that has nested calls only waits for them. Pi's own tools open no dialogs, so one before them is a permission. */
  get callsAtDialog(): CallsAtDialog {
    const all = [...this.#calls.values()].filter((call) => call.stage !== "unreported");
    const calls = all.filter(({ start: { id } }) => !all.some(({ start }) => start.id !== id && start.call === id));
    if (calls.length === 0 || calls.some((call) => call.isAtWork)) return "not waiting";
    const isInnocent = ({ tool }: OpenCall) => this.#isBuiltIn(tool) || this.#tool(tool)?.annotations?.readOnlyHint;
    return calls.every(isInnocent) ? "have not written" : "may have written";
  }

  /** Only a call that ran has a result. Its input is the one that it ran with, which another extension may have changed. */
  onToolResult({ toolCallId, toolName, input }: ToolResultEvent): void {
    const call = this.#calls.get(toolCallId);
    if (!call) return;
    const isAsForeseen = call.start.isOpenEnded || hasSameEffects(call.start, this.#effectsOf(toolName, input));
    call.end = isAsForeseen ? "ran" : "redirected";
  }

  async onToolEnd(id: string, signal: AbortSignal | undefined): Promise<void> {
    const [call, prompt, time] = [this.#calls.get(id), this.#prompt, Date.now()];
    const { engine } = this.#timeline;
    this.#calls.delete(id);
    if (call && prompt && (call.stage !== "unreported" || call.end === "redirected")) {
      if (call.stage === "unreported") void engine.beginCall({ ...call.start, isOpenEnded: true }, call.time);
      // An aborted call has no result either, and may have got far.
      const end = call.end === "blocked" && signal?.aborted && call.stage === "allowed" ? "ran" : call.end;
      prompt.hasWritten ||= end !== "blocked";
      this.usersCommands.report();
      await untilAborted(
        this.#ask(prompt, engine.endCall(id, end, time)),
        signal,
        call.stage === "waiting" ? 0 : GRACE_MS,
      );
    }
    if (this.#calls.size === 0) this.hooks.begin();
  }

  /** What follows a failed request may be the wait for a retry. */
  onRunEnd({ messages }: AgentEndEvent): void {
    const last = messages.at(-1);
    if (last?.role === "assistant" && last.stopReason === "error") {
      this.hooks.interrupt();
      this.hooks.cancel();
    }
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
    void this.hooks.end();
    const prompt = this.#prompt;
    this.#prompt = undefined;
    if (!prompt?.key) return;
    stopBeingParent(prompt.key);
    const ended = this.#ask(prompt, this.#timeline.engine.endPrompt());
    if (!prompt.hasWritten) return;
    await untilAborted(ended, prompt.signal, GRACE_MS);
    if (prompt.failure) this.#timeline.noteStep(prompt.key, `capture failed: ${prompt.failure}`);
  }

  /** A fault of ours never fails a call. */
  #ask(prompt: OpenPrompt, answer: Promise<unknown>): Promise<unknown> {
    return answer.catch((error) => {
      prompt.failure ??= messageOf(error);
    });
  }
}

const hasSameEffects = (a: CallEffects, b: CallEffects) =>
  a.isOpenEnded === b.isOpenEnded && isDeepStrictEqual(a.named, b.named);

const newPrompt = (): OpenPrompt => ({ key: undefined, hasWritten: false, failure: undefined, places: new Map() });

/** Waits for work, but after Esc for at most `graceMs`, so that the user can always stop a run. */
function untilAborted(work: Promise<unknown>, signal: AbortSignal | undefined, graceMs: number): Promise<unknown> {
  const { promise, resolve } = Promise.withResolvers<unknown>();
  const giveUp = () => resolve(sleep(graceMs, undefined, { ref: false }));
  if (signal?.aborted) giveUp();
  signal?.addEventListener("abort", giveUp);
  return Promise.race([work, promise]).finally(() => signal?.removeEventListener("abort", giveUp));
}
