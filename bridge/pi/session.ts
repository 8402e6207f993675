import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { KeyId } from "@earendil-works/pi-tui";
import { messageOf } from "../../core/words.ts";
import { CommandRegistry } from "./command-registry.ts";
import { DialogWatch } from "./dialogs.ts";
import { tell } from "./notices.ts";
import { Recorder } from "./recorder.ts";
import { Restores } from "./restores.ts";
import { showSteps } from "./steps-window.ts";
import { Timeline } from "./timeline.ts";
import { createWidget } from "./widget.ts";
import { windowHandlers } from "./window-requests.ts";

export interface BridgeSession {
  timeline: Timeline;
  recorder: Recorder;
  restores: Restores;
  dialogs: DialogWatch;
}

/** Builds the bridge's parts for one session. Commands and the shortcut wait until now, as they depend on settings and on other extensions. */
export function createSession(pi: ExtensionAPI, ctx: ExtensionContext): BridgeSession {
  const timeline: Timeline = new Timeline(pi, ctx, {
    status: (status) => showWidget(status),
    outlines: (outlines) => recorder.onOutlines(outlines),
    handlers: () => windowHandlers(timeline, restores, registry),
  });
  const shortcut = timeline.settings.shortcut as KeyId;
  const registry = new CommandRegistry(pi);
  const dialogs = new DialogWatch(timeline);
  const recorder = new Recorder(pi, timeline);
  const restores = new Restores(timeline, (command) => registry.nameOf(command));
  const showWidget = createWidget(ctx, shortcut, () => registry.nameOf("sync"));
  registry.register({ timeline, restores, dialogs });
  pi.registerShortcut(shortcut, {
    description: "Show the next undo and redo steps",
    async handler(keyCtx) {
      try {
        await dialogs.asOurOwn(async () => showSteps(keyCtx, await timeline.engine.nextSteps(), shortcut));
      } catch (error) {
        tell(keyCtx, `Cannot show the steps: ${messageOf(error)}.`, "warning");
      }
    },
  });
  return { timeline, recorder, restores, dialogs };
}
