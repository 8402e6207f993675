// What is bundled from which source. Plain JavaScript: the build runs on Node 20, before anything is compiled.

/** Packages that Pi supplies. A second copy would be slow to load and would not share Pi's state. */
export const piPackages = ["@earendil-works/pi-coding-agent", "@earendil-works/pi-tui"];

const piPackagesFromHost = {
  name: "pi-packages-from-host",
  setup(build) {
    build.onResolve({ filter: /^@earendil-works\// }, ({ path }) =>
      piPackages.includes(path)
        ? { path, namespace: "host" }
        : { errors: [{ text: `The bridge may import values only from ${piPackages.join(" and ")}.` }] },
    );
    build.onLoad({ filter: /./, namespace: "host" }, ({ path }) => ({
      contents: `module.exports = hostPackages[${JSON.stringify(path)}];`,
    }));
  },
};

const forNode = (entry, outfile, more) => ({
  entryPoints: [entry],
  outfile,
  platform: "node",
  format: "cjs",
  target: "node22",
  mainFields: ["module", "main"],
  define: { "import.meta.dirname": "__dirname" },
  // The first two are native speed-ups that `ws` works without.
  external: ["bufferutil", "utf-8-validate", "vscode"],
  ...more,
});

/** These need only `dependencies`, which is all that Pi installs for a package from git. */
export const piBundles = [
  // Exports a function from Pi's packages to the extension's factory. The bundle is evaluated once in a process.
  forNode("bridge/index.ts", "dist/bridge/main.cjs", {
    plugins: [piPackagesFromHost],
    // V8 compiles a function in parentheses at once, so Pi's compile cache gets to hold it.
    banner: { js: '"use strict";\nconst evaluate = (function (module, hostPackages) {' },
    footer: {
      js: "return module.exports.default;\n});\nlet factory;\nmodule.exports = (host) => (factory ??= evaluate({}, host));",
    },
  }),
  forNode("bridge/engine/engine.ts", "dist/bridge/worker.cjs"),
  forNode("core/touched/index.ts", "dist/touched/index.js", { format: "esm", target: "node20", define: {} }),
];

export const editorBundles = [
  forNode("client/extension.ts", "dist/client/extension.cjs"),
  forNode("client/diff/worker.ts", "dist/client/diff-worker.cjs"),
  forNode("client/review/worker.ts", "dist/client/review-worker.cjs"),
  forNode("client/touched/worker.ts", "dist/client/touched-worker.cjs"),
  forNode("client/blame/server.ts", "dist/client/server.cjs"),
  forNode("client/blame/language-client.ts", "dist/client/language-client.cjs"),
  // Splitting puts each grammar in a file of its own, which is read when a diff first needs it.
  forNode("client/syntax/worker.ts", undefined, {
    outdir: "dist/client/syntax",
    outExtension: { ".js": ".mjs" },
    format: "esm",
    splitting: true,
    define: {},
  }),
  { entryPoints: ["webview/main.ts"], outfile: "dist/webview/main.js", target: "es2023" },
  {
    entryPoints: ["webview/main.css"],
    outfile: "dist/webview/main.css",
    loader: { ".ttf": "file" },
    assetNames: "[name]",
  },
];
