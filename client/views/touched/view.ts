import { commands, Disposable, type Memento, window } from "vscode";
import { letterOf, OPERATIONS } from "../../../core/touched/operations.ts";
import type { Model } from "../../model/types.ts";
import { RowTree } from "../row-tree.ts";
import { TouchedFeed } from "./feed.ts";
import { type Layout, OPERATION_NAMES, touchedRows } from "./rows.ts";

const LAYOUT_KEY = "touchedLayout";

export function registerTouched(model: Model, state: Memento): Disposable {
  let layout = state.get<Layout>(LAYOUT_KEY, { asTree: false, filter: [] });
  let feed: TouchedFeed | undefined;

  const rows = () => {
    const session = model.current;
    if (!session) return [];
    if (!feed?.follows(session)) {
      feed?.dispose();
      feed = new TouchedFeed(session);
    }
    const work = feed.catchUp(tree.drawn);
    if (work) tree.awaits(work);
    return touchedRows(feed, layout);
  };
  const tree: RowTree = new RowTree("piTimeline.touched", model.ready, rows);

  const arrange = (change: Partial<Layout>) => {
    layout = { ...layout, ...change };
    void state.update(LAYOUT_KEY, layout);
    void commands.executeCommand("setContext", "piTimeline.touchedAsTree", layout.asTree);
    void commands.executeCommand("setContext", "piTimeline.touchedFiltered", layout.filter.length > 0);
    tree.say("description", layout.filter.map((operation) => OPERATION_NAMES[operation]).join(", "));
    tree.refresh();
  };
  const pickFilter = async () => {
    const choices = OPERATIONS.map((operation) => ({
      label: OPERATION_NAMES[operation],
      description: letterOf(operation),
      picked: layout.filter.includes(operation),
      operation,
    }));
    const picked = await window.showQuickPick(choices, {
      canPickMany: true,
      placeHolder: "Show only files that were…",
    });
    if (picked) arrange({ filter: picked.map(({ operation }) => operation) });
  };
  arrange({});
  return Disposable.from(
    tree,
    new Disposable(() => feed?.dispose()),
    model.onDidChange(() => tree.refresh()),
    commands.registerCommand("piTimeline.viewTouchedAsTree", () => arrange({ asTree: true })),
    commands.registerCommand("piTimeline.viewTouchedAsList", () => arrange({ asTree: false })),
    commands.registerCommand("piTimeline.filterTouched", pickFilter),
    commands.registerCommand("piTimeline.clearTouchedFilter", () => arrange({ filter: [] })),
  );
}
