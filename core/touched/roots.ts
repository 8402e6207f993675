// RepoPrompt spells a path from one of its workspace roots, and never says where that root is.
import { isAbsolute, nameOf, resolvePath, rulesFor } from "./paths.ts";
import { addTo } from "./set-map.ts";

interface Rooted {
  root: string;
  rest: string;
  /** `Root/rest` may just as well be a folder of the cwd. */
  ambiguous: boolean;
}

function parseRooted(path: string): Rooted | undefined {
  if (isAbsolute(path) || /^\.\.?[\\/]/.test(path)) return undefined;
  const [, root, separator, rest] = /^([^:\\/]+)(:[\\/]*|[\\/]+)(.+)$/s.exec(path) ?? [];
  if (!root || !rest) return undefined;
  return { root, rest: rest.replaceAll("\\", "/"), ambiguous: !separator?.startsWith(":") && !isRootId(root) };
}

const isRootId = (root: string) => /^root@[\da-f-]+$/i.test(root);

/** Learns roots from absolute paths that end like a rooted one. `onChange` tells that a root's folder is now another. */
export function createRoots(cwd: string, onChange: (root: string) => void) {
  const absolute = new Set<string>();
  const spellings = new Set<string>();
  /** Both by file name. Absolute paths are indexed only once a rooted path has been seen. */
  const absoluteByName = new Map<string, Set<string>>();
  const rootedByName = new Map<string, Set<Rooted>>();
  const namesakes = new Map<string, Set<string>>();
  const others = new Map<string, Set<string>>();

  function folderOf({ root, ambiguous }: Rooted): string | undefined {
    if (root === nameOf(cwd)) return cwd;
    const folders = namesakes.get(root) ?? (ambiguous ? undefined : others.get(root));
    return folders?.size === 1 ? [...folders][0] : undefined;
  }

  function match(rooted: Rooted, path: string): void {
    const { root, rest, ambiguous } = rooted;
    if (!path.replaceAll(rulesFor(path).sep, "/").endsWith(`/${rest}`)) return;
    const folder = resolvePath(path.slice(0, -rest.length), cwd);
    const isNamesake = nameOf(folder) === root;
    // The cwd's root goes by the cwd's name, so another name means another folder.
    if (!isNamesake && (ambiguous || (folder === cwd && !isRootId(root)))) return;
    const candidates = isNamesake ? namesakes : others;
    // Past two candidates it stays a tie.
    if ((candidates.get(root)?.size ?? 0) < 2 && addTo(candidates, root, folder)) onChange(root);
  }

  return {
    /** Takes in a path of an action. Returns the root that it depends on, if any. */
    learn(path: string): string | undefined {
      if (isAbsolute(path)) {
        if (absolute.has(path)) return undefined;
        absolute.add(path);
        if (spellings.size === 0) return undefined;
        addTo(absoluteByName, nameOf(path), path);
        for (const rooted of rootedByName.get(nameOf(path)) ?? []) match(rooted, path);
        return undefined;
      }
      const rooted = parseRooted(path);
      if (!rooted || spellings.has(path)) return rooted?.root;
      if (spellings.size === 0) for (const known of absolute) addTo(absoluteByName, nameOf(known), known);
      spellings.add(path);
      addTo(rootedByName, nameOf(rooted.rest), rooted);
      for (const known of absoluteByName.get(nameOf(rooted.rest)) ?? []) match(rooted, known);
      return rooted.root;
    },

    /** The resolved path, or the spelling itself while its root is unknown. */
    resolve(path: string): string {
      if (isAbsolute(path)) return path;
      const rooted = parseRooted(path);
      const folder = rooted && folderOf(rooted);
      if (folder) return resolvePath(rooted.rest, folder);
      return rooted && !rooted.ambiguous ? path : resolvePath(path, cwd);
    },
  };
}
