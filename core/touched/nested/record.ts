import type { Static } from "bundled-typebox";
import * as Type from "bundled-typebox";
import { Action } from "../evidence.ts";

/** `details.filesTouched` of a tool result: what its nested calls did, noted while their data was still whole. */
export const FilesTouchedRecord = Type.Object({
  version: Type.Literal(1),
  incomplete: Type.Boolean(),
  calls: Type.Array(Type.Object({ toolCallId: Type.String(), actions: Type.Array(Action) })),
});
export type FilesTouchedRecord = Static<typeof FilesTouchedRecord>;

/** Nested calls in the order that they count, and why some may be missing. */
export interface NestedEvidence {
  calls: FilesTouchedRecord["calls"];
  gaps: string[];
}
