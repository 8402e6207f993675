import { isAscii, isUtf8 } from "node:buffer";
import { bomOf, isUtf16, markedAs, type Unicode } from "./text.ts";

// A merge moves lines between versions of a file that may not share an encoding. It reads them all as strings in
// the units of the one that it will write, so that this one's own lines pass through untouched.

export interface Encoded {
  bom: Unicode | undefined;
  /** "legacy" is any encoding that extends ASCII and is not UTF-8. */
  encoding: Unicode | "ascii" | "legacy";
  body: Buffer;
}

/** One way to take the versions. */
export interface Reading {
  read(version: Encoded): string;
  /** Undefined if the target's encoding lacks one of the characters. */
  write(text: string): Buffer | undefined;
  /** Whether the versions' bytes are taken as they are, although their encodings may differ. */
  isBlind: boolean;
}

const CODE_PAGES = [
  ...[1252, 1250, 1251, 1253, 1254, 1255, 1256, 1257, 1258, 874].map((page) => `windows-${page}`),
  ...[2, 5, 7, 15].map((part) => `iso-8859-${part}`),
  ...["koi8-r", "ibm866", "macintosh", "shift_jis", "euc-jp", "gbk", "big5", "euc-kr"],
];

/** Goes before a character that could not be converted. It is a noncharacter, and wider than any byte. */
const UNCONVERTED = "\uffff";
const NOT_ASCII = /[^\0-\x7f]/gu;
/** How many lines are looked at to tell a code page. */
const SAMPLE = 2000;

export const isPlain = (text: string) => text.search(NOT_ASCII) < 0;

export function sniff(bytes: Buffer): Encoded {
  const bom = markedAs(bytes);
  const body = bytes.subarray(bomOf(bom).length);
  if (bom && isUtf16(bom)) return { bom, body, encoding: bom };
  return { bom, body, encoding: !isUtf8(body) ? "legacy" : !bom && isAscii(body) ? "ascii" : "utf-8" };
}

/** Loses nothing: legacy text comes as one character a byte. */
function unitsOf({ encoding, body }: Encoded): string {
  if (encoding === "utf-16be") return Buffer.from(body).swap16().toString("utf16le");
  return body.toString(encoding === "legacy" ? "latin1" : encoding === "utf-16le" ? "utf16le" : "utf8");
}

function bytesOf(units: string, { encoding, bom }: Pick<Encoded, "encoding" | "bom">): Buffer {
  const body = Buffer.from(units, encoding === "legacy" ? "latin1" : isUtf16(encoding) ? "utf16le" : "utf8");
  return Buffer.concat([bomOf(bom), encoding === "utf-16be" ? body.swap16() : body]);
}

const decode = (units: string, page: string) => new TextDecoder(page).decode(Buffer.from(units, "latin1"));

/** Node decodes code pages but cannot encode them, so this reads one backwards: character → bytes. */
function encoderOf(page: string): Map<string, string> {
  const decoder = new TextDecoder(page);
  const table = new Map<string, string>();
  const learn = (bytes: Buffer) => {
    const char = decoder.decode(bytes);
    const isOne = char.length === 1 && char !== "\ufffd";
    if (isOne && !table.has(char)) table.set(char, bytes.toString("latin1"));
    return isOne;
  };
  for (let lead = 0x80; lead <= 0xff; lead++) {
    if (!learn(Buffer.of(lead))) for (let trail = 0x40; trail <= 0xfe; trail++) learn(Buffer.of(lead, trail));
  }
  return table;
}

/** Converts between legacy text and Unicode by a code page; without one, only ASCII converts. */
function converting(target: Encoded, page: string | undefined): Reading {
  const toLegacy = target.encoding === "legacy";
  const table = page && toLegacy ? encoderOf(page) : undefined;
  return {
    read(version) {
      const units = unitsOf(version);
      if ((version.encoding === "legacy") === toLegacy) return units;
      if (page && !toLegacy) return decode(units, page).replaceAll("\ufffd", UNCONVERTED);
      return units.replace(NOT_ASCII, (char) => table?.get(char) ?? UNCONVERTED + char);
    },
    write: (text) => (text.includes(UNCONVERTED) ? undefined : bytesOf(text, target)),
    isBlind: false,
  };
}

/** The lines that are not plain ASCII, which alone say anything about an encoding. */
const tellingLines = (texts: string[]) =>
  texts.flatMap((text) => text.split(/[\r\n]+/).filter((line) => !isPlain(line)));

/** The readings that fit the versions best. A merge is sure only if they all lead to the same bytes. */
export function readingsOf(versions: readonly Encoded[], target: Encoded): Reading[] {
  const legacy = versions.filter(({ encoding }) => encoding === "legacy");
  const unicode = versions.filter(({ encoding }) => encoding.startsWith("utf"));
  if (legacy.length === 0) return [{ read: unitsOf, write: (text) => bytesOf(text, target), isBlind: false }];
  const asBytes: Reading = {
    read: ({ body }) => body.toString("latin1"),
    write: (text) => bytesOf(text, { encoding: "legacy", bom: target.bom }),
    isBlind: true,
  };
  if (unicode.length === 0) return [asBytes];

  const known = new Set(tellingLines(unicode.map(unitsOf)));
  const sample = [...new Set(tellingLines(legacy.map(unitsOf)))].slice(0, SAMPLE).join("\n");
  const fit = (page: string) =>
    decode(sample, page)
      .split("\n")
      .filter((line) => !line.includes("\ufffd") && known.has(line)).length;
  const fits = CODE_PAGES.map(fit);
  const best = Math.max(...fits);
  // UTF-8 with a few stray bytes is not another encoding.
  if (best > fit("utf-8"))
    return CODE_PAGES.filter((_, at) => fits[at] === best).map((page) => converting(target, page));
  const isMarked = versions.some(({ encoding }) => isUtf16(encoding)) || (target.bom && legacy.some(({ bom }) => !bom));
  return [isMarked ? converting(target, undefined) : asBytes];
}
