// This folder is the page of the Diff Viewer: a bar to move between prompts, and a card with the diff of each file.
import type { FromViewer, PromptAction, ToViewer, ViewerPrompt } from "../../client/viewer/messages.ts";
import { badges, blankState, button, el, icon, note, type PageContent, post, redraw, time } from "../shared/page.ts";
import { createFileList } from "./file-list.ts";
import { createNavigation, legend } from "./navigation.ts";
import { FILES, moveFocus } from "./scrolling.ts";

/** With fewer files than this, a filter is only clutter. */
const FILTER_FROM = 8;

/** Where N and P stop: at each change, and at the button for those of a long diff that are left out. */
const CHANGES = ".change, .rest";

const send: (message: FromViewer) => void = post;

function drawPromptBar({ id, canRevert, total, ...prompt }: ViewerPrompt): HTMLElement[] {
  const action = (action: PromptAction, iconName: string, label: string) =>
    button("flat", () => send({ type: "promptAction", view: id, action }), icon(iconName), label);
  if (prompt.scope === "pending") {
    const all = [
      action("openAllPending", "diff-multiple", "Open Changes"),
      action("keepAll", "check-all", "Keep All"),
      action("rejectAll", "discard", "Reject All"),
    ];
    return total > 0 ? [el("div", "facts"), el("div", "actions", ...all)] : [];
  }
  return [
    el("div", "facts", time(prompt.time), ...badges(prompt.badges)),
    el(
      "div",
      "actions",
      action("showInChat", "comment-discussion", "Show in Chat"),
      total > 0 && action("openChanges", "diff-multiple", "Open Changes"),
      canRevert && action("revertPrompt", "discard", "Revert Prompt"),
    ),
  ];
}

/** The Diff Viewer. The extension decides what is shown; this draws it, and changes only what differs. */
export function createViewer(): PageContent<ToViewer> {
  const navigation = createNavigation(send);
  const files = createFileList(send);
  const banner = el("div", "banner");
  const text = el("div", { class: "prompt-text", dir: "auto" });
  const promptBar = el("div", "prompt-bar");
  const notes = el("div", "notes");
  const summary = el("h2");
  const filter = el("input", { type: "search", placeholder: "Filter files", "aria-label": "Filter files by path" });
  const summaryBar = el("div", "summary", summary, filter);
  const blank = el("div");
  const announcement = el("div", { class: "screen-reader-only", role: "status" });
  let shown: ViewerPrompt | undefined;

  filter.addEventListener("input", () => send({ type: "filter", text: filter.value }));
  filter.addEventListener("keydown", ({ key }) => key === "Enter" && moveFocus(FILES, 1));
  const step = (by: number) => () => send({ type: "step", by });
  const switchScope = () => send({ type: "scope", scope: shown?.scope === "prompt" ? "upTo" : "prompt" });
  const help = listenForKeys([
    { keys: { arrowleft: step(-1), arrowright: step(1) }, meaning: "prompt" },
    { keys: { g: () => send({ type: "pick" }) }, meaning: "go to prompt" },
    { keys: { s: switchScope }, meaning: "scope" },
    { keys: { r: () => send({ type: "scope", scope: "pending" }) }, meaning: "pending" },
    { keys: { j: () => moveFocus(FILES, 1), k: () => moveFocus(FILES, -1) }, meaning: "file" },
    { keys: { n: () => moveFocus(CHANGES, 1), p: () => moveFocus(CHANGES, -1) }, meaning: "change" },
    // The browser's own smooth scroll falls short, as files grow when it passes them.
    {
      keys: { home: () => scrollTo(0, 0), end: () => [...files.cards().values()].at(-1)?.reveal() },
      meaning: "top, last file",
    },
  ]);

  function show(prompt: ViewerPrompt, otherSession: string | undefined): void {
    const position = navigation.show(prompt);
    redraw(banner, otherSession, (label) => [
      label !== undefined &&
        note(
          `The Timeline now shows another session: ${label}`,
          button("link", () => send({ type: "followTimeline" }), "Show That Session"),
        ),
    ]);
    redraw(text, prompt.text, (words) => [words || el("span", "muted", "(no text)")]);
    const { id, canRevert, time, badges, total } = prompt;
    redraw(promptBar, [id, canRevert, time, badges, total > 0], () => drawPromptBar(prompt));
    redraw(notes, prompt.notes, (sentences) => sentences.map((sentence) => note(sentence)));
    redraw(blank, [prompt.summary, prompt.blank], () => [
      prompt.blank && blankState(prompt.blank.icon, prompt.summary, prompt.blank.detail),
    ]);
    summary.textContent = prompt.summary;
    summaryBar.hidden = prompt.blank !== undefined;
    filter.hidden = total < FILTER_FROM && !prompt.filter;
    if (id !== shown?.id || document.activeElement !== filter) filter.value = prompt.filter;
    files.show(prompt);
    if (id !== shown?.id) {
      text.scrollTop = 0;
      scrollTo(0, 0);
    }
    files.keepBookmark(prompt);
    const scope = prompt.scope === "upTo" ? ", from the baseline" : "";
    redraw(announcement, `${position}${scope}. ${prompt.summary}.`, (words) => [words]);
    shown = prompt;
  }

  const element = el(
    "div",
    "viewer",
    navigation.element,
    el(
      "main",
      {},
      banner,
      el("section", { class: "prompt", "aria-label": "Prompt" }, text, promptBar),
      notes,
      summaryBar,
      blank,
      files.element,
    ),
    el("footer", "muted", el("div", {}, ...legend()), el("div", {}, ...help)),
    announcement,
  );

  function receive(message: ToViewer): void {
    if (message.type === "tabs") navigation.setTabs(message.kept, message.tabs);
    else if (message.type === "prompt") show(message.prompt, message.otherSession);
    else if (message.type === "fileDiff") files.cards().get(message.path)?.receive(message.version, message.diff);
    else if (message.type === "tokens") files.cards().get(message.path)?.colour(message.version, message.tokens);
    else files.cards().get(message.path)?.reveal();
  }

  return { element, receive };
}

interface Shortcut {
  /** The actions, by `KeyboardEvent.key` in lower case. */
  keys: Record<string, () => void>;
  meaning: string;
}

const KEY_LABELS: Record<string, string> = { arrowleft: "←", arrowright: "→", home: "Home", end: "End" };

/** Listens for keys pressed alone, outside a text box. Returns a line of help for each shortcut. */
function listenForKeys(shortcuts: Shortcut[]): HTMLElement[] {
  const actions = new Map(shortcuts.flatMap(({ keys }) => Object.entries(keys)));
  document.addEventListener("keydown", (event) => {
    const isChord = event.ctrlKey || event.metaKey || event.altKey || (event.shiftKey && event.key !== "/");
    const action = actions.get(event.key.toLowerCase());
    if (!action || isChord || event.defaultPrevented || event.target instanceof HTMLInputElement) return;
    event.preventDefault();
    action();
  });
  return shortcuts.map(({ keys, meaning }) =>
    el("span", {}, ...Object.keys(keys).map((key) => el("kbd", {}, KEY_LABELS[key] ?? key.toUpperCase())), meaning),
  );
}
