import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import { commands } from "vscode";
import { branchWith } from "../../core/history/attempts.ts";
import { inheritedCount } from "../diff/changes.ts";
import type { Session } from "../model/session.ts";
import { statusOf } from "../model/status.ts";
import type { Target } from "../model/targets.ts";
import { type Exchange, FromTranscript, type PageSelection, type ToTranscript } from "./messages.ts";
import { type PageContext, PagePanel, START_HINT } from "./page.ts";
import { statusBadges } from "./prompt-view.ts";
import { detailOf, partsOf } from "./transcript-parts.ts";

/** How many prompts are shown on each side of the chosen one, and how many more at each request. */
const PROMPTS_AT_ONCE = 10;

const INHERITED = { label: "Inherited", detail: "It ran in the session that this one was forked from." };
const OTHER_ATTEMPT = { label: "Other attempt", detail: "It is on a branch of the session that was left." };

/** The tab of "Show in Chat": the branch's conversation around one prompt, read-only. */
export class Transcript extends PagePanel<typeof FromTranscript, ToTranscript> {
  #shownAround = { earlier: PROMPTS_AT_ONCE, later: PROMPTS_AT_ONCE };
  #entries: readonly SessionEntry[] = [];
  #mustReveal = false;
  /** Whether the prompt was on another branch when it was asked for. Otherwise the tab follows the session's branch. */
  #isOtherAttempt: boolean | undefined;

  constructor(context: PageContext) {
    super(context, { name: "transcript", incoming: FromTranscript });
  }

  go(selection: PageSelection): void {
    this.selection = selection;
    this.#isOtherAttempt = undefined;
    this.#shownAround = { earlier: PROMPTS_AT_ONCE, later: PROMPTS_AT_ONCE };
    this.#mustReveal = true;
    this.refresh();
  }

  protected override start(): void {
    this.#mustReveal = true;
    super.start();
  }

  protected receive(message: FromTranscript): unknown {
    if (message.type === "more") {
      this.#shownAround[message.side] += PROMPTS_AT_ONCE;
      return this.refresh();
    }
    if (message.type === "call") {
      const detail = detailOf(this.#entries, message.id);
      return detail && this.post({ type: "call", id: message.id, detail });
    }
    const target: Target = { session: this.selection.session ?? "", key: message.key };
    return commands.executeCommand("piTimeline.openDiffViewer", target);
  }

  protected render(session: Session): void {
    this.#isOtherAttempt ??= !session.history.find(this.selection.key ?? "");
    const history = (this.#isOtherAttempt && branchWith(session.history, this.selection.key ?? "")) || session.history;
    const entries = session.entriesOf(history);
    const { prompts } = history;
    const chosen = prompts.findLast(({ key }) => key === this.selection.key) ?? prompts.at(-1);
    if (!chosen) return void this.update({ type: "empty", title: "No prompts yet", detail: START_HINT });
    const mustReveal = this.#mustReveal || chosen.key !== this.selection.key;
    this.#mustReveal = false;
    this.keep({ session: session.id, key: chosen.key });

    const from = Math.max(chosen.number - 1 - this.#shownAround.earlier, 0);
    const to = Math.min(chosen.number + this.#shownAround.later, prompts.length);
    const starts = prompts.slice(from, to + 1).map((prompt) => entries.findLastIndex(({ id }) => id === prompt.entry));
    this.#entries = entries.slice(starts[0], starts[to - from]);
    const inherited = inheritedCount(session, prompts);
    const exchanges = prompts.slice(from, to).map(
      (prompt, at): Exchange => ({
        key: prompt.key,
        number: prompt.number,
        time: prompt.time,
        badges: [
          ...(prompt.number <= inherited ? [INHERITED] : []),
          ...(history === session.history || session.history.find(prompt.key) ? [] : [OTHER_ATTEMPT]),
          ...statusBadges(statusOf(session, prompt)),
        ],
        hasChanges: prompt.changes.length > 0,
        parts: partsOf(entries.slice(starts[at], starts[at + 1]), (key) => history.find(key)?.title),
      }),
    );
    this.update({ type: "exchanges", session: session.label, exchanges, earlier: from, later: prompts.length - to });
    if (mustReveal) this.post({ type: "reveal", key: chosen.key });
  }
}
