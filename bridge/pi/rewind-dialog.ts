// The one question of a rewind, which /rewind and /timeline both ask.
import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import type { Choice, Preview } from "../../core/protocol.ts";
import type { PromptView } from "../engine/api.ts";
import { dialogText } from "./display.ts";
import { describeFiles, type Restores } from "./restores.ts";

/** One way back: with the conversation or without it. */
interface Way {
  preview: Preview;
  movesConversation: boolean;
  sentences: string[];
  /** The first goes ahead with everything. */
  options: { label: string; choice: Choice }[];
}

function wayOf(preview: Preview, movesConversation: boolean): Way {
  const labelOf = (own: string, { movesRefs, leaveUnsure }: Choice) => {
    if (leaveUnsure) return movesConversation ? `${own}, with the conversation` : own;
    if (movesConversation) return movesRefs ? "Files, git and conversation" : "Files and conversation";
    return movesRefs ? "Files and git" : "Files only";
  };
  const way = { preview, movesConversation };
  if (preview.kind !== "ready") {
    const sentence = preview.kind === "nothing" ? "No file will change." : preview.message;
    return { ...way, sentences: [sentence], options: [{ label: labelOf("", {}), choice: {} }] };
  }
  return {
    ...way,
    sentences: [describeFiles(preview).join(" "), ...preview.cautions],
    options: preview.options.map(({ label, choice }) => ({ label: labelOf(label, choice), choice })),
  };
}

/** What holds for both ways is said once, and the rest after the name of its way. */
function describeWays(ways: readonly Way[]): string[] {
  const isShared = (sentence: string) => ways.every(({ sentences }) => sentences.includes(sentence));
  const ownOf = ({ sentences, options }: Way) => {
    const own = sentences.filter((sentence) => !isShared(sentence));
    return own.length > 0 ? [`${options[0]?.label}: ${own.join(" ")}`] : [];
  };
  return [...(ways[0]?.sentences.filter(isShared) ?? []), ...ways.flatMap(ownOf)];
}

/** Shows what each way back would change, with its cautions, and takes the one that the user chooses. */
export async function rewindTo(
  ctx: ExtensionCommandContext,
  restores: Restores,
  { key, number }: Pick<PromptView, "key" | "number">,
): Promise<void> {
  const action = { op: "restoreBefore", prompt: key } as const;
  const ways = [
    wayOf(await restores.preview(action), false),
    wayOf(await restores.previewMove({ op: "rewind", prompt: key }), true),
  ];
  const options = ways
    .flatMap((way) => way.options.map((option, rank) => ({ ...way, ...option, rank })))
    .sort((a, b) => a.rank - b.rank);
  const question = `Take back what, to just before prompt ${number}?\n${dialogText(ctx, describeWays(ways))}`;
  const answer = await ctx.ui.select(
    question,
    options.map(({ label }) => label),
  );
  const chosen = options.find(({ label }) => label === answer);
  if (!chosen) return;
  const { preview, movesConversation, choice } = chosen;
  if (preview.kind !== "ready") return restores.report(ctx, preview);
  const { token } = preview;
  restores.report(
    ctx,
    await (movesConversation ? restores.rewind(ctx, key, token, choice) : restores.run(action, token, choice)),
  );
}
