// The question of a rewind, which /rewind and /timeline both ask.
import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import type { Preview } from "../../core/protocol.ts";
import type { PromptView } from "../engine/api.ts";
import { ask, describeFiles, type Restores } from "./restores.ts";

const FILES_ONLY = "Files only";
const BOTH = "Files and conversation";

/** Shows what each way back would change, and takes the one that the user chooses. */
export async function rewindTo(
  ctx: ExtensionCommandContext,
  restores: Restores,
  { key, number }: Pick<PromptView, "key" | "number">,
): Promise<void> {
  const action = { op: "restoreBefore", prompt: key } as const;
  const [filesOnly, both] = [await restores.preview(action), await restores.previewMove({ op: "rewind", prompt: key })];
  const describe = (preview: Preview) => {
    if (preview.kind === "ready") return describeFiles(preview).join(" ");
    return preview.kind === "nothing" ? "No file will change." : preview.message;
  };
  const [first, second] = [describe(filesOnly), describe(both)];
  const effects = first === second ? [first] : [`${FILES_ONLY}: ${first}`, `${BOTH}: ${second}`];
  const question = [`Take back what, to just before prompt ${number}?`, ...effects].join("\n");
  const way = await ctx.ui.select(question, [FILES_ONLY, BOTH]);
  if (way === undefined) return;
  const preview = way === BOTH ? both : filesOnly;
  if (preview.kind !== "ready") return restores.report(ctx, preview);
  const { title, cautions, token } = preview;
  const choice = cautions.length > 0 ? await ask(ctx, `${title}?`, cautions, preview) : {};
  if (!choice) return;
  restores.report(
    ctx,
    await (way === BOTH ? restores.rewind(ctx, key, token, choice) : restores.run(action, token, choice)),
  );
}
