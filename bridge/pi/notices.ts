import type { ExtensionContext } from "@earendil-works/pi-coding-agent";

/** In print and JSON mode Pi shows no notices, and standard output is the answer's. */
export function tell(ctx: ExtensionContext, message: string, level: "info" | "warning" | "error" = "info"): void {
  if (ctx.hasUI) ctx.ui.notify(message, level);
  else process.stderr.write(`${message}\n`);
}
