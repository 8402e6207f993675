import type { Item, Prompt } from "../../core/history/history.ts";
import { count, listNames, printable } from "../../core/words.ts";
import { changesBetween, inheritedCount, stretch } from "../diff/changes.ts";
import type { Session } from "../model/session.ts";
import { shortTime } from "../shared/format.ts";
import type { Row } from "../shared/rows.ts";
import { fileRows } from "./file-rows.ts";
import type { Scene } from "./item-rows.ts";
import { itemRow } from "./item-rows.ts";

// Older prompts are folded into blocks. Only rows that are shown cost anything, so a long session costs no more
// than a short one.
const BLOCK = 50;
const ALWAYS_SHOWN = 20;

const PAUSE_MS = 15 * 60_000;

/** A prompt, and the reverts that came after it and before the next. */
interface Stop {
  prompt: Prompt;
  previous: Prompt | undefined;
  reverts: Item[];
}

/** The last prompt, and the last revert after it. */
type Latest = readonly (Item | undefined)[];

function stopsOf(items: readonly Item[]): Stop[] {
  const stops: Stop[] = [];
  for (const item of items) {
    if (item.kind === "prompt") stops.push({ prompt: item, previous: stops.at(-1)?.prompt, reverts: [] });
    else if (item.isStep) stops.at(-1)?.reverts.push(item);
  }
  return stops;
}

const idsOf = ({ prompt, reverts }: Stop) => [prompt.key, `${prompt.key} between`, ...reverts.map(({ key }) => key)];

function stopRows(scene: Scene, stops: readonly Stop[], latest: Latest = []): Row[] {
  return stops.toReversed().flatMap(({ prompt, previous, reverts }) => {
    const followsPause = !previous || prompt.time - previous.time >= PAUSE_MS;
    const rows = [prompt, ...reverts]
      .reverse()
      .map((item) =>
        itemRow(scene, item, { isLatest: latest.includes(item), followsPause: followsPause && item === prompt }),
      );
    const between = previous && betweenRow(scene, previous, prompt);
    return between ? [...rows, between] : rows;
  });
}

/** The latest prompts, then blocks of older ones. A block waits to fold while the user has a row of it in use. */
function foldedRows(scene: Scene, stops: readonly Stop[], inUse: ReadonlySet<string>, latest?: Latest): Row[] {
  const blocks: Row[] = [];
  let folded = 0;
  for (; stops.length - folded >= BLOCK + ALWAYS_SHOWN; folded += BLOCK) {
    const block = stops.slice(folded, folded + BLOCK);
    if (inUse.size > 0 && block.flatMap(idsOf).some((id) => inUse.has(id))) break;
    const [first, last] = [(block[0] as Stop).prompt, (block.at(-1) as Stop).prompt];
    blocks.unshift({
      id: `block ${first.key}`,
      look: { label: `Prompts ${first.number}–${last.number}`, description: shortTime(last.time), icon: ["layers"] },
      children: () => stopRows(scene, block),
    });
  }
  return [...stopRows(scene, stops.slice(folded), latest), ...blocks];
}

/** The top rows of the Timeline, newest first. */
export function timelineRows(scene: Scene, inUse: ReadonlySet<string>): Row[] {
  const { session } = scene;
  const stops = stopsOf(session.history.items);
  const latest = [stops.at(-1)?.prompt, stops.at(-1)?.reverts.at(-1)];
  const inherited = stops.slice(0, inheritedCount(session));
  const forkPoint = inherited.at(-1);
  // A revert that follows the last inherited prompt may be the fork's own, so it stays in sight.
  const sinceFork = forkPoint?.reverts.splice(0).reverse() ?? [];
  const inheritedRow: Row = {
    id: "inherited",
    look: {
      label: "Inherited",
      description: count(inherited.length, "prompt"),
      tooltip: "The prompts of the session that this one was forked from. They can still be undone.",
      icon: ["repo-forked"],
    },
    children: () => foldedRows(scene, inherited, new Set()),
  };
  return [
    ...(adviceFor(session, scene.mayReconnect)?.actions ?? []),
    ...driftRows(session),
    ...foldedRows(scene, stops.slice(inherited.length), inUse, latest),
    ...sinceFork.map((revert) => itemRow(scene, revert, { isLatest: latest.includes(revert) })),
    ...(forkPoint ? [inheritedRow] : []),
  ];
}

/** The row of what others changed between two prompts, if there is any. */
export function betweenRow({ session, summaries }: Scene, earlier: Prompt, later: Prompt): Row | undefined {
  if (earlier.missing || later.missing || !earlier.after || !later.before || earlier.after === later.before) return;
  const id = `${later.key} between`;
  const inputs = [earlier, later.before, stretch(session, earlier, later).length];
  const compare = () => changesBetween(session, earlier, later);
  const summary = summaries.get(session.store, { id, inputs, compare, isOwn: () => true });
  if (!summary?.size) return undefined;
  const target = { session: session.id, key: later.key, scope: "between" as const };
  const heading = `Between prompts ${earlier.number} and ${later.number}`;
  const { size } = summary;
  return {
    ...target,
    id,
    look: {
      label: "Between prompts",
      description: size.brief,
      tooltip: `${heading}\n${size.inFull}\n\nYou, another program or another branch of the session made these changes.`,
      spoken: `${heading}, ${size.inFull}`,
      icon: ["account", "descriptionForeground"],
      resource: { name: "", badge: size.badge },
      context: "between files",
    },
    children: () => fileRows(summary, { target, canRevert: false }),
  };
}

const action = (label: string, icon: string, command: string, description?: string): Row => ({
  id: command,
  look: { label, description, icon: [icon, "textLink.foreground"], command: `piTimeline.${command}` },
});

/** What stands above the prompts while they are not being recorded: why, and what to do about it. */
export function adviceFor(
  { fault, bridge, isOpenElsewhere, file, history }: Session,
  mayReconnect = false,
): { message?: string; actions: Row[] } | undefined {
  if (fault) {
    // An invisible space after each slash lets a long path wrap.
    return {
      message: `History is incomplete: ${printable(fault).replace(/[/\\]/g, "$&\u200b")}.`,
      actions: [action("Show Log", "output", "showLog")],
    };
  }
  const last = history.items.at(-1);
  if (bridge || isOpenElsewhere || !last) return undefined;
  // A prompt that changed nothing also looks unrecorded once the store is gone.
  if (last.missing?.reason !== "unrecorded" || history.items.some((item) => item.missing?.reason === "cleaned")) {
    return file && !mayReconnect
      ? { actions: [action("Resume in Pi", "terminal", "resumePi", "not running")] }
      : undefined;
  }
  return {
    message: "Pi ran without the bridge, so it left no snapshots. To record your next prompts:",
    actions: [action("Start Pi", "terminal", "startPi"), action("Install Bridge", "plug", "installBridge")],
  };
}

export function driftRows({ drift }: Session): Row[] {
  if (drift.length === 0) return [];
  const look: Row["look"] = {
    label: "Out of sync",
    description: `click to sync ${count(drift.length, "file")}`,
    tooltip: `These files are not as this branch of the session left them: ${listNames(drift, 10)}.\nClick to sync them.`,
    icon: ["warning", "list.warningForeground"],
    context: "drift",
    command: "piTimeline.sync",
  };
  return [{ id: "drift", look }];
}
