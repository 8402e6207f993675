// Says what each path should hold once some pending changes are rejected. The rest of a file stays as it is now, so
// there is nothing to merge, and nothing can conflict.
import { type Change, invert } from "../../../core/changes.ts";
import { contentOf, isFolder } from "../../../core/file-state.ts";
import { ancestorsOf } from "../../../core/paths.ts";
import type { Action, Choice, Picked } from "../../../core/protocol.ts";
import { type Version, versionOf } from "../../../core/review/lines.ts";
import { currentLines, linesAt, marksOf, textsOf, withRejected } from "../../../core/review/marked-lines.ts";
import {
  describePicks,
  itemsOf,
  type PendingFile,
  type PendingItem,
  pick,
  rangesOf,
} from "../../../core/review/pending.ts";
import type { Review } from "../../../core/review/review.ts";
import type { Range } from "../../../core/text/hunks.ts";
import { listNames } from "../../../core/words.ts";
import type { Intent } from "./intent.ts";
import { namesTaken, nothing, refusal } from "./refusals.ts";

/** `review` must be fresh. `unsaved` holds the text of editors with unsaved changes, by stored path. */
export function intendReject(
  action: Extract<Action, { op: "reject" }>,
  review: Review,
  unsaved: ReadonlyMap<string, Buffer>,
  { leaveUnsure }: Choice = {},
): Intent {
  const picks = action.files.map((picked) => {
    const file = review.file(picked.path, unsaved.get(picked.path));
    if (file && rangesOf(file, picked) !== "stale") return { file, picked };
    throw refusal("reject that change", `${listNames([picked.path])} has changed since; look at it again`);
  });
  if (picks.length === 0) throw nothing("Nothing is pending.");
  if (new Set(picks.map(({ file }) => file.path)).size < picks.length)
    throw refusal(`Reject ${describePicks(picks)}`, "a file is named twice");
  const items = picks.flatMap(({ file }) => itemsOf(file));
  const left = new Set(items.filter(({ unsure }) => leaveUnsure && unsure !== undefined));
  const namesLeft = leaveBlockedRenames(picks, left, review);
  const rejections = picks.flatMap(({ file, picked }) => rejectionOf(file, picked, left) ?? []);
  if (rejections.length === 0)
    throw nothing(namesLeft.length > 0 ? namesTaken(listNames(namesLeft)) : "Nothing was rejected.");
  const { store, origins } = review;
  store.db.transaction(() => {
    for (const { file, target } of rejections)
      for (const { bytes } of [file.current, target]) if (bytes) store.contents.put(bytes);
  });
  const changes = rejections.flatMap(({ file: { path, named, current }, target, doubts }): Change[] => {
    const flags = { ...doubts, ...(named && { named }) };
    if (target.path === path) {
      const movedIn = target.state === "absent" && origins.isMovedIn(path);
      return [{ path, before: current.state, after: target.state, ...flags, ...(movedIn && { movedIn }) }];
    }
    return [
      { path, before: current.state, after: "absent", ...flags },
      { path: target.path, before: "absent", after: target.state },
    ];
  });
  const files = onePerPath(changes);
  const replacedVersions = rejections
    .filter(({ isEdited }) => isEdited)
    .map(({ file: { path, current }, target }) => ({ path, before: current.state, after: target.state }));
  // An editor that was dirty while Pi wrote the file lacks some of Pi's work, and the user must hear where that went.
  const isAbreast = ({ path, prompts }: PendingFile) =>
    unsaved.has(path) && !review.file(path)?.prompts.some(({ key }) => !prompts.some((own) => own.key === key));
  const keepsUnsaved = new Set(
    rejections.filter(({ file, isEdited }) => !isEdited && isAbreast(file)).map(({ file }) => file.path),
  );
  const wanted = withFolders(files, origins.folders);
  const rejected = rejections.map(({ file: { path, current }, ranges }) => ({ path, state: current.state, ranges }));
  return {
    op: "revert",
    action,
    title: `Reject ${describePicks(rejections)}`,
    namesLeft,
    wanted,
    rejected,
    keepsUnsaved,
    git: [],
    steps: [],
    replacedVersions,
    savedDatabases: new Map(),
  };
}

