export type FileTouchOperation = "read" | "write" | "edit" | "move" | "delete";

export interface FilesTouchedEntry {
  /** Absolute, unless the cwd or a RepoPrompt root is not known. */
  path: string;
  /** Relative inside the cwd, `<repository folder>/…` inside another Git repository, otherwise absolute. */
  displayPath: string;
  /** In the order read, write, edit, move, delete. */
  operations: Set<FileTouchOperation>;
  /** Epoch milliseconds of the latest operation. */
  lastTimestamp: number;
}

export interface TouchedRow extends FilesTouchedEntry {
  /** The entry ids of the user messages that led to the operations, oldest first. */
  prompts: string[];
  /** The latest operation deleted the file. */
  deleted: boolean;
  /** The latest command during which the file changed, if it is not sure that Pi made that change. */
  unsure?: string | undefined;
  /** Only shell text says that the file was read, so it may never have existed. */
  isUnconfirmed: boolean;
}

/** A change that the snapshots saw a tool call make. Paths are absolute. */
export interface SeenChange {
  path: string;
  kind: "added" | "modified" | "deleted" | "renamed";
  /** The old path of a renamed file. */
  from?: string | undefined;
  /** The bytes of a renamed file changed too. */
  isEdited?: boolean | undefined;
  /** The command that was running, if it is not sure that Pi made the change. */
  unsure?: string | undefined;
}

/** What the snapshots saw an outermost tool call do, with its nested calls. */
export interface CallReport {
  changes: SeenChange[];
  /** The files and folders that it may have changed in ways that the snapshots do not hold. */
  uncovered: string[];
}

/** The reports on the calls of one assistant entry, by their ids. */
export interface TurnReport {
  calls: Map<string, CallReport>;
  /** The calls changed nothing but what their reports say, and a call that has no report changed nothing. */
  isComplete: boolean;
}

/** A call that may have touched more files than its text shows. */
export interface Diagnostic {
  toolCallId: string;
  reasons: string[];
}

/** The operations, in the order in which they are shown. */
export const OPERATIONS: readonly FileTouchOperation[] = ["read", "write", "edit", "move", "delete"];

/** Returns R, W, E, M or D. */
export const letterOf = (operation: FileTouchOperation): string => operation.charAt(0).toUpperCase();
