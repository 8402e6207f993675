// A Pi extension that plays the scripts of script.ts in place of a language model. All else in Pi is real.
// $MODEL_LATENCY_MS delays each answer. $MODEL_CONTEXT_LOG names a file for the latest request's messages, and
// $MODEL_SETTLED_LOG one that grows by a byte at the end of each prompt. With $MODEL_TOKENS_PER_SECOND, answers stream
// a token at a time.
import { appendFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { fauxAssistantMessage, fauxProvider, fauxText, fauxThinking, fauxToolCall } from "@earendil-works/pi-ai";
import { getAgentDir } from "@earendil-works/pi-coding-agent";
import { say, scriptFile } from "./script.ts";

const NO_SCRIPT = [say("I am a scripted model, and have no script for this prompt.")];

/** The next turn of the latest prompt that has a script. Other user messages, such as steering, are passed over. */
function nextTurn(messages) {
  let answers = 0;
  for (const { role, content } of messages.toReversed()) {
    if (role === "assistant") answers++;
    if (role !== "user") continue;
    const text = typeof content === "string" ? content : content.find((part) => part.type === "text")?.text;
    const file = scriptFile(getAgentDir(), text ?? "");
    if (existsSync(file)) {
      const turns = JSON.parse(readFileSync(file, "utf8"));
      const endsItself = turns.at(-1)?.every((part) => !part.tool);
      return [...turns, ...(endsItself ? [] : [[say("Done.")]])][answers] ?? NO_SCRIPT;
    }
  }
  return NO_SCRIPT;
}

async function waitAt({ reached, opened }, signal) {
  writeFileSync(reached, "");
  while (existsSync(reached) && !existsSync(opened) && !signal?.aborted) await sleep(10);
}

const blocksOf = (parts) => [
  ...parts.filter((part) => part.thinking).map(({ thinking }) => fauxThinking(thinking)),
  ...parts.filter((part) => part.text).map(({ text }) => fauxText(text)),
  ...parts.filter((part) => part.tool).map(({ tool, args }) => fauxToolCall(tool, args)),
];

export default function scriptedModel(pi) {
  const { MODEL_LATENCY_MS, MODEL_CONTEXT_LOG, MODEL_SETTLED_LOG, MODEL_TOKENS_PER_SECOND } = process.env;
  const tokens = MODEL_TOKENS_PER_SECOND ? 1 : 100_000;
  const model = fauxProvider({
    provider: "scripted",
    models: [{ id: "scripted-model", input: ["text", "image"], contextWindow: 100_000_000 }],
    tokenSize: { min: tokens, max: tokens },
    tokensPerSecond: Number(MODEL_TOKENS_PER_SECOND ?? 0),
  });
  let justFailed = false;

  async function answer({ messages }, options) {
    model.appendResponses([answer]);
    if (MODEL_CONTEXT_LOG) writeFileSync(MODEL_CONTEXT_LOG, JSON.stringify(messages));
    if (Number(MODEL_LATENCY_MS)) await sleep(Number(MODEL_LATENCY_MS));
    const turn = nextTurn(messages);
    for (const { gate } of turn) if (gate) await waitAt(gate, options?.signal);

    const failure = turn.find((part) => part.error);
    justFailed = Boolean(failure) && !justFailed;
    if (justFailed)
      return fauxAssistantMessage(blocksOf(failure.sentBefore), { stopReason: "error", errorMessage: failure.error });

    const content = blocksOf(turn);
    const stopReason = turn.some((part) => part.tool) ? "toolUse" : "stop";
    return fauxAssistantMessage(content.length ? content : "Done.", { stopReason });
  }

  model.setResponses([answer]);
  pi.registerProvider(model.provider);
  if (MODEL_SETTLED_LOG) pi.on("agent_settled", () => appendFileSync(MODEL_SETTLED_LOG, "."));
  pi.registerCommand("navigate", {
    description: "Move to an entry of the session tree, as /tree does",
    handler: (entryId, ctx) => ctx.navigateTree(entryId.trim(), { summarize: false }),
  });
  pi.registerCommand("reload-extensions", {
    description: "Do what /reload does, from RPC mode",
    handler: (_args, ctx) => ctx.reload(),
  });
}
