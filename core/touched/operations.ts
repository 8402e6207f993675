import type { FileTouchOperation } from "./types.ts";

/** In the order that they are shown. */
export const OPERATIONS: readonly FileTouchOperation[] = ["read", "write", "edit", "move", "delete"];

/** R, W, E, M or D. */
export const letterOf = (operation: FileTouchOperation): string => operation.charAt(0).toUpperCase();
