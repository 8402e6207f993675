import { el } from "../dom.ts";

export interface Shortcut {
  /** By `KeyboardEvent.key`, in lower case. */
  keys: Record<string, () => void>;
  meaning: string;
}

const KEY_LABELS: Record<string, string> = { arrowleft: "←", arrowright: "→", home: "Home", end: "End" };

/** Listens for keys pressed alone, outside a text box. Returns a line of help for each shortcut. */
export function listenForKeys(shortcuts: Shortcut[]): HTMLElement[] {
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
