// Codex's apply_patch. A patch can fail in part, so each header counts only if the result confirms it.
import { fieldsOf, firstText, isFields, isText, listOf } from "../common/fields.ts";
import { resolveToolPath } from "../common/paths.ts";
import { type CallReader, hasFailed, isClipped } from "./call.ts";

interface PatchSection {
  verb: string;
  path: string;
  moveTo?: string;
  changesLines?: boolean;
}

function sectionsOf(patch: string, resolve: (path: string) => string): PatchSection[] {
  const sections: PatchSection[] = [];
  const unquote = (path: string) => path.replace(/^(["'])(.*)\1$/, "$2");
  let underUpdate = false;
  for (const line of patch.split("\n")) {
    const [, verb, spelling = ""] = /^\*\*\* (Add File|Delete File|Update File|Move to): *(\S.*)/.exec(line) ?? [];
    const last = sections.at(-1);
    if (verb) {
      const path = resolve(unquote(unquote(spelling.trim()).replace(/^@/, "")));
      if (verb !== "Move to") sections.push({ verb, path });
      else if (last && underUpdate) last.moveTo = path;
    } else if (last && /^[+-]/.test(line)) {
      last.changesLines = true;
    }
    underUpdate = verb === "Update File";
  }
  return sections;
}

export const readPatch: CallReader = (call, { actions, gaps, forecast }) => {
  const { input, patchText, patch } = fieldsOf(call.input);
  const text = firstText(call.input, input, patchText, patch);
  const resolve = (path: string) => resolveToolPath(path, call.cwd);
  const sections = sectionsOf(text ?? "", resolve);
  for (const { path, moveTo } of sections)
    forecast?.named.push({ path, deep: false }, { path: moveTo ?? path, deep: false });

  const { result, status } = fieldsOf(call.result.details);
  if (!isFields(result)) {
    if (status === "partial_failure" || !hasFailed(call)) gaps.push("the outcome of apply_patch is missing");
    return;
  }
  if (sections.length === 0 || isClipped(call, text)) gaps.push("the text of apply_patch is missing or clipped");
  const confirmed = (list: unknown, normalize = resolve) => {
    const items = listOf(list).filter((item): item is string => isText(item) && !isClipped(call, item));
    if (!Array.isArray(list) || items.length < list.length) gaps.push("the outcome of apply_patch is clipped");
    return new Set(items.map(normalize));
  };
  const changed = confirmed(result.changedFiles);
  const created = confirmed(result.createdFiles);
  const deleted = confirmed(result.deletedFiles);
  const moved = confirmed(result.movedFiles, (move) => move.split(" -> ").map(resolve).join(" -> "));

  for (const { verb, path, moveTo, changesLines } of sections) {
    if (verb === "Add File") {
      if (created.has(path) || changed.has(path)) actions.push({ kind: "touch", path, operation: "create" });
    } else if (verb === "Delete File") {
      if (deleted.has(path)) actions.push({ kind: "touch", path, operation: "delete" });
    } else if (moveTo === undefined || moveTo === path) {
      if (changed.has(path)) actions.push({ kind: "touch", path, operation: "edit" });
    } else if (moved.has(`${path} -> ${moveTo}`)) {
      actions.push({ kind: "move", from: path, to: moveTo });
      if (changesLines) actions.push({ kind: "touch", path: moveTo, operation: "edit" });
    }
  }
};
