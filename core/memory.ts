/**
 * Frees an array's memory now, unless it is small or shared with others. The collector may take seconds to, and each
 * shell that Pi starts takes longer the more memory its process has.
 */
export function release({ buffer, byteLength }: ArrayBufferView): void {
  const hasOwnMemory = byteLength > 4096 && buffer.byteLength <= byteLength + 1;
  if (hasOwnMemory) (buffer as ArrayBuffer).transfer(0);
}
