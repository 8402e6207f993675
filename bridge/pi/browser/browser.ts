// This folder is /timeline, the full-screen browser in Pi's terminal. It only draws and reads keys: the engine lists and
// compares, and `BrowserHost` (screen.ts) is all that it knows of the rest of the bridge. This file is the frame around
// the two screens, list-screen.ts and changes-screen.ts.
import {
  type ExtensionContext,
  type KeybindingsManager,
  keyText,
  rawKeyHint,
  type Theme,
} from "@earendil-works/pi-coding-agent";
import {
  type Component,
  type Focusable,
  Input,
  matchesKey,
  type TUI,
  type TuiMouseEvent,
  truncateToWidth,
  visibleWidth,
  wrapTextWithAnsi,
} from "@earendil-works/pi-tui";
import { Queue } from "../../../core/scheduling.ts";
import { count, messageOf, printable } from "../../../core/words.ts";
import type { BrowserScope } from "../../engine/browsing/browsing.ts";
import { ChangesScreen } from "./changes-screen.ts";
import { describeDraft, ListScreen } from "./list-screen.ts";
import type { BrowserHost, Draft, Exit, Frame, Key, Notice, Screen, Start } from "./screen.ts";

/** Once a key has waited this long for the engine, the cancel key closes the browser instead of waiting its turn. */
const PATIENCE_MS = 1000;
const MOST_NOTICE_LINES = 5;

/** Unlike `setValue`, this leaves the cursor at the end. */
const paste = (input: Input, text: string) => input.handleInput(`\x1b[200~${printable(text)}\x1b[201~`);

class Browser implements Component, Focusable, Frame {
  readonly host: BrowserHost;
  readonly theme: Theme;
  readonly #tui: TUI;
  readonly #keybindings: KeybindingsManager;
  readonly #done: (exit: Exit) => void;
  readonly #list: ListScreen;
  readonly #stopWatching: () => void;
  /** Keys and loads take turns, so that each key acts on what the one before it left. */
  readonly #queue = new Queue();
  #screen: Screen;
  /** The screen that the browser opened at. Going back from it closes the browser. */
  #first: Screen;
  #editing: { draft: Draft; input: Input } | undefined;
  #notice: Notice | undefined;
  #busySince = Infinity;
  #isReloadDue = false;
  #isClosed = false;
  #page = 1;
  focused = false;

  constructor(host: BrowserHost, tui: TUI, theme: Theme, keybindings: KeybindingsManager, done: (exit: Exit) => void) {
    this.host = host;
    this.theme = theme;
    this.#tui = tui;
    this.#keybindings = keybindings;
    this.#done = done;
    this.#list = new ListScreen(this, () => tui.requestRender());
    this.#screen = this.#first = this.#list;
    this.#stopWatching = host.watch(() => this.reloadSoon());
  }

