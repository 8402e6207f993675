/** Splits items into runs of about `size`, so that no message to another thread or process holds up this one. */
export function* batches<T>(items: Iterable<T>, size: number, sizeOf: (item: T) => number = () => 1): Generator<T[]> {
  let [batch, filled] = [[] as T[], 0];
  for (const item of items) {
    batch.push(item);
    filled += sizeOf(item);
    if (filled < size) continue;
    yield batch;
    [batch, filled] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}
