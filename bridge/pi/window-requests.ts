import type { Handlers } from "../../core/peer.ts";
import type { Outcome, ToBridge } from "../../core/protocol.ts";
import type { Bisects } from "./bisect.ts";
import type { CommandRegistry } from "./command-registry.ts";
import { type Restores, refused } from "./restores.ts";
import { sendComments } from "./send-comments.ts";
import { switchAttempt } from "./switch-attempt.ts";
import type { Timeline } from "./timeline.ts";

/** Answers the window whose fork is under way. It outlives the instance of the bridge that the fork replaces. */
let answerFork: ((outcome: Outcome) => void) | undefined;

/** The old session is about to end, which proves that the fork is happening and is the last chance to say so. */
export function confirmFork(): void {
  answerFork?.({ kind: "done", message: "Forked the session.", notes: [], overwritten: [] });
}

/** Whether a window asked for the fork that is under way. It has then asked the user about the files itself. */
export const isWindowsFork = () => answerFork !== undefined;

let isSwitching = false;

/** Whether a window asked for the move in the tree that is under way. It then asks the user about the files itself. */
export const isWindowsSwitch = () => isSwitching;

/** Answers a window with the code that Pi's own commands run. What it did shows in Pi too. */
export function windowHandlers(
  timeline: Timeline,
  restores: Restores,
  registry: CommandRegistry,
  bisects: Bisects,
): Handlers<ToBridge> {
  const shown = (outcome: Outcome) => {
    if (outcome.kind === "done" && !timeline.isClosed) restores.report(timeline.ctx, outcome);
    return outcome;
  };
  return {
    saved: ({ path, content }) => void timeline.engine.editorChanged(path, content),
    filesChanged: ({ paths }) => {
      for (const path of paths) void timeline.engine.editorChanged(path);
    },
    reviewed: () => void timeline.engine.reviewChanged(),
    preview: (action) => restores.preview(action),
    restore: async ({ action, token, choice }) => shown(await restores.run(action, token, choice)),
    async stop() {
      await restores.stopRun();
      // A fault of the store must not keep the window from hearing that Pi has stopped.
      const nothingToUndo = await restores.nothingToUndo().catch(() => undefined);
      return nothingToUndo ? { nothingToUndo } : {};
    },
    previewMove: (move) => restores.previewMove(move),
    rewind: async ({ prompt, token, choice = {} }) =>
      shown(await registry.inCommand((ctx) => restores.rewind(ctx, prompt, token, choice))),
    bisect: ({ command }) => bisects.run(timeline.ctx, command),
    cancelBisect: () => bisects.cancel().then(() => ({})),
    recoverBisect: ({ answer }) => bisects.recover(timeline.ctx, answer),
    sendComments: ({ comments }) => sendComments(timeline, comments),
    snapshot: async () => ({ snapshot: await timeline.engine.snapshot() }),
    async switchAttempt({ leaf }) {
      isSwitching = true;
      try {
        return shown(await registry.inCommand((ctx) => switchAttempt(ctx, timeline, leaf)));
      } finally {
        isSwitching = false;
      }
    },
    async fork({ prompt: key, token }) {
      if (!restores.isIdle) return refused("Pi is working");
      const prompt = (await timeline.engine.prompts()).find((candidate) => candidate.key === key);
      if (!prompt) return refused("that prompt is not on the current branch");
      const preview = token === undefined ? undefined : await restores.previewMove({ op: "fork", prompt: key }, token);
      if (preview && preview.kind !== "ready") return preview;
      return new Promise<Outcome>((answer, reject) => {
        answerFork = answer;
        registry
          .inCommand((ctx) => ctx.fork(prompt.last, { position: "at" }))
          .then(() => answer({ kind: "nothing", message: "Pi did not fork the session." }), reject)
          .finally(() => {
            answerFork = undefined;
          });
      });
    },
  };
}
