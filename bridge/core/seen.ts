import { compose, describeChanges } from "./changes.ts";
import { isFolder } from "./file-state.ts";
import { toAbsolutePath } from "./paths.ts";
import type { CallRecord } from "./store/records.ts";

/** What the snapshots saw one tool call do to files, in the form that the files-touched collector takes. */
export function seenChanges(workspace: string, call: CallRecord) {
  return describeChanges(compose([call.changes]))
    .filter(({ before, after }) => !isFolder(after) && !(isFolder(before) && after === "absent"))
    .map(({ path, kind, from }) => ({
      path: toAbsolutePath(workspace, path),
      kind,
      ...(from === undefined ? {} : { from: toAbsolutePath(workspace, from) }),
    }));
}
