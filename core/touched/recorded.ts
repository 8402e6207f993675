import { compose, describeChanges } from "../changes.ts";
import { isFolder } from "../file-state.ts";
import { toAbsolutePath } from "../paths.ts";
import type { CallRecord } from "../store/records.ts";

/** What the snapshots saw each tool call do to files, with its nested calls, as the files-touched collector takes it. */
export function recordedChangesByCall(workspace: string, records: readonly CallRecord[]) {
  return [...Map.groupBy(records, ({ turn, call }) => `${turn} ${call}`).values()].map((parts) => {
    const { turn, call } = parts[0] as CallRecord;
    const changes = describeChanges(compose(parts.map((part) => part.changes)))
      .filter(({ before, after }) => !isFolder(after) && !(isFolder(before) && after === "absent"))
      .map(({ path, kind, from }) => ({
        path: toAbsolutePath(workspace, path),
        kind,
        ...(from === undefined ? {} : { from: toAbsolutePath(workspace, from) }),
      }));
    return { turn, call, changes };
  });
}
