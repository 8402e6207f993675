import { ThemeColor, ThemeIcon, TreeItem, TreeItemCollapsibleState } from "vscode";
import type { Row } from "./row.ts";
import { rowUri } from "./row-decorations.ts";

export const startsOpen = (row: Row) => Boolean(row.children && row.look.startsOpen);

/** A row in VS Code's terms. `id` is unique in its view. */
export function treeItemOf(row: Row, id: string): TreeItem {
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
