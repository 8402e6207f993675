import { writeFileSync } from "node:fs";
import { piPackages } from "./bundles.mjs";

/**
 * Writes the file that Pi loads. Pi hands its own packages only to code that it transpiles, and transpiling is
 * slow, so this file is tiny and loads the bundle natively.
 */
export function writeLoader() {
  const source = [
    'import { createRequire } from "node:module";',
    ...piPackages.map((name, index) => `import * as host${index} from "${name}";`),
    "",
    'export default createRequire(import.meta.url)("./main.cjs")({',
    ...piPackages.map((name, index) => `  "${name}": host${index},`),
    "});\n",
  ];
  writeFileSync("dist/bridge/index.js", source.join("\n"));
  // Under "type": "module" Pi would import the loader natively, and Node would look for another copy of Pi.
  const manifest = { private: true, type: "commonjs", pi: { extensions: ["./index.js"] } };
  writeFileSync("dist/bridge/package.json", `${JSON.stringify(manifest, null, 2)}\n`);
}
