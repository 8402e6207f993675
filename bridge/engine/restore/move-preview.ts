// Previews a rewind or a fork. The files follow such a move by a sync, so this plans that sync on the branch to come.
import { shortHash } from "../../../core/locations.ts";
import type { Move, Preview, ReadyPreview } from "../../../core/protocol.ts";
import type { OpenSession } from "./open-session.ts";
import { refusal, unrecordedAmong } from "./refusals.ts";
import type { Restorer } from "./restorer.ts";

export async function previewMove(restorer: Restorer, session: OpenSession, move: Move): Promise<Preview> {
  const { items, path } = session.history;
  const prompt = session.history.find(move.prompt);
  if (prompt?.kind !== "prompt") return refusal(move.op, "that prompt is not on the current branch").outcome;
  const isRewind = move.op === "rewind";
  const title = isRewind ? `Rewind to before ${prompt.title}` : `Restore the files to just after ${prompt.title}`;
  const moved = session.afterMoveTo(
    isRewind ? (path.find(({ id }) => id === prompt.entry)?.parent ?? null) : prompt.last,
  );
  // The conversation stays where it is if the files cannot follow.
  if (isRewind && moved.lost)
    return refusal(title, `the files of ${moved.lost.title} are missing, as ${moved.lost.missing?.detail}`).outcome;
  const sync = await restorer.preview(moved, { op: "sync" }, title);
  if (sync.kind !== "ready" && sync.kind !== "nothing") return sync;
  // A fork with nothing to sync has no way of restoring to offer.
  const options = isRewind ? [{ label: "Rewind", choice: {} }] : [];
  const withoutChanges: ReadyPreview = {
    kind: "ready",
    title,
    steps: 0,
    files: [],
    overwritten: [],
    cautions: [],
    options,
    token: session.token,
  };
  const preview = sync.kind === "ready" ? sync : withoutChanges;
  const cautions = [
    ...unrecordedAmong(items.slice(items.lastIndexOf(prompt) + (isRewind ? 0 : 1))),
    ...preview.cautions,
  ];
  const token = shortHash(JSON.stringify([preview.token, preview.files, preview.overwritten, cautions]));
  return { ...preview, cautions, token };
}
