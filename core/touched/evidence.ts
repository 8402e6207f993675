import type { Static } from "bundled-typebox";
import * as Type from "bundled-typebox";

const Path = Type.String({ minLength: 1 });

/** One thing that a call did. A path is resolved, or is in a RepoPrompt spelling that only the whole branch settles. */
export const Action = Type.Union([
  Type.Object({
    kind: Type.Literal("touch"),
    path: Path,
    operation: Type.Union([
      Type.Literal("read"),
      Type.Literal("write"),
      Type.Literal("create"),
      Type.Literal("edit"),
      Type.Literal("delete"),
    ]),
  }),
  Type.Object({ kind: Type.Literal("move"), from: Path, to: Path }),
]);
export type Action = Static<typeof Action>;
export type Touch = Extract<Action, { kind: "touch" }>["operation"];

export interface NamedPath {
  path: string;
  /** If the path is a folder, the call may change what is inside it. */
  deep: boolean;
  /** Its last name is a shell pattern, which only the disk can expand. */
  isGlob?: boolean;
}

/** What the text of a call shows. */
export interface Evidence {
  actions: Action[];
  /** Why `actions` may be incomplete. */
  gaps: string[];
  /** Where present, collects the paths that the call may change without earning a mark. */
  alsoNamed?: NamedPath[];
}

export const noEvidence = (): Evidence => ({ actions: [], gaps: [] });

export const pathsOf = (action: Action): string[] =>
  action.kind === "move" ? [action.from, action.to] : [action.path];

export const isTouch = (action: Action, operation: Touch): boolean =>
  action.kind === "touch" && action.operation === operation;

export const mapPaths = (action: Action, map: (path: string) => string): Action =>
  action.kind === "move"
    ? { ...action, from: map(action.from), to: map(action.to) }
    : { ...action, path: map(action.path) };
