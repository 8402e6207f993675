import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import type { Disposable } from "vscode";
import type { History, Item } from "../../core/history/history.ts";
import type { Params, Result } from "../../core/peer.ts";
import type { BridgeState, ToBridge } from "../../core/protocol.ts";
import type { Store } from "../../core/store/store.ts";

/** One Pi session, running or past, as every surface sees it. */
export interface Session {
  readonly id: string;
  /** Its name, or else its first prompt. */
  readonly label: string;
  /** The label, with a word for a fork, which has the same one as its parent. */
  readonly title: string;
  readonly cwd: string;
  /** Where Pi saves it, if it does. */
  readonly file: string | undefined;
  /** What stored paths are relative to. */
  readonly workspace: string;
  /** Whether it was forked or cloned. A prompt that it did not run itself is inherited. */
  readonly isFork: boolean;
  /** For a fork, when it was made. */
  readonly forkedAt: number | undefined;
  readonly history: History;
  /** Undefined while the workspace has none, or it cannot be read. */
  readonly store: Store | undefined;
  /** Present while its Pi is connected. */
  readonly bridge: BridgeState | undefined;
  /** Whether a Pi has it open that has yet to connect, as just after the window has loaded. */
  readonly isOpenElsewhere: boolean;
  /** Why history cannot be read or is not being recorded, as a clause. */
  readonly fault: string | undefined;
  /** The stored paths that are out of sync with the branch. */
  readonly drift: readonly string[];
  /**
   * The active branch's entries, oldest first, without images and with long output clipped. The same array grows as
   * the branch does; a move to another branch gives a new array.
   */
  readonly entries: readonly SessionEntry[];
  /** Whether it is a prompt whose Pi died before it ended. */
  wasInterrupted(item: Item): boolean;
  /** Asks the session's bridge, starting a headless Pi for it if none is running. */
  request<K extends Exclude<keyof ToBridge, "saved">>(
    method: K,
    params: Params<ToBridge[K]>,
  ): Promise<Result<ToBridge[K]>>;
}

export interface Model {
  /** The session that the views show: the pinned one, else the most recently active. */
  readonly current: Session | undefined;
  /** Calls `listener` soon after `current` is another session or it or any running one has changed. */
  onDidChange(listener: () => void): Disposable;
  /** Settles once the session to show at start has been read, or there is none. */
  readonly ready: Promise<void>;
  /** Reads a session of this window's folders, for a tab or link that outlived a reload. */
  open(sessionId: string): Promise<Session | undefined>;
  /** A store by its `id`, for a URI that outlived a reload. */
  store(storeId: string): Store | undefined;
}

/** What every command on a prompt or a file takes: tree rows, the Diff Viewer and hover links all supply it. */
export interface Target {
  session: string;
  /** The key of a prompt or a restore. */
  key: string;
  /** A stored path. */
  path?: string;
  /** Lines of the file as the prompt left it (from 0, end excluded): where a diff opens, or the hunk to revert. */
  lines?: { start: number; end: number };
  /** The stored path that the file has now, if it was renamed after the prompt: where a hunk is reverted. */
  into?: string;
}
