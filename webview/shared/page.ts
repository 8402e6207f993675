// What both pages use to build their elements and to talk to the extension.
import type { Badge } from "../../client/viewer/messages.ts";

type Child = Node | string | false | undefined;

export const present = (children: Child[]) => children.filter((child) => child !== false && child !== undefined);

/** Makes an element with classes, or with attributes. A string child is always text, never markup. */
export function el<K extends keyof HTMLElementTagNameMap>(
  tag: K,
  attributes: string | Record<string, string> = {},
  ...children: Child[]
): HTMLElementTagNameMap[K] {
  const element = document.createElement(tag);
  if (typeof attributes === "string") element.className = attributes;
  else for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...present(children));
  return element;
}

export const icon = (name: string) => el("span", { class: `codicon codicon-${name}`, "aria-hidden": "true" });

export function button(attributes: string | Record<string, string>, action: () => void, ...children: Child[]) {
  const element = el("button", attributes, ...children);
  element.addEventListener("click", action);
  return element;
}

export const iconButton = (name: string, label: string, action: () => void) =>
  button({ class: "flat square", title: label, "aria-label": label }, action, icon(name));

export const badges = (list: Badge[]) =>
  list.map(({ label, detail, isWarning }) =>
    el("span", { class: isWarning ? "badge warning" : "badge", title: detail }, label),
  );

export const note = (text: string, ...more: Child[]) => el("p", "note", icon("info"), el("span", {}, text), ...more);

export const blankState = (iconName: string, title: string, detail: string) =>
  el("div", { class: "blank", role: "status" }, icon(iconName), el("h2", {}, title), el("p", {}, detail));

const dates = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short", hourCycle: "h23" });

export const time = (when: number) => el("time", "muted", when ? dates.format(when) : "");

/** Makes these the children of `parent`. Those already in place stay put, and so keep focus, selection and scroll. */
export function arrange(parent: Element, children: Element[]): void {
  const wanted = new Set(children);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const child of children) {
    if (child === next) next = next.nextElementSibling;
    else parent.insertBefore(child, next);
  }
}

const drawn = new WeakMap<Element, string>();

/** Refills `parent` unless it already shows `data`. Focus returns to the control of the same name. */
export function redraw<T>(parent: HTMLElement, data: T, draw: (data: T) => Child[]): void {
  const signature = JSON.stringify([data]);
  if (drawn.get(parent) === signature) return;
  drawn.set(parent, signature);
  const nameOf = (control: Element) => control.ariaLabel ?? control.textContent;
  const focused = parent.querySelector(":focus");
  parent.replaceChildren(...present(draw(data)));
  if (!focused) return;
  const controls = [...parent.querySelectorAll<HTMLElement>("button, [tabindex]")];
  controls.find((control) => nameOf(control) === nameOf(focused))?.focus({ preventScroll: true });
}

declare function acquireVsCodeApi(): {
  postMessage(message: unknown): void;
  getState(): Record<string, unknown> | undefined;
  setState(state: object): void;
};

const vscode = acquireVsCodeApi();

export const post = (message: { type: string }) => vscode.postMessage(message);

/** VS Code keeps these fields across a window reload, and gives them to the page and to the extension. */
export const remember = (fields: object) => vscode.setState({ ...vscode.getState(), ...fields });
export const recall = (field: string) => vscode.getState()?.[field];

export interface PageContent<Message> {
  element: HTMLElement;
  receive(message: Message): void;
}
