// Imports run one way at every level. Within a folder, no two files may reach each other, and neither may two of its
// subfolders, or a subfolder and the files that lie beside it.
import assert from "node:assert/strict";
import { globSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import { test } from "node:test";
import { repository } from "../support/project.ts";

/** Each import as `[importer, imported]`. Imports of types count, as they tie code together too. */
function importsOfProject() {
  const files = globSync("{core,bridge,client,webview,scripts,test}/**/*.{ts,mjs,cjs}", { cwd: repository });
  return files.flatMap((file) =>
    [...readFileSync(`${repository}/${file}`, "utf8").matchAll(/(?:from |import |import\()"(\.\.?\/[^"]+)"/g)].map(
      ([, target]) => [file, posix.join(posix.dirname(file), target)],
    ),
  );
}

/** The two parts of their nearest common folder that an import joins. */
function partsJoinedBy([importer, imported]) {
  const [from, to] = [importer.split("/"), imported.split("/")];
  const depth = from.findIndex((name, at) => name !== to[at]);
  if (from.length === depth + 1 && to.length === depth + 1) return [importer, imported];
  const partOf = (names) => [...names.slice(0, depth), names.length === depth + 1 ? "*" : names[depth]].join("/");
  return [partOf(from), partOf(to)];
}

function cyclesIn(imports) {
  const edges = Map.groupBy(imports.map(partsJoinedBy), ([from]) => from);
  const [cycles, done] = [[], new Set()];
  const visit = (part, path) => {
    if (path.includes(part)) return void cycles.push([...path.slice(path.indexOf(part)), part].join(" → "));
    if (done.has(part)) return;
    for (const next of new Set(edges.get(part)?.map(([, to]) => to))) visit(next, [...path, part]);
    done.add(part);
  };
  for (const part of edges.keys()) visit(part, []);
  return cycles;
}

test("imports run one way at every level", () => {
  const imports = importsOfProject();
  assert.ok(imports.length > 500);
  assert.deepEqual(cyclesIn(imports), []);
});

test("a cycle is found among files, among folders, and between a folder and the files beside it", () => {
  const cyclesOf = (...imports) => cyclesIn(imports.map((text) => text.split(" ")));
  assert.deepEqual(cyclesOf("a/x a/y", "a/y a/x"), ["a/x → a/y → a/x"]);
  assert.deepEqual(cyclesOf("a/b/x a/c/y", "a/c/z a/b/w"), ["a/b → a/c → a/b"]);
  assert.deepEqual(cyclesOf("a/top a/b/x", "a/b/y a/bottom"), ["a/* → a/b → a/*"]);
  assert.deepEqual(cyclesOf("a/top a/b/x", "a/b/x a/c/y", "a/top a/other"), []);
});
