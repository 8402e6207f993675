// Tool arguments and saved results can have any shape. These functions read them without throwing.

export type Fields = Record<string, unknown>;

export const isFields = (value: unknown): value is Fields =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** The value if it is an object, and otherwise an empty one. */
export const fieldsOf = (value: unknown): Fields => (isFields(value) ? value : {});

/** The value if it is an array, and otherwise an empty one. */
export const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

export const isText = (value: unknown): value is string => typeof value === "string" && value !== "";

/** The first of an argument's aliases that holds text. */
export const firstText = (...values: unknown[]): string | undefined => values.find(isText);

/** An id that may have been saved as a string or a number. */
export const idOf = (value: unknown): string | undefined =>
  typeof value === "string" || typeof value === "number" ? String(value) : undefined;

/** The object that a JSON text holds; undefined if the text is malformed or holds something else. */
export function parseFields(json: string): Fields | undefined {
  try {
    const value: unknown = JSON.parse(json);
    return isFields(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
