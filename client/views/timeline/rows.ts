import type { Item, Prompt } from "../../../core/history/history.ts";
import { count } from "../../../core/words.ts";
import { inheritedCount } from "../../diff/scopes.ts";
import type { Row } from "../row.ts";
import { shortTime } from "../time.ts";
import { adviceFor, driftRows } from "./advice.ts";
import { betweenRow } from "./between-row.ts";
import { itemRow } from "./item-rows.ts";
import type { Scene } from "./scene.ts";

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
