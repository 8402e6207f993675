// This folder holds all that knows Pi's events, commands and terminal. It runs on Pi's own thread, so it leaves the
// disk and the store to the engine.
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { KeyId } from "@earendil-works/pi-tui";
import { messageOf } from "../../core/words.ts";
import { Bisects } from "./bisect.ts";
import { CommandRegistry } from "./command-registry.ts";
import { createWidget, tell } from "./display.ts";
import { DialogWatch } from "./evidence.ts";
import { Recorder } from "./recorder.ts";
import { Restores } from "./restores.ts";
import { showSteps } from "./steps-window.ts";
import { Timeline } from "./timeline.ts";
import { confirmFork, isWindowsFork, isWindowsSwitch, windowHandlers } from "./window-requests.ts";
import { EngineThread } from "./worker-thread.ts";

/** Routes Pi's events to the session's parts. */
export function followSessions(pi: ExtensionAPI): void {
  let session: BridgeSession | undefined;
  EngineThread.startFirst();

  /** A handler that throws would block a tool call, so a fault of ours becomes a warning. */
  const guarded =
    <E>(handle: (session: BridgeSession, event: E, ctx: ExtensionContext) => unknown) =>
    async (event: E, ctx: ExtensionContext): Promise<undefined> => {
      try {
        if (session) await handle(session, event, ctx);
      } catch (error) {
        session?.timeline.warnOnce(`Pi Timeline: ${messageOf(error)}.`);
      }
    };

  pi.on("session_start", async ({ reason }, ctx) => {
    if (session) return;
    session = createSession(pi, ctx);
    const { timeline, restores, dialogs, bisects } = session;
    const opened = timeline.open(reason === "fork");
    if (reason === "startup" || reason === "resume") {
      timeline.offered = opened
        .then(() => timeline.offerMovedHistory((...text) => dialogs.asOurOwn(() => timeline.ctx.ui.confirm(...text))))
        .catch((error) => timeline.warnOnce(`Pi Timeline: ${messageOf(error)}.`));
    }
    if (reason === "fork" || timeline.mayBeHalfRestored) {
      await opened;
      await bisects.recoverAtStart(ctx);
    }
    if (reason === "fork" && !isWindowsFork()) await restores.offerSync(ctx);
  });
  pi.on(
    "session_shutdown",
    guarded(async ({ timeline, recorder, restores, bisects }, { reason }) => {
      if (reason === "fork") confirmFork();
      await bisects.cancel();
      await restores.finished;
      await recorder.onSettled();
      await timeline.close(reason === "quit");
      session = undefined;
    }),
  );
  pi.on(
    "session_before_tree",
    guarded(async ({ timeline, restores, bisects }) => {
      await bisects.finished;
      await restores.finished;
      timeline.catchUp();
    }),
  );
  pi.on(
    "session_tree",
    guarded(async ({ timeline, restores }, _event, ctx) => {
      if (timeline.status.fault) return timeline.catchUp();
      await timeline.move(restores.isRewinding);
      if (!isWindowsSwitch()) await restores.offerSync(ctx);
    }),
  );
  pi.on(
    "session_info_changed",
    guarded(({ timeline }) => timeline.catchUp()),
  );
  pi.on("input", async ({ text }, ctx) => {
    if (!session || session.timeline.isBusy || (await session.bisects.waitForFiles(ctx))) return undefined;
    ctx.ui.setEditorText(text);
    return { action: "handled" };
  });
  pi.on(
    "input",
    guarded(({ recorder, restores }, event) => {
      recorder.onInput(event);
      return restores.finished;
    }),
  );
  pi.on(
    "agent_start",
    // A run that an extension starts has no `input` event.
    guarded(({ recorder, bisects }) =>
      bisects.hasFiles ? bisects.waitWithoutAsking().then(() => recorder.onRunStart()) : recorder.onRunStart(),
    ),
  );
  pi.on(
    "context",
    guarded(({ recorder }) => recorder.hooks.endBeforeRequest()),
  );
  pi.on(
    "message_start",
    guarded(({ recorder }, { message }) => message.role === "assistant" && recorder.onAnswerStart()),
  );
  pi.on(
    "message_end",
    guarded(({ recorder }, event) => recorder.onMessageEnd(event)),
  );
  pi.on(
    "tool_call",
    guarded(({ recorder }, event, ctx) => recorder.onToolCall(event, ctx.signal)),
  );
  pi.on(
    "tool_result",
    guarded(({ recorder }, event) => recorder.onToolResult(event)),
  );
  pi.on(
    "tool_execution_end",
    guarded(({ recorder }, event, ctx) => recorder.onToolEnd(event.toolCallId, ctx.signal)),
  );
  pi.on(
    "tool_execution_update",
    guarded(({ recorder, dialogs }, event) => recorder.onToolUpdate(event.toolCallId) && dialogs.onEnd()),
  );
  pi.on(
    "ui_prompt_start",
    guarded(({ dialogs, recorder }) => {
      recorder.hooks.interrupt();
      dialogs.onStart(recorder.callsAtDialog);
    }),
  );
  pi.on(
    "ui_prompt_end",
    guarded(({ dialogs, recorder }) => {
      dialogs.onEnd();
      recorder.hooks.resume();
    }),
  );
  pi.on(
    "session_before_compact",
    guarded(({ recorder }) => recorder.hooks.interrupt()),
  );
  pi.on(
    "session_compact",
    guarded(({ recorder }) => recorder.hooks.resume()),
  );
  pi.on(
    "user_bash",
    guarded(({ recorder }, event) => recorder.usersCommands.onStart(event)),
  );
  pi.on(
    "agent_end",
    guarded(({ recorder }, event) => recorder.onRunEnd(event)),
  );
  pi.on(
    "agent_settled",
    guarded(({ recorder }) => recorder.onSettled()),
  );
}

export interface BridgeSession {
  timeline: Timeline;
  recorder: Recorder;
  restores: Restores;
  dialogs: DialogWatch;
  bisects: Bisects;
}

/** Builds the bridge's parts for one session. Commands and the shortcut wait until now, as they depend on settings and on other extensions. */
export function createSession(pi: ExtensionAPI, ctx: ExtensionContext): BridgeSession {
  const timeline: Timeline = new Timeline(pi, ctx, {
    status: (status) => showWidget(status),
    outlines: (outlines) => recorder.onOutlines(outlines),
    recoverCommand: () => registry.nameOf("recover"),
    handlers: () => windowHandlers(timeline, restores, registry, bisects),
    runBisectCommand: (progress) => bisects.runCommand(progress),
  });
  const shortcut = timeline.settings.shortcut as KeyId;
  const registry = new CommandRegistry(pi);
  const dialogs = new DialogWatch(timeline);
  const recorder = new Recorder(pi, timeline);
  const restores = new Restores(timeline, (command) => registry.nameOf(command));
  const bisects = new Bisects(pi, timeline, (command) => registry.nameOf(command));
  const showWidget = createWidget(ctx, shortcut, () => registry.nameOf("sync"));
  registry.register({ timeline, restores, dialogs, bisects });
  pi.registerShortcut(shortcut, {
    description: "Show the next undo and redo steps",
    async handler(keyCtx) {
      try {
        if (await dialogs.asOurOwn(async () => showSteps(keyCtx, await timeline.engine.nextSteps(), shortcut)))
          pi.sendUserMessage(registry.nameOf("timeline"), { expandPromptTemplates: true });
      } catch (error) {
        tell(keyCtx, `Cannot show the steps: ${messageOf(error)}.`, "warning");
      }
    },
  });
  return { timeline, recorder, restores, dialogs, bisects };
}
