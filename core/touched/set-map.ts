/** Adds a value to the set under `key`. True if it was not there yet. */
export function addTo<Key, Value>(sets: Map<Key, Set<Value>>, key: Key, value: Value): boolean {
  const set = sets.get(key);
  if (set?.has(value)) return false;
  if (set) set.add(value);
  else sets.set(key, new Set([value]));
  return true;
}