  start(start: Start): this {
    if (typeof start === "string") {
      paste(this.#list.filter, start);
      this.reloadSoon();
    } else {
      const screen = new ChangesScreen(this, start.scope, undefined);
      this.#screen = this.#first = screen;
      this.#inTurn(() => screen.load(start.listing));
    }
    return this;
  }

  #inTurn(job: () => unknown): void {
    void this.#queue.run(async () => {
      if (this.#isClosed) return;
      this.#busySince = Date.now();
      try {
        await job();
      } catch (error) {
        this.say(`That failed: ${messageOf(error)}.`);
      }
      this.#busySince = Infinity;
      this.#tui.requestRender();
    });
  }

  reloadSoon(): void {
    if (this.#isReloadDue) return;
    this.#isReloadDue = true;
    this.#inTurn(() => {
      this.#isReloadDue = false;
      return this.#screen.load();
    });
  }

  async open(scope: BrowserScope, path?: string): Promise<void> {
    const screen = new ChangesScreen(this, scope, path);
    await screen.load();
    this.#screen = screen;
  }

  close(exit?: Exit): void {
    this.#done(exit);
  }

  dispose(): void {
    this.#isClosed = true;
    this.#stopWatching();
  }

  say(text: string, isDone = false): void {
    this.#notice = { text, isDone };
  }

  edit(draft: Draft): void {
    const input = new Input();
    paste(input, draft.text);
    this.#editing = { draft, input };
  }

  #endEditing(text: string | undefined): void {
    const { draft } = this.#editing ?? {};
    this.#editing = undefined;
    if (!draft || text === undefined) return;
    const { drafts } = this.host;
    draft.text = text.trim();
    if (!drafts.includes(draft)) drafts.push(draft);
    if (draft.text === "") drafts.splice(drafts.indexOf(draft), 1);
  }

  #send(): void {
    this.#notice = this.host.sendDrafts();
    if (this.#notice.isDone) this.close();
  }

  #back(): unknown {
    if (this.#screen === this.#first) return this.close();
    this.#screen = this.#list;
    return this.#list.load();
  }

  #keys(): Key[] {
    const [screen, editing] = [this.#screen, this.#editing];
    if (editing) {
      const isRemoval = editing.draft.text !== "" && editing.input.getValue().trim() === "";
      const save = () => this.#endEditing(editing.input.getValue());
      return [
        {
          binding: "tui.input.submit",
          hint: [undefined, isRemoval ? "remove the comment" : "save as a draft"],
          run: save,
        },
        { binding: "tui.select.cancel", hint: [undefined, "cancel"], run: () => this.#endEditing(undefined) },
      ];
    }
    const { length } = this.host.drafts;
    const send: Key = {
      keys: ["ctrl+s"],
      hint: ["ctrl+s", `send ${count(length, "comment")}`],
      run: () => this.#send(),
    };
    const own = screen.keys();
    const back: Key = {
      binding: "tui.select.cancel",
      hint: [undefined, screen === this.#first ? "close" : "back"],
      run: () => this.#back(),
    };
    return [
      { binding: "tui.select.up", hint: ["↑↓", "move"], run: () => screen.move(-1) },
      { binding: "tui.select.down", run: () => screen.move(1) },
      { binding: "tui.select.pageUp", run: () => screen.scroll(-this.#page) },
      { binding: "tui.select.pageDown", run: () => screen.scroll(this.#page) },
      ...own,
      ...(length > 0 ? [send] : []),
      ...(own.some(({ binding }) => binding === back.binding) ? [] : [back]),
    ];
  }

  handleInput(data: string): void {
    const isStuck = Date.now() - this.#busySince > PATIENCE_MS;
    if (isStuck && this.#keybindings.matches(data, "tui.select.cancel")) this.close();
    else this.#inTurn(() => this.#press(data));
  }

  async #press(data: string): Promise<void> {
    const find = () =>
      this.#keys().find(
        ({ binding, keys }) =>
          (binding && this.#keybindings.matches(data, binding)) || keys?.some((key) => matchesKey(data, key)),
      );
    this.#notice = undefined;
    if (!find()) return this.#input?.handleInput(data);
    // Text that was typed just before this key has not been searched for yet.
    if (this.#screen === this.#list && this.#list.isBehind) await this.#list.load();
    await find()?.run();
  }

  get #input(): Pick<Input, "handleInput"> | undefined {
    return this.#editing?.input ?? (this.#screen === this.#list ? this.#list : undefined);
  }

  handleMouse({ wheelDelta }: TuiMouseEvent) {
    if (!wheelDelta) return undefined;
    this.#inTurn(() => this.#screen.scroll(wheelDelta));
    return { handled: true };
  }

  #hints(width: number): string[] {
    const lines: string[] = [];
    for (const { binding, hint } of this.#keys()) {
      if (!hint) continue;
      const text = rawKeyHint(hint[0] ?? (binding ? keyText(binding).replace(/\/.+/, "") : ""), hint[1]);
      const joined = `${lines.at(-1)}${this.theme.fg("dim", " · ")}${text}`;
      if (lines.length > 0 && visibleWidth(joined) <= width) lines[lines.length - 1] = joined;
      else lines.push(text);
    }
    return lines;
  }

  /** The comment that is being written, or else what the last key did. */
  #message(width: number): string[] {
    const { theme } = this;
    if (this.#editing) {
      const { draft, input } = this.#editing;
      input.focused = true;
      return [theme.fg("accent", `Comment on ${describeDraft(draft)}`), ...input.render(width)];
    }
    const { text = "", isDone } = this.#notice ?? {};
    const lines = text.split("\n").flatMap((line) => wrapTextWithAnsi(printable(line), width));
    return lines.slice(0, MOST_NOTICE_LINES).map((line) => theme.fg(isDone ? "success" : "warning", line));
  }

  render(width: number): string[] {
    // A dialog, ours or another extension's, has the keys. It is drawn below overlays, so the browser makes way.
    if (!this.focused) return [];
    const { theme } = this;
    const inner = Math.max(1, width - 2);
    const name = theme.fg("accent", theme.bold("Timeline"));
    const { rows } = this.#tui.terminal;
    const footer = [...this.#message(inner), ...this.#hints(inner).slice(0, Math.ceil(rows / 6))];
    const height = Math.max(1, rows - footer.length - 3);
    this.#page = Math.max(1, height - 8);
    this.#list.filter.focused = !this.#editing;
    const body = this.#screen.render(inner, height);
    const lines = [
      `${name}  ${this.#screen.title()}`,
      ...Array.from({ length: height }, (_, at) => body[at] ?? ""),
      ...footer,
    ];
    const border = theme.fg("border", "─".repeat(width));
    return [border, ...lines.map((line) => ` ${truncateToWidth(line, inner, "…")}`), border];
  }

  invalidate(): void {
    this.#list.invalidate();
    this.#screen.invalidate();
  }
}

/** Shows the browser until the user leaves it. */
export function showBrowser(ctx: ExtensionContext, host: BrowserHost, start: Start): Promise<Exit> {
  return ctx.ui.custom<Exit>(
    (tui, theme, keybindings, done) => new Browser(host, tui, theme, keybindings, done).start(start),
    { overlay: true, overlayOptions: { width: "100%", maxHeight: "100%", anchor: "top-left" } },
  );
}
