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
  type TreeViewOptions,
  Uri,
  window,
} from "vscode";
import { pace } from "../../core/pacing.ts";
import { baseName } from "../../core/paths.ts";
import type { BackgroundWork, RowAppearance, RowColor, TreeRow } from "./rows.ts";

/** VS Code acts on a change at once, but puts off any within 200 ms of the last for as long as they keep coming. */
const QUIET_MS = 210;

/** How long the next redraw waits for VS Code to fetch the rows of the last. */
const BUSY_MS = 2000;

/** How long a redraw waits for work that its rows began, so that a row appears once and whole. */
const PENDING_WORK_MS = 30;

/** About how long VS Code takes to draw the rows that it has been given. */
const DRAW_MS = 150;

/** This character separates the ids in a handle, and occurs in no id. */
const SEPARATOR = "\0";

/** A row as VS Code holds it: the same object for as long as the row is there. */
interface RowNode extends TreeRow {
  /** The ids from the top row down to this one. */
  handle: string;
  /** Whether it was drawn open, for as long as the user has neither opened nor closed it. */
  isOpen: boolean | undefined;
  /**
   * How often the row was given a new id. VS Code cannot be told to close a row, but it draws a row with a new id open
   * or closed as it is told.
   */
  renewals: number;
  /** The children that VS Code has been given. */
  shown?: RowNode[] | undefined;
}

/** VS Code asks again for the children of each row that it is given, if that row is open. */
const UNOPENED = { children: undefined, shown: undefined };

interface ViewOptions extends Pick<TreeViewOptions<RowNode>, "canSelectMany" | "showCollapseAll"> {
  /** A view whose redraw comes first, as all views share one thread here and one in the window. */
  after?: Pick<RowTree, "redrawn">;
}

/** Shows rows in a tree view. It compares them with what is on screen, and redraws only those that differ. */
export class RowTree implements TreeDataProvider<RowNode>, BackgroundWork {
  readonly #changed = new EventEmitter<RowNode[] | undefined>();
  readonly onDidChangeTreeData = this.#changed.event;
  readonly #drawn = Promise.withResolvers<void>();
  readonly drawn = this.#drawn.promise;
  /** Settles once the redraw that is under way, if any, has had time to reach the screen. */
  redrawn: Promise<unknown> = Promise.resolve();
  /** Is called when VS Code has been given rows, at any level. */
  onDidGiveRows = () => {};
  readonly #view: TreeView<RowNode>;
  readonly #root: RowNode;
  readonly #ready: Promise<void>;
  readonly #after: ViewOptions["after"];
  readonly #openedByUser = new Set<string>();
  readonly #disposable: Disposable;
  /** The handles of the selected rows. VS Code's own list is empty during a redraw. */
  #selected: string[] = [];
  #begun: Promise<unknown>[] = [];
  #onAsked = () => {};
  #isStale = false;
  #isRedrawing = false;

