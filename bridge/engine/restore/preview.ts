import type { Preview } from "../../../core/protocol.ts";
import { listNames } from "../../../core/words.ts";
import type { Site } from "../working-copy/workspace.ts";
import type { Intent } from "./intent.ts";
import type { OpenSession } from "./open-session.ts";
import type { Plan } from "./plan.ts";
import { fileNames } from "./wording.ts";

/** What a restore would do, with the reasons to ask the user first. */
export function previewOf(
  site: Site,
  session: OpenSession,
  { op, title, steps }: Intent,
  { changes, overwritten }: Plan,
) {
  const drifted = new Set(op === "undo" || op === "redo" ? session.drift.map(({ path }) => path) : []);
  const outOfSync = changes.map(({ path }) => path).filter((path) => drifted.has(path));
  const head = overwritten.length > 0 ? site.head() : undefined;
  const cautions: string[] = [];
  if (outOfSync.length > 0) cautions.push(`Out of sync with this branch: ${listNames(outOfSync)}.`);
  if (head !== undefined && steps.some((step) => step.head !== undefined && step.head !== head)) {
    cautions.push(`git's HEAD has moved since, and these files have changed: ${listNames(overwritten)}. Commits stay.`);
  }
  const files = fileNames(changes);
  return {
    kind: "ready",
    title,
    steps: steps.length,
    files,
    overwritten,
    cautions,
    token: session.token,
  } satisfies Preview;
}
