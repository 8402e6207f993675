// Tells whether a restore leaves the installed dependencies out of step with the files that list them.
import { isDeepStrictEqual } from "node:util";
import type { Change } from "../../../core/changes.ts";
import { contentOf, type FileState } from "../../../core/file-state.ts";
import { baseName } from "../../../core/paths.ts";
import type { Store } from "../../../core/store/store.ts";
import { bytesToMerge } from "./merging.ts";

const DEPENDENCY_LISTS = new Set(
  `package.json package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml bun.lock bun.lockb deno.lock
  requirements.txt requirements-dev.txt pyproject.toml poetry.lock uv.lock Pipfile Pipfile.lock Gemfile Gemfile.lock
  composer.json composer.lock Cargo.toml Cargo.lock go.mod go.sum Podfile Podfile.lock pubspec.yaml pubspec.lock
  mix.exs mix.lock`.split(/\s+/),
);
const INSTALLED = /(^|\/)(node_modules|\.?venv|vendor|Pods)\//;

/** The fields of npm's manifest and lock file that decide what is installed. */
const INSTALL_FIELD = /dependencies|^(packages|overrides|resolutions|workspaces|catalogs?|pnpm)$/i;

/** Throws if the state is not that of a JSON file. */
function installFieldsOf(state: FileState, store: Store): unknown {
  const fields = JSON.parse(String(bytesToMerge(store, contentOf(state) ?? "")));
  // A lock file lists the project itself among its packages, with its version.
  delete fields.packages?.[""];
  return Object.fromEntries(Object.entries(fields).filter(([name]) => INSTALL_FIELD.test(name)));
}

function installsTheSame({ path, before, after }: Change, store: Store): boolean {
  if (!/^(package|package-lock|npm-shrinkwrap)\.json$/.test(baseName(path))) return false;
  try {
    return isDeepStrictEqual(installFieldsOf(before, store), installFieldsOf(after, store));
  } catch {
    return false;
  }
}

/** The manifests and lock files among these changes that call for a new install. */
export function changedDependencyLists(changes: readonly Change[], store: Store): string[] {
  if (changes.some(({ path }) => INSTALLED.test(path))) return [];
  return changes
    .filter((change) => DEPENDENCY_LISTS.has(baseName(change.path)) && !installsTheSame(change, store))
    .map(({ path }) => path);
}
