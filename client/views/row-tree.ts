import { setTimeout as delay } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import {
  Disposable,
  EventEmitter,
  ThemeColor,
  ThemeIcon,
  type TreeDataProvider,
  TreeItem,
  TreeItemCollapsibleState,
  type TreeView,
  window,
} from "vscode";
import type { Row } from "./row.ts";
import { rowUri } from "./row-decorations.ts";

/** VS Code acts on a change at once, but puts off any within 200 ms of the last for as long as they keep coming. */
const QUIET_MS = 210;

/** How long the next redraw waits for VS Code to fetch the rows of the last. */
const BUSY_MS = 2000;

/** How long a redraw waits for work that its rows began, so that a row appears once and whole. */
const PATIENCE_MS = 30;

/** No id holds it. */
const SEPARATOR = "\0";

/** A row as VS Code holds it: the same object for as long as the row is there. */
interface Node extends Row {
  handle: string;
  /** The children that VS Code has been given. */
  shown?: Node[] | undefined;
}

/** VS Code asks again for the children of each row that it is given, if that row is open. */
const UNOPENED = { children: undefined, shown: undefined };

/** Shows rows in a tree view. It compares them with what is on screen, and redraws only those that differ. */
export class RowTree implements TreeDataProvider<Node> {
  readonly #changed = new EventEmitter<Node[] | undefined>();
  readonly onDidChangeTreeData = this.#changed.event;
  readonly #view: TreeView<Node>;
  readonly #root: Node;
  readonly #openedByUser = new Set<string>();
  readonly #disposable: Disposable;
  #begun: Promise<unknown>[] = [];
  #onAsked = () => {};
  #isStale = false;
  #isRedrawing = false;

  constructor(viewId: string, rows: () => Row[], options: { canSelectMany?: boolean; showCollapseAll?: boolean }) {
    this.#root = { id: "", handle: "", look: { label: "" }, children: rows };
    this.#view = window.createTreeView(viewId, { treeDataProvider: this, ...options });
    this.#disposable = Disposable.from(
      this.#view,
      this.#changed,
      this.#view.onDidChangeVisibility(() => this.refresh()),
      this.#view.onDidExpandElement(({ element }) => element.look.startsOpen || this.#openedByUser.add(element.handle)),
      this.#view.onDidCollapseElement(({ element }) => this.#openedByUser.delete(element.handle)),
    );
  }

  /** Says that the rows may have changed. A hidden view does no work. */
  refresh(): void {
    this.#isStale = true;
    if (!this.#isRedrawing) void this.#redraw();
  }

  /** Says that the rows being made will change when this work ends. */
  awaits(work: Promise<unknown>): void {
    this.#begun.push(work);
    void work.then(() => this.refresh());
  }

  /** The ids of the top rows that the user has opened, or that are or hold the selection. */
  get inUse(): Set<string> {
    const handles = [...this.#openedByUser, ...this.#view.selection.map((node) => node.handle)];
    return new Set(handles.map((handle) => handle.split(SEPARATOR)[1] ?? ""));
  }

  /** Sets the text above the rows, or beside the title. VS Code takes even an equal one for a change. */
  say(place: "message" | "description", text = ""): void {
    if ((this.#view[place] ?? "") !== text) this.#view[place] = text;
  }

  async getChildren(parent = this.#root): Promise<Node[]> {
    const rows = await this.#patiently(() => parent.children?.() ?? []);
    const known = new Map(parent.shown?.map((node) => [node.id, node]));
    parent.shown = rows.map((row) =>
      Object.assign(known.get(row.id) ?? { handle: parent.handle + SEPARATOR + row.id }, UNOPENED, row),
    );
    if (parent === this.#root) this.#onAsked();
    return parent.shown;
  }

  getTreeItem(node: Node): TreeItem {
    const { label, description, tooltip, spoken, icon, resource, context, command, startsOpen } = node.look;
    const { None, Expanded, Collapsed } = TreeItemCollapsibleState;
    const item = new TreeItem(label, !node.children ? None : startsOpen ? Expanded : Collapsed);
    item.id = node.handle;
    item.description = description;
    item.tooltip = tooltip ?? label;
    item.accessibilityInformation = { label: spoken ?? `${label} ${description ?? ""}`.trim() };
    item.contextValue = context;
    if (resource) {
      item.resourceUri = rowUri(resource);
      item.iconPath = resource.isFolder ? ThemeIcon.Folder : ThemeIcon.File;
    }
    if (icon) item.iconPath = new ThemeIcon(icon[0], icon[1] ? new ThemeColor(icon[1]) : undefined);
    if (command) item.command = { command, title: label, arguments: [node] };
    return item;
  }

  dispose(): void {
    this.#disposable.dispose();
  }

  async #redraw(): Promise<void> {
    this.#isRedrawing = true;
    try {
      while (this.#isStale && this.#view.visible) {
        this.#isStale = false;
        const changed = await this.#patiently(() => differences(this.#root));
        if (changed.length === 0) continue;
        for (const [node, row] of changed) Object.assign(node, { children: row.children }, row);
        const isWhole = changed[0]?.[0] === this.#root;
        // Redraws must not queue up in a window that is busy.
        const asked =
          isWhole &&
          new Promise<void>((resolve) => {
            this.#onAsked = resolve;
          });
        this.#changed.fire(isWhole ? undefined : changed.map(([node]) => node));
        await delay(QUIET_MS);
        await Promise.race([asked, delay(BUSY_MS)]);
      }
    } finally {
      this.#isRedrawing = false;
    }
  }

  async #patiently<T>(make: () => T): Promise<T> {
    this.#begun = [];
    const first = make();
    // The first rows begin their work on threads that have yet to start, so it would never end in time.
    if (this.#begun.length === 0 || !this.#root.shown?.length) return first;
    await Promise.race([Promise.all(this.#begun), delay(PATIENCE_MS)]);
    return make();
  }
}

/** The topmost nodes that differ from their rows. Redrawing a node also redraws all under it. */
function differences(node: Node, row: Row = node): [Node, Row][] {
  if (!node.children !== !row.children || !isDeepStrictEqual(node.look, row.look)) return [[node, row]];
  Object.assign(node, row);
  const { shown } = node;
  if (!shown) return [];
  const rows = row.children?.() ?? [];
  if (rows.length !== shown.length || shown.some((child, at) => child.id !== rows[at]?.id)) return [[node, row]];
  return shown.flatMap((child, at) => differences(child, rows[at]));
}
