// pi-codex-conversion reports each nested call, unclipped, to those who register with its broker.
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { type Fields, fieldsOf } from "../loose.ts";

const PROTOCOL = "@howaboua/pi-codex-conversion/code-mode-preflight/v1";

export interface CompletionHook {
  /** False with no broker, or one too old to report completions. */
  isConnected(): boolean;
  close(): void;
}

export function hookCompletions({ events }: ExtensionAPI, onCompletion: (completion: Fields) => void): CompletionHook {
  let broker: Fields | undefined;
  let unsubscribe: unknown;

  function disconnect(): void {
    if (typeof unsubscribe === "function") unsubscribe();
    unsubscribe = undefined;
    broker = undefined;
  }

  const stopListening = events.on(`${PROTOCOL}/available`, (payload) => {
    const offered = fieldsOf(payload);
    if (offered.protocol !== PROTOCOL || offered === broker) return;
    if (typeof offered.isActive === "function" && !offered.isActive()) return;
    disconnect();
    if (typeof offered.registerCompletion !== "function") return;
    broker = offered;
    unsubscribe = offered.registerCompletion((completion: unknown) => onCompletion(fieldsOf(completion)));
  });
  events.emit(`${PROTOCOL}/request`, { protocol: PROTOCOL });

  return {
    isConnected: () => broker !== undefined,
    close() {
      stopListening();
      disconnect();
    },
  };
}
