import { access, constants, readFile, stat } from "node:fs/promises";
import { basename } from "node:path";
import {
  createReadToolDefinition,
  detectSupportedImageMimeTypeFromFile,
  type ReadOperations,
  type ReadToolDetails,
  type ToolDefinition,
  type TruncationResult,
} from "@earendil-works/pi-coding-agent";
import { Container, Text } from "@earendil-works/pi-tui";
import type { Static } from "bundled-typebox";
import * as Type from "bundled-typebox";
import type { ReadLimits } from "./limits.ts";
import type { PageStart } from "./page.ts";
import { type FilePage, type PageLimits, readPage, withNotice } from "./page.ts";

const optionalNumber = (description: string) => Type.Optional(Type.Number({ description }));

const parametersFor = ({ maxLines, maxBytes, maxLimitLines, maxLimitBytes }: ReadLimits) =>
  Type.Object({
    path: Type.String({ description: "Path to the file to read (relative or absolute)" }),
    offset: optionalNumber("Line to start at, from 1"),
    limit: optionalNumber(`Most lines to return (default ${maxLines}, at most ${maxLimitLines})`),
    offsetBytes: optionalNumber("Byte to start at, from 0. Overrides offset, so leave it out to page by line"),
    limitBytes: optionalNumber(
      `Most bytes to return (at most ${maxLimitBytes}; default ${maxBytes} unless limit is given)`,
    ),
  });

type Schema = ReturnType<typeof parametersFor>;
type ReadInput = Static<Schema>;

const describe = ({ maxLines, maxBytes, maxLimitLines, maxLimitBytes }: ReadLimits) =>
  "Read the contents of a file. Supports text files and images (jpg, png, gif, webp, bmp). Images are sent as " +
  `attachments. Text comes in pages of ${maxLines} lines or ${maxBytes} bytes, whichever is reached first. For a ` +
  `larger page or a whole file, set limit (up to ${maxLimitLines}); the page may then hold ${maxLimitBytes} bytes. ` +
  "When more remains, a notice gives the offset or offsetBytes to continue from.";

function wholeNumber(input: ReadInput, key: Exclude<keyof ReadInput, "path">, least: number): number | undefined {
  const value = input[key] ?? undefined;
  if (value === undefined || (Number.isInteger(value) && value >= least)) return value;
  throw new Error(`${key} must be a whole number of at least ${least}, not ${value}.`);
}

function positionOf(input: ReadInput): PageStart {
  const byte = wholeNumber(input, "offsetBytes", 0);
  // Pi's own tool takes line 0 for line 1.
  return byte === undefined ? { line: input.offset === 0 ? 1 : (wholeNumber(input, "offset", 1) ?? 1) } : { byte };
}

/** A model that reads only the first page of its instructions misses the rest without knowing that it matters. */
const INSTRUCTIONS = /^(?:SKILL|AGENTS|CLAUDE)(?:\.\w+)?\.md$/i;

/** The small default page is only for a call that asks for no number of lines, of a file that holds no instructions. */
function pageLimitsOf(input: ReadInput, limits: ReadLimits, path: string): PageLimits {
  const { maxLines, maxBytes, maxLimitLines, maxLimitBytes } = limits;
  const lines = wholeNumber(input, "limit", 1) ?? (INSTRUCTIONS.test(basename(path)) ? maxLimitLines : undefined);
  const bytes = wholeNumber(input, "limitBytes", 1) ?? (lines === undefined ? maxBytes : maxLimitBytes);
  return { lines: Math.min(lines ?? maxLines, maxLimitLines), bytes: Math.min(bytes, maxLimitBytes) };
}

const truncationOf = (page: FilePage, limits: PageLimits): TruncationResult => ({
  content: page.text,
  truncated: page.endedBy !== null,
  truncatedBy: page.endedBy,
  totalLines: page.totalLines ?? 0,
  totalBytes: page.size,
  outputLines: page.lines,
  outputBytes: page.end - page.start,
  lastLinePartial: false,
  firstLineExceedsLimit: page.endedBy !== null && page.lines === 0,
  maxLines: limits.lines,
  maxBytes: limits.bytes,
});

/** Lets Pi's own tool find the file and handle images. A text file is not read: its path goes to `onText`. */
function operationsFor(onText: (path: string) => void): ReadOperations {
  let imageType: string | null = null;
  return {
    async access(path) {
      await access(path, constants.R_OK);
      // A pipe or a device has no offsets, and may never end.
      const stats = await stat(path);
      if (!stats.isFile()) throw new Error(`${path} is ${stats.isDirectory() ? "a directory" : "not a regular file"}.`);
    },
    async detectImageMimeType(path) {
      imageType = await detectSupportedImageMimeTypeFromFile(path);
      return imageType;
    },
    async readFile(path) {
      if (imageType) return readFile(path);
      onText(path);
      return Buffer.alloc(0);
    },
  };
}

function byteRange({ offsetBytes, limitBytes }: Partial<ReadInput>): string | undefined {
  if (typeof offsetBytes !== "number") return typeof limitBytes === "number" ? `up to ${limitBytes} bytes` : undefined;
  return typeof limitBytes === "number"
    ? `bytes ${offsetBytes}-${offsetBytes + limitBytes - 1}`
    : `from byte ${offsetBytes}`;
}

/** Creates a tool that works like Pi's `read`, except that it returns text in pages. */
export function createPagedReadTool(
  cwd: string,
  limits: ReadLimits,
  autoResizeImages: () => boolean | undefined,
): ToolDefinition<Schema, ReadToolDetails | undefined> {
  const native = createReadToolDefinition(cwd);
  return {
    ...native,
    description: describe(limits),
    parameters: parametersFor(limits),

    async execute(toolCallId, input, signal, onUpdate, ctx) {
      let textFile: string | undefined;
      const operations = operationsFor((path) => {
        textFile = path;
      });
      const lookup = createReadToolDefinition(cwd, { operations, autoResizeImages: autoResizeImages() });
      const image = await lookup.execute(toolCallId, { path: input.path }, signal, onUpdate, ctx);
      if (textFile === undefined) return image;
      const pageLimits = pageLimitsOf(input, limits, textFile);
      const page = await readPage(textFile, positionOf(input), pageLimits, signal);
      const text = withNotice(page);
      const details = { truncation: truncationOf(page, pageLimits) };
      return { content: [{ type: "text", text }], structuredContent: text, details };
    },

    renderCall(input, theme, context) {
      const shown = typeof input?.offsetBytes === "number" ? { path: input.path } : input;
      const call = new Container();
      const title = native.renderCall?.(shown, theme, { ...context, lastComponent: undefined });
      if (title) call.addChild(title);
      const range = byteRange(input ?? {});
      if (range) call.addChild(new Text(theme.fg("warning", range), 0, 0));
      return call;
    },

    renderResult(result, options, theme, context) {
      // Pi's footer would quote a number of lines that was never counted.
      const isUncounted = result.details?.truncation?.totalLines === 0;
      const shown = isUncounted ? { ...result, details: undefined } : result;
      return native.renderResult?.(shown, options, theme, context) ?? new Container();
    },
  };
}
