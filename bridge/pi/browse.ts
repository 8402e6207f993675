// Opens the /timeline browser, and does for it what takes more than the engine: restores, sending, and moves in the tree.
import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import type { Outcome } from "../../core/protocol.ts";
import { count } from "../../core/words.ts";
import type { BrowserHost, Draft, Start } from "./browser/screen.ts";
import { tell } from "./display.ts";
import type { Restores } from "./restores.ts";
import { rewindTo } from "./rewind-dialog.ts";
import { sendComments } from "./send-comments.ts";
import { switchAttempt } from "./switch-attempt.ts";
import type { Timeline } from "./timeline.ts";

interface Parts {
  timeline: Timeline;
  restores: Restores;
}

/** The unsent comments of each session. They last as long as this Pi, also across /reload. */
const draftsBySession = new Map<string, Draft[]>();

const PROMPTS_IN_SUMMARY = 10;

function hostFor(ctx: ExtensionCommandContext, { timeline, restores }: Parts): BrowserHost {
  const session = ctx.sessionManager.getSessionId();
  const drafts = draftsBySession.get(session) ?? [];
  draftsBySession.set(session, drafts);
  const noticeOf = (outcome: Outcome) => ({ text: restores.describe(outcome), isDone: outcome.kind === "done" });
  return {
    engine: timeline.engine,
    drafts,
    isBusy: () => timeline.isBusy,
    watch: (listener) => timeline.watch(listener),
    async restore(action, asksFirst) {
      const outcome = await restores.askAndRun(ctx, action, asksFirst);
      // The notice in the chat is still there once the browser has closed.
      if (outcome) restores.report(ctx, outcome);
      return outcome && noticeOf(outcome);
    },
    sendDrafts() {
      const comments = drafts.map((draft) => ({ ...draft, path: timeline.fromPisFolder(draft.path) }));
      const outcome = sendComments(timeline, comments);
      if (outcome.kind === "done") drafts.length = 0;
      return noticeOf(outcome);
    },
  };
}

/** Shows the browser in Pi's terminal UI. */
export async function browse(ctx: ExtensionCommandContext, parts: Parts, start: Start): Promise<void> {
  const { timeline, restores } = parts;
  // None of the browser's code runs before it is first opened.
  const { showBrowser } = await import("./browser/browser.ts");
  const host = hostFor(ctx, parts);
  const exit = await showBrowser(ctx, host, start);
  const { length } = host.drafts;
  if (length > 0) tell(ctx, `${count(length, "comment")} not sent. Press ctrl+s in /timeline to send.`, "warning");
  if (!exit || !(await restores.makeIdle(ctx))) return;
  if ("rewind" in exit) await rewindTo(ctx, restores, exit.rewind);
  else restores.report(ctx, await switchAttempt(ctx, timeline, exit.switchTo));
}

/** What /timeline says where there is no terminal UI to draw in. */
async function summarise({ engine }: Timeline, query: string): Promise<string> {
  const { describeTimeline } = await import("./browser/summary.ts");
  const [found, pending] = [await engine.promptRows(query), await engine.listing({})];
  return describeTimeline(query, { ...found, prompts: found.prompts.slice(0, PROMPTS_IN_SUMMARY) }, pending.files);
}

export const TIMELINE_COMMAND = {
  description: "Browse and search the prompts and their diffs; keep, reject, revert, rewind and comment",
  async run(query: string, ctx: ExtensionCommandContext, parts: Parts): Promise<void> {
    if (ctx.mode === "tui") await browse(ctx, parts, query);
    else tell(ctx, await summarise(parts.timeline, query));
  },
};
