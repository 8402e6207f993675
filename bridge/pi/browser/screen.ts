// What the browser's screens have in common: their contract with the frame around them, and with the rest of the bridge.
import type { Theme } from "@earendil-works/pi-coding-agent";
import type { Keybinding, KeyId } from "@earendil-works/pi-tui";
import type { Action, ReviewComment } from "../../../core/protocol.ts";
import type { Remote } from "../../../core/rpc.ts";
import type { BrowserScope, Listing } from "../../engine/browsing/browsing.ts";
import type { Engine } from "../../engine/engine.ts";

/** A comment that has not been sent. Its path is a stored path. */
export interface Draft extends ReviewComment {
  /** Names the row of a diff that it is shown below. */
  anchor: string;
}

export interface Notice {
  text: string;
  isDone: boolean;
}

/** The browser starts at a scope that has just been listed, or else at its list with this text in the filter. */
export type Start = { scope: BrowserScope; listing: Listing } | string;

/** What the user chose to do next, for which the browser closes. */
export type Exit = { rewind: { key: string; number: number } } | { switchTo: string } | undefined;

/** What the browser needs of the bridge. */
export interface BrowserHost {
  engine: Remote<Engine>;
  /** The browser changes this list in place, and it outlasts the browser. */
  drafts: Draft[];
  isBusy(): boolean;
  /** Runs a restore, with its questions in Pi's own dialogs. Undefined if the user cancels. */
  restore(action: Action, asksFirst: boolean): Promise<Notice | undefined>;
  sendDrafts(): Notice;
  /** Calls the listener whenever history may have changed, until the returned function is called. */
  watch(listener: () => void): () => void;
}

/** What a screen can ask of the browser. */
export interface Frame {
  readonly host: BrowserHost;
  readonly theme: Theme;
  open(scope: BrowserScope, path?: string): Promise<void>;
  close(exit?: Exit): void;
  say(text: string, isDone?: boolean): void;
  /** Lets the user write or change a draft. It is among the host's drafts for as long as it has text. */
  edit(draft: Draft): void;
  /** Loads the screen again without holding up the keys that follow. */
  reloadSoon(): void;
}

export interface Key {
  /** One of Pi's bindings, which follows the user's settings. */
  binding?: Keybinding;
  keys?: KeyId[];
  /** How the footer names the key and what it does. Without a name, that of the binding is used. */
  hint?: [name: string | undefined, effect: string] | undefined;
  run(): unknown;
}

export interface Screen {
  /** The first line, after the browser's name. */
  title(): string;
  /** The keys that work now. The first that matches wins. */
  keys(): Key[];
  /** Reads what the screen shows, and keeps the user's place in it. */
  load(): Promise<void>;
  move(by: number): void;
  /** Moves the cursor, and what is in view along with it. */
  scroll(by: number): void;
  /** At most `height` lines. */
  render(width: number, height: number): string[];
  invalidate(): void;
}
