import assert from "node:assert/strict";
import { isUtf8 } from "node:buffer";
import { appendFileSync, truncateSync } from "node:fs";
import { test } from "node:test";
import { limitsFrom } from "../../bridge/read/limits.ts";
import { readPage, withNotice } from "../../bridge/read/page.ts";
import { createProject } from "../support/project.ts";
import { seeded } from "./line-edits.ts";

const MB = 1024 * 1024;
const NOTICE = /\n\[Showing .*?(?:Use offset=(\d+) to continue or |Use )offsetBytes=(\d+) [^\n]*\]$/;

function fileWith(t, content) {
  const path = createProject(t, { file: content }).path("file");
  const read = async (position, lines = 100, bytes = 5120) =>
    withNotice(await readPage(path, position, { lines, bytes }));
  return { path, read };
}

/** Follows the notices as a model would, and checks on the way that both hints lead to the same page. */
async function pageThrough(path, limits, hint) {
  const pages = [];
  for (let position = { line: 1 }; position; ) {
    const page = await readPage(path, position, limits);
    pages.push(page);
    const [, line, byte] = NOTICE.exec(withNotice(page)) ?? [];
    position = byte && (hint === "line" && line ? { line: Number(line) } : { byte: Number(byte) });
  }
  return pages;
}

test("paging any file by either hint returns each byte once", async (t) => {
  const project = createProject(t);
  const text = ["a", "word ", "\n", "\n", "\r\n", "é", "語", "😀", "\ufeff", "x".repeat(30)].map((s) => Buffer.from(s));
  const notUtf8 = [[0xe9], [0x80], [0xf0, 0x9f], [0]].map((bytes) => Buffer.from(bytes));
  for (let seed = 1; seed <= 150; seed++) {
    const random = seeded(seed * 7919);
    const pieces = seed % 3 === 0 ? [...text, ...notUtf8] : text;
    // Every tenth file spans several of the reader's chunks.
    const scale = seed % 10 === 0 ? 3000 : 1;
    const content = Buffer.concat(Array.from({ length: random(50 * scale) }, () => pieces[random(pieces.length)]));
    const limits = { lines: (1 + random(6)) * scale, bytes: (1 + random(40)) * scale };
    project.write({ file: content });
    const pages = await pageThrough(project.path("file"), limits, "line");
    assert.deepEqual(await pageThrough(project.path("file"), limits, "byte"), pages, `seed ${seed}`);
    let offset = 0;
    for (const { start, end, text, lines } of pages) {
      assert.equal(start, offset, `seed ${seed}`);
      assert.equal(text, content.toString("utf8", start, end), `seed ${seed}`);
      assert.ok(lines <= limits.lines && (end - start <= limits.bytes || [...text].length === 1), `seed ${seed}`);
      offset = end;
    }
    assert.equal(offset, content.length, `seed ${seed}`);
    if (isUtf8(content)) assert.equal(pages.map(({ text }) => text).join(""), content.toString(), `seed ${seed}`);
  }
});

test("the notice counts raw bytes, and a final newline starts no line", async (t) => {
  const { read } = fileWith(t, "\ufeffa\r\nb\r\nc\r\n");
  const notice = "[Showing lines 1-2 of 3. Use offset=3 to continue or offsetBytes=9 for byte paging.]";
  assert.equal(await read({ line: 1 }, 2), `\ufeffa\r\nb\r\n\n${notice}`);
  assert.equal(await read({ line: 1 }, 100, 11), `\ufeffa\r\nb\r\n\n${notice}`);
  assert.equal(await read({ line: 3 }, 1), "c\r\n");
  await assert.rejects(read({ line: 4 }), /offset=4 is beyond the end of the file \(3 lines, 12 bytes\)/);
  await assert.rejects(read({ byte: 12 }), /offsetBytes=12 is beyond the end/);
});

test("a long line comes in parts, cut between characters", async (t) => {
  const { read } = fileWith(t, "a\n😀😀\n");
  const part = "😀\n\n[Showing part of line 2 of 2 (bytes 2-5). Use offsetBytes=6 to continue.]";
  assert.equal(await read({ line: 2 }, 100, 7), part);
  assert.equal(await read({ byte: 2 }, 100, 1), part);
  await assert.rejects(read({ byte: 5 }), /inside a UTF-8 character.*offsetBytes=2 and offsetBytes=6/);
});

test("an empty file gives empty text", async (t) => {
  const { read } = fileWith(t, "");
  assert.deepEqual([await read({ line: 1 }), await read({ byte: 0 })], ["", ""]);
  await assert.rejects(read({ line: 2 }), /0 bytes/);
});

test("above 64 MB the size stands in for the number of lines", async (t) => {
  const { path, read } = fileWith(t, "a\nb\n");
  truncateSync(path, 70 * MB);
  appendFileSync(path, "\nc\nd\n");
  assert.match(await read({ line: 1 }, 1), /^a\n\n\[Showing lines 1-1 of a 70.0 MB file. Use offset=2 /);
  assert.match(await read({ byte: 70 * MB + 1 }, 1), /^c\n\n\[Showing bytes 73400321-73400322 of a 70.0 MB file/);
  assert.equal(await read({ line: 5 }), "d\n");
  await assert.rejects(read({ byte: 80 * MB }), /\(73400325 bytes\)/);
});

test("a bad setting gets one warning that names it, and the built-in value", () => {
  const { limits: builtIn } = limitsFrom(undefined);
  assert.deepEqual(builtIn, { maxLines: 100, maxBytes: 5120, maxLimitLines: 2000, maxLimitBytes: 51200 });
  const bad = [{ maxLines: 0 }, { maxBytes: "9" }, { maxLimitLines: 1.5 }, { maxLines: 2001 }, { maxlines: 5 }];
  for (const setting of bad) {
    const { limits, warnings } = limitsFrom(setting);
    assert.deepEqual(limits, builtIn);
    assert.deepEqual(
      warnings.map((warning) => warning.split(" ")[0]),
      [`readTool.${Object.keys(setting)}`],
    );
  }
  assert.match(limitsFrom("off").warnings.join(), /must be an object or false/);
  assert.deepEqual(limitsFrom({ maxLimitLines: 40 }), {
    limits: { ...builtIn, maxLines: 40, maxLimitLines: 40 },
    warnings: [],
  });
});

test("a page that is not UTF-8 says so first, and every page of UTF-16 names it", async (t) => {
  const { read } = fileWith(t, Buffer.from("plain\ncaf\xe9\n", "latin1"));
  assert.match(await read({ line: 1 }), /^\[This page is not UTF-8.*\]\nplain\ncaf\ufffd\n$/);
  assert.match(await read({ line: 1 }, 1), /^plain\n\n\[Showing/);
  const little = Buffer.from("\ufeffone\ntwo\n", "utf16le");
  for (const content of [little, Buffer.from(little).swap16()]) {
    const wide = fileWith(t, content);
    for (const line of [1, 2]) assert.match(await wide.read({ line }, 1), /^\[This file is UTF-16, not UTF-8.*\]\n/);
  }
});
