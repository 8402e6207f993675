import type { Evidence } from "../common/evidence.ts";
import { type Fields, fieldsOf, firstText, listOf } from "../common/fields.ts";

export interface ToolCall {
  name: string;
  input: unknown;
  /** The folder in which the call runs, already resolved. */
  cwd: string;
  /** `{ content, details, isError }`, as far as it is known. */
  result: Fields;
  /** The call comes from a saved trace, where any value may have been cut short. */
  traced?: boolean;
}

/** Adds what a call did to the evidence. */
export type CallReader = (call: ToolCall, evidence: Evidence) => void;

const CLIP_MARK =
  /\[(?:value truncated|value limit|values omitted|depth limit|circular|unavailable object|Trace output truncated)\]/;

export const isClipped = ({ traced }: ToolCall, value: unknown): boolean =>
  traced === true && typeof value === "string" && CLIP_MARK.test(value);

/** The whole text of an argument, given under any of its aliases. Notes a gap if there is none. */
export function requiredText(call: ToolCall, evidence: Evidence, what: string, ...aliases: unknown[]) {
  const text = firstText(...aliases);
  if (text !== undefined && !isClipped(call, text)) return text;
  evidence.gaps.push(`the ${what} of ${call.name} is ${text === undefined ? "missing" : "clipped"}`);
  return undefined;
}

export function outputOf({ result }: ToolCall): string {
  return (
    firstText(result.content) ??
    listOf(result.content)
      .flatMap((part) => firstText(fieldsOf(part).text) ?? [])
      .join("\n")
  );
}

export const isFailureCode = (code: unknown): boolean => typeof code === "number" && code !== 0;

/** Several tools report a failure only in their details. */
export function hasFailed({ result }: ToolCall): boolean {
  const { isError, error, blocked, execError, exit_code, exitCode } = fieldsOf(result.details);
  return (
    Boolean(result.isError || isError || error || blocked || execError) || [exit_code, exitCode].some(isFailureCode)
  );
}