  /** VS Code gets no rows before they are `ready`, which spares it drawing an empty view first. */
  constructor(viewId: string, ready: Promise<void>, rows: () => TreeRow[], { after, ...options }: ViewOptions = {}) {
    this.#ready = ready;
    this.#after = after;
    this.#root = { id: "", handle: "", isOpen: undefined, renewals: 0, look: { label: "" }, children: rows };
    this.#view = window.createTreeView(viewId, { treeDataProvider: this, ...options });
    this.#disposable = Disposable.from(
      this.#view,
      this.#changed,
      this.#view.onDidChangeVisibility(() => this.refresh()),
      this.#view.onDidExpandElement(({ element }) => {
        if (element.isOpen) return;
        element.isOpen = undefined;
        this.#openedByUser.add(element.handle);
      }),
      this.#view.onDidCollapseElement(({ element }) => {
        element.isOpen = undefined;
        this.#openedByUser.delete(element.handle);
      }),
      this.#view.onDidChangeSelection(({ selection }) => {
        this.#selected = selection.map((node) => node.handle);
      }),
    );
  }

  /** Says that the rows may have changed. A hidden view does no work. */
  refresh(): void {
    this.#isStale = true;
    if (!this.#isRedrawing) void this.#redraw();
  }

  refreshAfter(work: Promise<unknown>): void {
    this.#begun.push(work);
    void work.then(() => this.refresh());
  }

  /** The rows that VS Code has been given, from the top. */
  get rows(): TreeRow[] {
    const below = ({ shown = [] }: RowNode): RowNode[] => shown.flatMap((node) => [node, ...below(node)]);
    return below(this.#root);
  }

  get selection(): TreeRow[] {
    return this.rows.filter((row) => this.#selected.includes((row as RowNode).handle));
  }

  /** The ids of the top rows that the user has opened, or that are or hold the selection. */
  get inUse(): Set<string> {
    const handles = [...this.#openedByUser, ...this.#selected];
    return new Set(handles.map((handle) => handle.split(SEPARATOR)[1] ?? ""));
  }

  /** Sets the text above the rows, or beside the title. VS Code would redraw even if the text were the same. */
  setText(place: "message" | "description", text = ""): void {
    if ((this.#view[place] ?? "") !== text) this.#view[place] = text;
  }

  /** Sets the number on the view's container. Zero shows none. */
  setBadge(value: number, tooltip: string): void {
    if ((this.#view.badge?.value ?? 0) !== value) this.#view.badge = { value, tooltip };
  }

  async getChildren(parent = this.#root): Promise<RowNode[]> {
    await this.#ready;
    const rows = await this.#withPendingWork(() => parent.children?.() ?? []);
    const known = new Map(parent.shown?.map((node) => [node.id, node]));
    parent.shown = rows.map((row) => {
      const fresh = { handle: parent.handle + SEPARATOR + row.id, isOpen: startsOpen(row), renewals: 0 };
      return Object.assign(known.get(row.id) ?? fresh, UNOPENED, row);
    });
    for (const node of parent.shown) this.#renewIfDue(node);
    this.onDidGiveRows();
    if (parent === this.#root) {
      this.#onAsked();
      setTimeout(this.#drawn.resolve, DRAW_MS);
    }
    return parent.shown;
  }

  getTreeItem(node: RowNode): TreeItem {
    return treeItemOf(node, node.handle + SEPARATOR.repeat(node.renewals));
  }

  dispose(): void {
    this.#disposable.dispose();
  }

  /**
   * A row follows `startsOpen` until the user opens or closes it, but it is not renewed while it holds the selection.
   */
  #isDueForRenewal(node: RowNode): boolean {
    if (node.isOpen === undefined || node.isOpen === startsOpen(node)) return false;
    return !this.#selected.some((handle) => (handle + SEPARATOR).startsWith(node.handle + SEPARATOR));
  }

  #renewIfDue(node: RowNode): void {
    if (!this.#isDueForRenewal(node)) return;
    node.isOpen = !node.isOpen;
    node.renewals++;
  }

  async #redraw(): Promise<void> {
    this.#isRedrawing = true;
    try {
      while (this.#isStale && this.#view.visible) {
        const compared = this.#compare();
        this.redrawn = Promise.allSettled([compared.then(async ({ length }) => length > 0 && delay(DRAW_MS))]);
        const changed = await compared;
        if (changed.length === 0) continue;
        for (const [node, row] of changed) Object.assign(node, { children: row.children }, row);
        const isWhole = changed.some(([node]) => node === this.#root || this.#isDueForRenewal(node));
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

  async #compare(): Promise<[RowNode, TreeRow][]> {
    await this.#after?.redrawn;
    await pace();
    this.#isStale = false;
    return this.#withPendingWork(() => differences(this.#root));
  }

  /** Calls `make`. If that begins background work, waits briefly for the work and calls `make` again. */
  async #withPendingWork<T>(make: () => T): Promise<T> {
    this.#begun = [];
    const first = make();
    // The work of the first rows runs on threads that have yet to start, so waiting for it would be in vain.
    if (this.#begun.length === 0 || !this.#root.shown?.length) return first;
    await Promise.race([Promise.all(this.#begun), delay(PENDING_WORK_MS)]);
    await pace();
    return make();
  }
}

/** The topmost nodes that differ from their rows. Redrawing a node also redraws all under it. */
function differences(node: RowNode, row: TreeRow = node): [RowNode, TreeRow][] {
  if (!node.children !== !row.children || !isDeepStrictEqual(node.look, row.look)) return [[node, row]];
  Object.assign(node, row);
  const { shown } = node;
  if (!shown) return [];
  const rows = row.children?.() ?? [];
  if (rows.length !== shown.length || shown.some((child, at) => child.id !== rows[at]?.id)) return [[node, row]];
  return shown.flatMap((child, at) => differences(child, rows[at]));
}

export const startsOpen = (row: TreeRow) => Boolean(row.children && row.look.startsOpen);

/** Turns a row into VS Code's tree item. `id` must be unique in the view. */
function treeItemOf(row: TreeRow, id: string): TreeItem {
  const { label, description, tooltip, spoken, icon, resource, context, command } = row.look;
  const { None, Expanded, Collapsed } = TreeItemCollapsibleState;
  const item = new TreeItem(label, !row.children ? None : startsOpen(row) ? Expanded : Collapsed);
  item.id = id;
  item.description = description;
  item.tooltip = tooltip ?? label;
  item.accessibilityInformation = { label: spoken ?? `${label} ${description ?? ""}`.trim() };
  item.contextValue = context;
  if (resource) {
    item.resourceUri = rowUri(resource);
    item.iconPath = resource.isFolder ? ThemeIcon.Folder : ThemeIcon.File;
  }
  if (icon) item.iconPath = new ThemeIcon(icon[0], icon[1] ? new ThemeColor(icon[1]) : undefined);
  if (command) item.command = { command, title: label, arguments: [row] };
  return item;
}

// Rows have a scheme of their own, so that git's decorations of the working files stay off them.
const SCHEME = "pi-timeline-row";

const COLORS: Record<RowColor, string | undefined> = {
  added: "gitDecoration.addedResourceForeground",
  modified: "gitDecoration.modifiedResourceForeground",
  deleted: "gitDecoration.deletedResourceForeground",
  renamed: "gitDecoration.renamedResourceForeground",
  dimmed: "gitDecoration.ignoredResourceForeground",
  plain: undefined,
};

/** The decoration is spelt out in the URI, so it never has to be announced as changed. */
function rowUri({ name, mark = "plain", badge = "" }: NonNullable<RowAppearance["resource"]>): Uri {
  return Uri.from({ scheme: SCHEME, path: `/${baseName(name).toWellFormed()}`, query: mark, fragment: badge });
}

export function registerRowDecorations(): Disposable {
  return window.registerFileDecorationProvider({
    provideFileDecoration({ scheme, query, fragment }) {
      const color = COLORS[query as RowColor];
      if (scheme !== SCHEME || !(color || fragment)) return undefined;
      return { badge: fragment || undefined, color: color ? new ThemeColor(color) : undefined };
    },
  });
}
