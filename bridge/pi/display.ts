import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { count } from "../../core/words.ts";
import type { Status } from "../engine/api.ts";

const KEY = "pi-timeline";

/** "ctrl+alt+u" as "Ctrl+Alt+U". */
const keyLabel = (key: string) => key.replace(/(^|\+)[a-z]/g, (start) => start.toUpperCase());

/** The line above Pi's editor. It appears once there is history, and is set only when its text changes. */
export function createWidget(ctx: ExtensionContext, shortcut: string, syncCommand: () => string) {
  let shown: string | undefined;
  return ({ undo, redo, drift, pending = 0 }: Status): void => {
    const isTerminal = ctx.mode === "tui";
    const paint = (color: "muted" | "dim" | "warning", text: string) =>
      isTerminal ? ctx.ui.theme.fg(color, text) : text;
    const parts = [
      paint(undo > 0 ? "muted" : "dim", `Undo ${undo}`),
      paint(redo > 0 ? "muted" : "dim", `Redo ${redo}`),
      paint("dim", `${keyLabel(shortcut)} details`),
      ...(drift ? [paint("warning", `${drift} out of sync: ${syncCommand()}`)] : []),
      ...(pending > 0 ? [paint("muted", `${count(pending, "file")} pending`)] : []),
    ];
    const line = undo + redo + pending > 0 || drift ? parts.join(paint("dim", " · ")) : undefined;
    if (line !== shown) ctx.ui.setWidget(KEY, line === undefined ? undefined : [line]);
    shown = line;
  };
}

/** The text below a dialog's title. The terminal would draw it as the title, all bold and coloured. */
export const dialogText = ({ mode }: ExtensionContext, sentences: readonly string[]) =>
  sentences.map((sentence) => (mode === "tui" ? `\x1b[0m${sentence}` : sentence)).join("\n");

/** The plain notices that the terminal has yet to show. They are shown as one, as each would replace the one before. */
const waiting: string[] = [];

/** In print and JSON mode Pi shows no notices, and standard output is the answer's. */
export function tell(ctx: ExtensionContext, message: string, level: "info" | "warning" | "error" = "info"): void {
  const { ui, mode } = ctx;
  // The terminal redraws its chat once a move in the tree or a fork returns, which would wipe the notice.
  if (mode === "tui") {
    if (level !== "info") setTimeout(() => ui.notify(message, level));
    else if (waiting.push(message) === 1) setTimeout(() => ui.notify(waiting.splice(0).join("\n"), level));
  } else if (ctx.hasUI) ui.notify(message, level);
  else process.stderr.write(`${message}\n`);
}
