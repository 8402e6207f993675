import * as Type from "bundled-typebox";
import { Value } from "bundled-typebox/value";

const BUILT_IN = { maxLines: 100, maxBytes: 5120, maxLimitLines: 2000, maxLimitBytes: 51_200 };
const DEFAULTS_AND_MAXIMUMS = [
  ["maxLines", "maxLimitLines"],
  ["maxBytes", "maxLimitBytes"],
] as const;

const Setting = Type.Record(Type.String(), Type.Unknown());
const Limit = Type.Integer({ minimum: 1, maximum: Number.MAX_SAFE_INTEGER });

export type ReadLimits = typeof BUILT_IN;

const isKey = (key: string): key is keyof ReadLimits => Object.hasOwn(BUILT_IN, key);

/** The limits that the `readTool` setting asks for, with a warning for each value that had to be replaced. */
export function limitsFrom(setting: unknown): { limits: ReadLimits; warnings: string[] } {
  const limits = { ...BUILT_IN };
  if (setting === undefined || setting === true) return { limits, warnings: [] };
  if (!Value.Check(Setting, setting)) {
    return { limits, warnings: ["readTool must be an object or false. Using the built-in limits."] };
  }
  const warnings: string[] = [];
  const problems = new Map<keyof ReadLimits, string>();
  for (const [key, value] of Object.entries(setting)) {
    if (!isKey(key)) warnings.push(`readTool.${key} is not a setting. Known: ${Object.keys(BUILT_IN).join(", ")}.`);
    else if (Value.Check(Limit, value)) limits[key] = value;
    else problems.set(key, `must be a positive integer, not ${JSON.stringify(value)}`);
  }
  for (const [key, maximum] of DEFAULTS_AND_MAXIMUMS) {
    if (limits[key] <= limits[maximum]) continue;
    if (setting[key] === limits[key]) problems.set(key, `may not exceed ${maximum} (${limits[maximum]})`);
    limits[key] = Math.min(BUILT_IN[key], limits[maximum]);
  }
  for (const [key, problem] of problems) warnings.push(`readTool.${key} ${problem}. Using ${limits[key]}.`);
  return { limits, warnings };
}
