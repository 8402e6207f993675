// A Pi extension that plays the scripts of script.ts in place of a language model. All else in Pi is real.
// $MODEL_LATENCY_MS delays each answer. $MODEL_CONTEXT_LOG names a file for the latest request's messages, and
// $MODEL_SETTLED_LOG one that grows by a byte at the end of each prompt.
import { appendFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { fauxAssistantMessage, fauxProvider, fauxText, fauxToolCall } from "@earendil-works/pi-ai";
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

export default function scriptedModel(pi) {
  const { MODEL_LATENCY_MS, MODEL_CONTEXT_LOG, MODEL_SETTLED_LOG } = process.env;
  const model = fauxProvider({
    provider: "scripted",
    models: [{ id: "scripted-model", input: ["text", "image"], contextWindow: 100_000_000 }],
    tokenSize: { min: 100_000, max: 100_000 },
  });
  let justFailed = false;

  async function answer({ messages }, options) {
    model.appendResponses([answer]);
    if (MODEL_CONTEXT_LOG) writeFileSync(MODEL_CONTEXT_LOG, JSON.stringify(messages));
    if (Number(MODEL_LATENCY_MS)) await sleep(Number(MODEL_LATENCY_MS));
    const turn = nextTurn(messages);
    for (const { gate } of turn) if (gate) await waitAt(gate, options?.signal);

    const errorMessage = turn.find((part) => part.error)?.error;
    justFailed = Boolean(errorMessage) && !justFailed;
    if (justFailed) return fauxAssistantMessage([], { stopReason: "error", errorMessage });

    const texts = turn.filter((part) => part.text).map(({ text }) => fauxText(text));
    const calls = turn.filter((part) => part.tool).map(({ tool, args }) => fauxToolCall(tool, args));
    const content = [...texts, ...calls];
    return fauxAssistantMessage(content.length ? content : "Done.", { stopReason: calls.length ? "toolUse" : "stop" });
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
