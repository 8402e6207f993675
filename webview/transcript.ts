import type { CallDetail, Exchange, FromTranscript, ToTranscript, TranscriptPart } from "../client/viewer/messages.ts";
import { count } from "../core/words.ts";
import { drawMarkdown } from "./markdown.ts";
import { arrange, badges, button, el, icon, type PageContent, post, redraw, time } from "./shared/page.ts";

type CallPart = Extract<TranscriptPart, { kind: "call" }>;

const send: (message: FromTranscript) => void = post;

const STATUS: Record<CallPart["status"], { icon: string; words: string }> = {
  done: { icon: "check", words: "done" },
  failed: { icon: "error", words: "failed" },
  unanswered: { icon: "ellipsis", words: "no result" },
};

const SPEAKERS: Record<string, string> = { user: "You: ", answer: "Pi: ", error: "Error: " };

function drawCall({ id, name, subject, status }: CallPart, isOpen: boolean): HTMLElement {
  const summary = el(
    "summary",
    { title: `${name}: ${STATUS[status].words}` },
    icon("chevron-right"),
    el("span", "tool", name),
    el("code", "subject", subject),
    el("span", status, icon(STATUS[status].icon), el("span", "screen-reader-only", STATUS[status].words)),
  );
  const element = el("details", "call", summary, el("dl", { "data-call": id }));
  element.addEventListener("toggle", () => element.open && send({ type: "call", id }));
  element.open = isOpen;
  return element;
}

function drawDetail({ input, output }: CallDetail): HTMLElement[] {
  const fields = output === undefined ? input : [...input, ["result", output || "(empty)"]];
  return fields.flatMap(([name, value]) => [el("dt", "muted", name), el("dd", {}, el("pre", {}, value))]);
}

function drawPart(part: TranscriptPart, isOpen: boolean): HTMLElement {
  if (part.kind === "call") return drawCall(part, isOpen);
  const text = el(
    "div",
    { class: "text", dir: "auto" },
    ...(part.kind === "answer" ? drawMarkdown(part.text) : [part.text]),
  );
  if (part.kind === "aside") return el("details", "aside", el("summary", {}, icon("chevron-right"), part.title), text);
  if (part.kind === "event") return el("div", "event muted", icon("history"), text);
  return el("div", part.kind, el("span", "screen-reader-only", SPEAKERS[part.kind]), text);
}

function drawHeading({ key, number, hasChanges, ...exchange }: Omit<Exchange, "parts">) {
  const review = () => send({ type: "openDiffViewer", key });
  return [
    el("h2", {}, `Prompt ${number}`),
    time(exchange.time),
    ...badges(exchange.badges),
    hasChanges && button("flat", review, icon("diff-multiple"), "Review Changes"),
  ];
}

/** Redraws only the parts that differ, so that what the reader has opened or selected stays so. */
function update(section: HTMLElement, { parts, ...heading }: Exchange): void {
  const slots = [...section.children] as HTMLElement[];
  const header = slots.shift() ?? el("header");
  redraw(header, heading, drawHeading);
  const filled = parts.map((part, index) => {
    const slot = slots[index] ?? el("div", "part");
    redraw(slot, part, () => [drawPart(part, slot.querySelector("[open]") !== null)]);
    return slot;
  });
  arrange(section, [header, ...filled]);
}

/** A read-only transcript of the prompts around one of a branch. */
export function createTranscript(): PageContent<ToTranscript> {
  const title = el("h1");
  const list = el("div");
  const more = (side: "earlier" | "later") => button("flat more", () => send({ type: "more", side }));
  const [earlier, later] = [more("earlier"), more("later")];
  let sections = new Map<string, HTMLElement>();

  function show(message: Extract<ToTranscript, { type: "exchanges" }>): void {
    const [first] = sections.values();
    const top = first?.getBoundingClientRect().top ?? 0;
    title.textContent = message.session;
    earlier.textContent = `Show Earlier (${count(message.earlier, "prompt")})`;
    later.textContent = `Show Later (${count(message.later, "prompt")})`;
    earlier.hidden = message.earlier === 0;
    later.hidden = message.later === 0;
    sections = new Map(
      message.exchanges.map((exchange) => {
        const attributes = { class: "exchange", tabindex: "-1", "aria-label": `Prompt ${exchange.number}` };
        const section = sections.get(exchange.key) ?? el("article", attributes);
        update(section, exchange);
        return [exchange.key, section];
      }),
    );
    arrange(list, [...sections.values()]);
    // The browser keeps the reader's place by itself, except at the very top.
    if (first?.isConnected && first !== list.firstElementChild) scrollBy(0, first.getBoundingClientRect().top - top);
  }

  function reveal(key: string): void {
    for (const [other, section] of sections) section.ariaCurrent = String(other === key);
    sections.get(key)?.scrollIntoView();
    sections.get(key)?.focus({ preventScroll: true });
  }

  function receive(message: ToTranscript): void {
    if (message.type === "exchanges") show(message);
    else if (message.type === "reveal") reveal(message.key);
    else {
      const detail = list.querySelector<HTMLElement>(`[data-call="${CSS.escape(message.id)}"]`);
      if (detail) redraw(detail, message.detail, drawDetail);
    }
  }

  return { element: el("main", "transcript", title, earlier, list, later), receive };
}
