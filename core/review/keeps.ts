// A keep is one record in the store, which names a version of each file and the lines of it that were kept.
import { randomUUID } from "node:crypto";
import type { Picked } from "../protocol.ts";
import { Store } from "../store/store.ts";
import { listNames } from "../words.ts";
import { type PendingFile, rangesOf } from "./pending.ts";

/** Keeps what was picked of each file, or else all of it. Returns the keep's key. Throws if a pick is out of date. */
export function keep(store: Store, picks: readonly { file: PendingFile; picked?: Picked | undefined }[]): string {
  if (store.bisect) throw new Error("a bisect has not put the files back yet");
  const key = randomUUID();
  const files = picks.map(({ file, picked }) => {
    const ranges = picked && rangesOf(file, picked);
    if (ranges === "stale") throw new Error(`${listNames([file.path])} has changed since; look at it again`);
    return { path: file.path, state: file.current.state, ranges };
  });
  store.db.transaction(() => {
    for (const { file } of picks) if (file.current.bytes) store.contents.put(file.current.bytes);
    store.keeps.put(key, "", { files });
  });
  return key;
}

/** Makes what a keep took pending again. Without a key it takes back the latest. Returns the paths of its files. */
export function takeBackKeep(store: Store, key = store.keeps.since().at(-1)?.key ?? ""): string[] {
  const paths = store.keeps.get(key)?.files.map(({ path }) => path) ?? [];
  store.keeps.delete(key);
  return paths;
}

/** Lets a window, whose own connection only reads, write a keep. */
export function withWritableStore<T>({ folder }: Store, write: (store: Store) => T): T {
  const store = new Store(folder, "write");
  try {
    return write(store);
  } finally {
    store.close();
  }
}
