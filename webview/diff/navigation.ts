import type { DiffScope, FromViewer, PromptMark, PromptTab, ViewerPrompt } from "../../client/viewer/messages.ts";
import { button, el, icon, iconButton, redraw } from "../shared/page.ts";

const MARKS: Record<PromptMark, { glyph: string; meaning: string }> = {
  changed: { glyph: "●", meaning: "changed" },
  unchanged: { glyph: "○", meaning: "no change" },
  undone: { glyph: "↶", meaning: "undone" },
  reverted: { glyph: "⊘", meaning: "reverted" },
  missing: { glyph: "?", meaning: "snapshot missing" },
  running: { glyph: "…", meaning: "still running" },
};

const SCOPES: Record<DiffScope, { label: string; detail: string }> = {
  prompt: { label: "This prompt", detail: "What changed while this prompt ran (S)" },
  upTo: { label: "Up to this prompt", detail: "All that changed from the baseline to the end of this prompt (S)" },
  pending: { label: "Pending", detail: "All of Pi's changes that you have not yet kept or rejected (R)" },
};

export const legend = () =>
  Object.entries(MARKS).map(([mark, { glyph, meaning }]) => el("span", {}, el("span", `mark ${mark}`, glyph), meaning));

function label(tab: HTMLElement, { number, mark, title }: PromptTab): void {
  tab.title = tab.ariaLabel = `Prompt ${number}, ${MARKS[mark].meaning}: ${title}`;
  tab.replaceChildren(el("span", `mark ${mark}`, MARKS[mark].glyph), String(number));
}

/** The bar that stays at the top: Previous and Next, the scope, the snapshots and the row of prompts. */
export function createNavigation(send: (message: FromViewer) => void) {
  const previous = iconButton("chevron-left", "Previous Prompt (Left Arrow)", () => send({ type: "step", by: -1 }));
  const next = iconButton("chevron-right", "Next Prompt (Right Arrow)", () => send({ type: "step", by: 1 }));
  const position = el("span");
  const picker = button(
    { class: "flat position", title: "Go to Prompt… (G)", "aria-haspopup": "listbox" },
    () => send({ type: "pick" }),
    position,
  );
  const scopes = (["prompt", "upTo", "pending"] as const).map((scope) =>
    button({ value: scope, title: SCOPES[scope].detail }, () => send({ type: "scope", scope }), SCOPES[scope].label),
  );
  const snapshots = el("div", "snapshots");
  const baseline = el("span");
  const strip = el("div", { class: "strip", role: "tablist", "aria-label": "Prompts" });
  const element = el(
    "header",
    "navigation",
    el(
      "div",
      "bar",
      el("div", "stepper", previous, picker, next),
      el("div", { class: "scopes", role: "group", "aria-label": "Scope" }, ...scopes),
      el("div", "origin muted", baseline, snapshots),
    ),
    strip,
  );
  const tabs: PromptTab[] = [];
  let current = 0;
  let isPending = false;
  let selected: HTMLElement | undefined;

  strip.addEventListener("keydown", (event) => {
    const jumps: Record<string, number> = { Home: -tabs.length, End: tabs.length, PageUp: -10, PageDown: 10 };
    const by = jumps[event.key];
    if (by === undefined) return;
    event.preventDefault();
    send({ type: "step", by });
  });
  strip.addEventListener("wheel", (event) => {
    if (event.deltaX !== 0 || strip.scrollWidth <= strip.clientWidth) return;
    event.preventDefault();
    strip.scrollLeft += event.deltaY;
  });
  new ResizeObserver(() => {
    document.documentElement.style.setProperty("--navigation-height", `${element.offsetHeight}px`);
    centre();
  }).observe(element);

  function centre(): void {
    if (selected) strip.scrollLeft = selected.offsetLeft - (strip.clientWidth - selected.offsetWidth) / 2;
  }

  const tabAt = (index: number) => strip.children[index] as HTMLElement | undefined;

  function createTab(index: number): HTMLElement {
    const attributes = { class: "flat", role: "tab", tabindex: "-1", "aria-selected": "false" };
    return button(attributes, () => send({ type: "go", number: tabs[index]?.number ?? 0 }));
  }

  function select(tab: HTMLElement | undefined): void {
    if (tab === selected) return;
    if (selected) Object.assign(selected, { ariaSelected: "false", tabIndex: -1 });
    if (tab) Object.assign(tab, { ariaSelected: "true", tabIndex: 0 });
    if (strip.contains(document.activeElement)) tab?.focus({ preventScroll: true });
    selected = tab;
    centre();
  }

  function showPosition(): void {
    const last = tabs.at(-1)?.number;
    position.textContent = isPending ? "All prompts" : `Prompt ${current} of ${last}`;
    // The `disabled` attribute would take the focus away from someone who steps to the end.
    previous.ariaDisabled = String(current === tabs[0]?.number);
    next.ariaDisabled = String(current === last);
    select(isPending ? undefined : tabAt(current - (tabs[0]?.number ?? 0)));
  }

  return {
    element,
    setTabs(kept: number, rest: PromptTab[]): void {
      tabs.splice(kept, Infinity, ...rest);
      for (const [at, tab] of rest.entries()) label(tabAt(kept + at) ?? strip.appendChild(createTab(kept + at)), tab);
      while (strip.children.length > tabs.length) strip.lastElementChild?.remove();
      showPosition();
    },
    /** Returns the position in words. */
    show(prompt: ViewerPrompt): string {
      [current, isPending] = [prompt.number, prompt.scope === "pending"];
      showPosition();
      for (const scope of scopes) scope.ariaPressed = String(scope.value === prompt.scope);
      baseline.textContent = prompt.baseline ?? "";
      redraw(snapshots, prompt.snapshots, (ids) => [
        ids && el("span", "screen-reader-only", "From snapshot "),
        ids && el("code", { title: "The snapshot before" }, ids.from),
        ids && icon("arrow-right"),
        ids && el("span", "screen-reader-only", " to "),
        ids && el("code", { title: "The snapshot after" }, ids.to),
      ]);
      return position.textContent;
    },
  };
}
