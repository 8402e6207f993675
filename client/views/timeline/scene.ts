import type { Session } from "../../model/types.ts";
import type { RevertMarks } from "./revert-marks.ts";
import type { Summaries } from "./summaries.ts";

/** What the Timeline's rows are made from. */
export interface Scene {
  session: Session;
  summaries: Summaries;
  revertMarks: RevertMarks;
  /** How many characters of a prompt the user asked for, if they did. */
  labelLength: number | undefined;
  /** Pi has only just disconnected, as it does for a moment on its way to another session. */
  mayReconnect?: boolean;
}
