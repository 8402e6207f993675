import type { LanguageRegistration } from "shiki/core";
import { baseName } from "../../core/paths.ts";

type Grammar = () => Promise<{ default: LanguageRegistration[] }>;

/** Each language's file endings or whole names, and its grammar, which the build puts in a file of its own. */
const LANGUAGES: Record<string, [files: string, grammar: Grammar]> = {
  c: ["c", () => import("shiki/langs/c.mjs")],
  cmake: ["cmake cmakelists.txt", () => import("shiki/langs/cmake.mjs")],
  cpp: ["cc cpp cxx h hh hpp", () => import("shiki/langs/cpp.mjs")],
  csharp: ["cs", () => import("shiki/langs/csharp.mjs")],
  css: ["css", () => import("shiki/langs/css.mjs")],
  dart: ["dart", () => import("shiki/langs/dart.mjs")],
  diff: ["diff patch", () => import("shiki/langs/diff.mjs")],
  docker: ["dockerfile", () => import("shiki/langs/docker.mjs")],
  elixir: ["ex exs", () => import("shiki/langs/elixir.mjs")],
  go: ["go", () => import("shiki/langs/go.mjs")],
  graphql: ["gql graphql", () => import("shiki/langs/graphql.mjs")],
  haskell: ["hs", () => import("shiki/langs/haskell.mjs")],
  hcl: ["hcl tf", () => import("shiki/langs/hcl.mjs")],
  html: ["htm html", () => import("shiki/langs/html.mjs")],
  ini: ["cfg ini", () => import("shiki/langs/ini.mjs")],
  java: ["java", () => import("shiki/langs/java.mjs")],
  jsonc: ["json jsonc jsonl", () => import("shiki/langs/jsonc.mjs")],
  jsx: ["cjs js jsx mjs", () => import("shiki/langs/jsx.mjs")],
  kotlin: ["kt kts", () => import("shiki/langs/kotlin.mjs")],
  less: ["less", () => import("shiki/langs/less.mjs")],
  lua: ["lua", () => import("shiki/langs/lua.mjs")],
  make: ["makefile mk", () => import("shiki/langs/make.mjs")],
  markdown: ["markdown md", () => import("shiki/langs/markdown.mjs")],
  php: ["php", () => import("shiki/langs/php.mjs")],
  powershell: ["ps1", () => import("shiki/langs/powershell.mjs")],
  proto: ["proto", () => import("shiki/langs/proto.mjs")],
  python: ["py pyi", () => import("shiki/langs/python.mjs")],
  r: ["r", () => import("shiki/langs/r.mjs")],
  ruby: ["gemfile rb", () => import("shiki/langs/ruby.mjs")],
  rust: ["rs", () => import("shiki/langs/rust.mjs")],
  scala: ["scala", () => import("shiki/langs/scala.mjs")],
  scss: ["scss", () => import("shiki/langs/scss.mjs")],
  shellscript: ["bash sh zsh", () => import("shiki/langs/shellscript.mjs")],
  sql: ["sql", () => import("shiki/langs/sql.mjs")],
  svelte: ["svelte", () => import("shiki/langs/svelte.mjs")],
  swift: ["swift", () => import("shiki/langs/swift.mjs")],
  toml: ["toml", () => import("shiki/langs/toml.mjs")],
  tsx: ["tsx", () => import("shiki/langs/tsx.mjs")],
  typescript: ["cts mts ts", () => import("shiki/langs/typescript.mjs")],
  vue: ["vue", () => import("shiki/langs/vue.mjs")],
  xml: ["csproj svg xml", () => import("shiki/langs/xml.mjs")],
  yaml: ["yaml yml", () => import("shiki/langs/yaml.mjs")],
  zig: ["zig", () => import("shiki/langs/zig.mjs")],
};

export function languageOf(path: string): { name: string; grammar: Grammar } | undefined {
  const file = baseName(path).toLowerCase();
  const ending = file.slice(file.lastIndexOf(".") + 1);
  const [name, [, grammar] = []] =
    Object.entries(LANGUAGES).find(([, [files]]) =>
      files.split(" ").some((each) => each === file || each === ending),
    ) ?? [];
  return name && grammar ? { name, grammar } : undefined;
}
