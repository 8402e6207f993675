// A Pi extension that sends the sample's prompts, one after another, in the first session only.
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { getAgentDir } from "@earendil-works/pi-coding-agent";
import { played } from "./prompts.ts";

const PAUSE_MS = 700;

export default function player(pi) {
  let waiting = [];
  let timer: NodeJS.Timeout;
  function sendNext() {
    const text = waiting.shift();
    if (text) timer = setTimeout(() => pi.sendUserMessage(text, { deliverAs: "followUp" }), PAUSE_MS);
  }

  pi.on("session_start", () => {
    const marker = join(getAgentDir(), "sample-played");
    if (existsSync(marker)) return;
    writeFileSync(marker, "");
    pi.setSessionName("Pricing");
    waiting = played.map(([text]) => text);
    sendNext();
  });
  pi.on("agent_settled", sendNext);
  pi.on("session_shutdown", () => clearTimeout(timer));
}
