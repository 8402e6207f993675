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
}

/** A change that the snapshots saw a tool call make. Paths are absolute. */
export interface SeenChange {
  path: string;
  kind: "added" | "modified" | "deleted" | "renamed";
  /** The old path of a renamed file. */
  from?: string;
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
