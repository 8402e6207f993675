// RepoPrompt spells a path from one of its workspace roots, and never says where that root is.
import { isAbsolute, nameOf, resolvePath, rulesFor } from "./common/paths.ts";
import { addTo } from "./table.ts";

interface RootedPath {
  root: string;
  rest: string;
  /** In the spelling `Root/rest`, `Root` could also be an ordinary folder in the cwd. */
  ambiguous: boolean;
}

function parseRooted(path: string): RootedPath | undefined {
  if (isAbsolute(path) || /^\.\.?[\\/]/.test(path)) return undefined;
  const [, root, separator, rest] = /^([^:\\/]+)(:[\\/]*|[\\/]+)(.+)$/s.exec(path) ?? [];
  if (!root || !rest) return undefined;
  return { root, rest: rest.replaceAll("\\", "/"), ambiguous: !separator?.startsWith(":") && !isRootId(root) };
}

const isRootId = (root: string) => /^root@[\da-f-]+$/i.test(root);

/**
 * Learns where each root is from absolute paths that end in the same way as a path below that root. `onChange` is called
 * when the folder of a root may have changed.
 */
export function createRoots(cwd: string, onChange: (root: string) => void) {
  const absolute = new Set<string>();
  const spellings = new Set<string>();
  /** These two are keyed by file name. Absolute paths are indexed only after the first rooted path. */
  const absoluteByName = new Map<string, Set<string>>();
  const rootedByName = new Map<string, Set<RootedPath>>();
  /** The folders where each root may be. Those that have the name of the root are preferred. */
  const foldersOfSameName = new Map<string, Set<string>>();
  const foldersOfOtherName = new Map<string, Set<string>>();

  function folderOf({ root, ambiguous }: RootedPath): string | undefined {
    if (root === nameOf(cwd)) return cwd;
    const folders = foldersOfSameName.get(root) ?? (ambiguous ? undefined : foldersOfOtherName.get(root));
    return folders?.size === 1 ? [...folders][0] : undefined;
  }

  function match(rooted: RootedPath, path: string): void {
    const { root, rest, ambiguous } = rooted;
    if (!path.replaceAll(rulesFor(path).sep, "/").endsWith(`/${rest}`)) return;
    const folder = resolvePath(path.slice(0, -rest.length), cwd);
    const hasSameName = nameOf(folder) === root;
    // RepoPrompt names a root after its folder, so a root with another name cannot be the cwd.
    if (!hasSameName && (ambiguous || (folder === cwd && !isRootId(root)))) return;
    const candidates = hasSameName ? foldersOfSameName : foldersOfOtherName;
    // Two candidates already leave the root unknown, so a third changes nothing.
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
