// Cuts large contents into pieces. Where a cut falls depends on the 32 bytes before it and not on its position, so two
// versions of a file share most of their pieces even if bytes were inserted or removed.
import { createHash } from "node:crypto";
import type { ByteSource } from "../file-state.ts";

/** No cut is looked for this close to the last one, which spares looking at two thirds of the bytes. */
const SHORTEST = 128 << 10;
const LONGEST = 512 << 10;
/** A cut falls where these 16 bits of the rolling hash are zero, which is once in 64 KB. */
const CUT_BITS = 0xffff0000 | 0;

/** A fixed, arbitrary number for each value of a byte. With other numbers, no piece would match one that is stored. */
const BYTE_HASHES = Int32Array.from({ length: 256 }, (_, byte) =>
  createHash("sha1").update(Uint8Array.of(byte)).digest().readInt32BE(),
);

function firstCut(bytes: Uint8Array, start: number, end: number): number {
  for (let at = start + SHORTEST, hash = 0; at < end; at++) {
    hash = ((hash << 1) + (BYTE_HASHES[bytes[at] as number] as number)) | 0;
    if ((hash & CUT_BITS) === 0) return at + 1;
  }
  return end;
}

/** Reads each byte once, into `buffer`, so a piece is valid only until the next is asked for. It needs 1 MB or more. */
export function* cutIntoPieces(source: ByteSource, buffer: Buffer): Generator<Buffer> {
  for (let position = 0, start = 0, end = 0; position < source.length || start < end; ) {
    if (end - start < LONGEST && position < source.length) {
      const kept = buffer.copy(buffer, 0, start, end);
      const added = source.copy(buffer, kept, position, Math.min(source.length, position + buffer.length - kept));
      [position, start, end] = [position + added, 0, kept + added];
    }
    const cut = firstCut(buffer, start, Math.min(end, start + LONGEST));
    yield buffer.subarray(start, cut);
    start = cut;
  }
}
