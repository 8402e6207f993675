import type { Static } from "bundled-typebox";
import * as Type from "bundled-typebox";
import { Check } from "bundled-typebox/value";

/** `timeline` in Pi's settings.json. Each description completes "must be". */
export const Settings = Type.Object({
  watch: Type.Boolean({ default: true, description: "true or false" }),
  maxFileMB: Type.Number({ default: 100, exclusiveMinimum: 0, maximum: 900, description: "a number from 0 to 900" }),
  maxFiles: Type.Integer({ default: 500_000, minimum: 1, description: "a positive whole number" }),
  maxStoreMB: Type.Number({ default: 2048, exclusiveMinimum: 0, description: "a positive number" }),
  shortcut: Type.String({
    default: "f8",
    pattern: "^((ctrl|alt|shift|super)\\+)*([!-~]|f[1-9]|f1[0-2]|home|end|insert|pageUp|pageDown|space)$",
    description: 'a key such as "f8" or "ctrl+alt+u"',
  }),
});
export type Settings = Static<typeof Settings>;

/** A bad value gives way to the default, and is named in `problems`. */
export function readSettings(given: unknown): { settings: Settings; problems: string[] } {
  const isObject = Check(Type.Record(Type.String(), Type.Unknown()), given);
  const values = isObject ? given : {};
  const problems = isObject || given === undefined ? [] : ['The setting "timeline" must be an object.'];
  const settings: Record<string, unknown> = {};
  for (const [key, schema] of Object.entries(Settings.properties)) {
    const isValid = Check(schema, values[key]);
    settings[key] = isValid ? values[key] : schema.default;
    if (!isValid && values[key] !== undefined) {
      problems.push(`The setting timeline.${key} must be ${schema.description}; using ${schema.default}.`);
    }
  }
  for (const key of Object.keys(values)) {
    if (!Object.hasOwn(Settings.properties, key)) problems.push(`There is no setting timeline.${key}.`);
  }
  return { settings: settings as Settings, problems };
}

export const MB = 1024 * 1024;
export const DAY_MS = 24 * 60 * 60 * 1000;
