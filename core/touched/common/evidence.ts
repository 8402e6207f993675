// This folder holds what every part of the collector uses: the evidence that reading a call yields (this file),
// readers for values of unknown shape, and the rules for paths.

import type { Static } from "bundled-typebox";
import * as Type from "bundled-typebox";

const Path = Type.String({ minLength: 1 });

/** Set if only shell text shows the action. A conditional one may have been skipped, although the call succeeded. */
const shell = Type.Optional(Type.Union([Type.Literal("unconditional"), Type.Literal("conditional")]));

/** One thing that a call did. A path is resolved, unless it starts at a RepoPrompt root (see roots.ts). */
export const PathAction = Type.Union([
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
    shell,
  }),
  Type.Object({ kind: Type.Literal("move"), from: Path, to: Path, shell }),
]);
export type PathAction = Static<typeof PathAction>;
export type TouchKind = Extract<PathAction, { kind: "touch" }>["operation"];

export interface NamedPath {
  path: string;
  /** If the path is a folder, the call may change what is inside it. */
  deep: boolean;
  /** Its last name is a shell pattern, which only the disk can expand. */
  isGlob?: boolean;
}

export type Environment = Record<string, string | undefined>;

/** What a call that has not run yet may change, including the paths that Files Touched would not list. */
export interface Forecast {
  named: NamedPath[];
  /** The reader has met something that may change a path that is not named. */
  isOpenEnded: boolean;
  /** The environment in which the call will run. */
  env: Environment;
}

/** What the text of a call shows. */
export interface Evidence {
  actions: PathAction[];
  /** Why `actions` may be incomplete. */
  gaps: string[];
  /** This is present only when a call is read before it runs. */
  forecast?: Forecast;
}

export const noEvidence = (): Evidence => ({ actions: [], gaps: [] });

export const pathsOf = (action: PathAction): string[] =>
  action.kind === "move" ? [action.from, action.to] : [action.path];

export const isTouch = (action: PathAction, operation: TouchKind): boolean =>
  action.kind === "touch" && action.operation === operation;

export const mapPaths = (action: PathAction, map: (path: string) => string): PathAction =>
  action.kind === "move"
    ? { ...action, from: map(action.from), to: map(action.to) }
    : { ...action, path: map(action.path) };
