import type { ExtensionContext } from "@earendil-works/pi-coding-agent";

/** In print and JSON mode Pi shows no notices, and standard output is the answer's. */
export function tell(ctx: ExtensionContext, message: string, level: "info" | "warning" | "error" = "info"): void {
  const { ui, mode } = ctx;
  // The terminal redraws its chat once a move in the tree or a fork returns, which would wipe the notice.
  if (mode === "tui") setTimeout(() => ui.notify(message, level));
  else if (ctx.hasUI) ui.notify(message, level);
  else process.stderr.write(`${message}\n`);
}