/** Adds to `left` the renames whose old name holds something that this reject does not take away. Returns their paths. */
function leaveBlockedRenames(
  picks: readonly { file: PendingFile; picked: Picked }[],
  left: Set<PendingItem>,
  review: Review,
): string[] {
  const leaving = picks.flatMap(({ file, picked }) => {
    const item = file.kind === "added" ? file.whole : file.rename;
    return item && picked.items.includes(item.id) && !left.has(item) ? [{ file, item }] : [];
  });
  const freed = new Set(leaving.flatMap(({ file }) => [file.path, ...ancestorsOf(file.path)]));
  // Where the system ignores case, a file that was renamed only in case is itself found under its old name.
  const isBlocked = ({ rename, path, reviewed }: PendingFile) =>
    rename &&
    !freed.has(reviewed.path) &&
    reviewed.path.toLowerCase() !== path.toLowerCase() &&
    review.exists(reviewed.path);
  const blocked = leaving.filter(({ file }) => isBlocked(file));
  for (const { item } of blocked) left.add(item);
  // A file that stays may in turn hold the old name of another.
  return blocked.length > 0
    ? [...blocked.map(({ file }) => file.path), ...leaveBlockedRenames(picks, left, review)]
    : [];
}

/** Undefined if all that was picked is to be left. */
function rejectionOf(file: PendingFile, picked: Picked, left: ReadonlySet<PendingItem>) {
  const all = rangesOf(file, picked);
  const taken = pick(
    file,
    itemsOf(file).filter((item) => !left.has(item) && picked.items.includes(item.id)),
  );
  const allowed = taken.items.length < picked.items.length ? rangesOf(file, taken) : undefined;
  if (all === "stale" || allowed === "stale") return undefined;
  const isAllowed = ({ start, end }: Range) => allowed?.some((one) => one.start <= start && end <= one.end) ?? true;
  const ranges = all?.filter(isAllowed) ?? allowed;
  const lines = linesAt(file.marked, ranges);
  const texts = textsOf(currentLines(withRejected(file.marked, new Set(lines))));
  const target: Version = versionOf(texts, file.path, (id) =>
    id === contentOf(file.reviewed.state) ? file.reviewed.bytes : undefined,
  );
  const marks = marksOf(lines);
  const unsure = marks.find((mark) => mark.unsure !== undefined)?.unsure;
  const doubts = { unsure, ...(marks.some((mark) => mark.mayHoldEdits) && { mayHoldEdits: true as const }) };
  return { file, picked: { ...picked, ...taken }, target, ranges, doubts, isEdited: lines.some(({ edit }) => edit) };
}

/** A file may go back to a name that another one gives up in the same reject. */
function onePerPath(changes: readonly Change[]): Change[] {
  return [...Map.groupBy(changes, ({ path }) => path).values()].map((same) => ({
    ...(same[0] as Change),
    before: same.find(({ before }) => before !== "absent")?.before ?? "absent",
    after: same.find(({ after }) => after !== "absent")?.after ?? "absent",
  }));
}

/** The folders that Pi created go with their last file, and those that it deleted come back with their first. */
function withFolders(files: readonly Change[], folders: ReadonlyMap<string, Change>): Change[] {
  const paths = new Set(files.map(({ path }) => path));
  const changes = files.flatMap(({ path, before, after }) =>
    [...ancestorsOf(path)].flatMap((above) => {
      const change = paths.has(above) ? undefined : folders.get(above);
      const follows =
        change && (isFolder(change.after) ? after === "absent" && change.before === "absent" : before === "absent");
      return follows ? [change] : [];
    }),
  );
  const needed = new Set(files.flatMap(({ path, after }) => (after === "absent" ? [] : [...ancestorsOf(path)])));
  // A file that Pi put in a folder's place gives it back.
  const orFolder = (file: Change): Change =>
    needed.has(file.path) && file.after === "absent"
      ? { ...file, after: folders.get(file.path)?.before ?? "absent" }
      : file;
  return [
    ...files.map(orFolder),
    ...invert([...new Set(changes)].map(({ path, before, after }) => ({ path, before, after }))),
  ];
}
