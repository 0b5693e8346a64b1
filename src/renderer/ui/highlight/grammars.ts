/** Each grammar is a chunk of its own, fetched when code in that language is first shown. */
const GRAMMARS = {
  c: () => import('shiki/langs/c.mjs'),
  clojure: () => import('shiki/langs/clojure.mjs'),
  cmake: () => import('shiki/langs/cmake.mjs'),
  cpp: () => import('shiki/langs/cpp.mjs'),
  csharp: () => import('shiki/langs/csharp.mjs'),
  css: () => import('shiki/langs/css.mjs'),
  dart: () => import('shiki/langs/dart.mjs'),
  diff: () => import('shiki/langs/diff.mjs'),
  docker: () => import('shiki/langs/docker.mjs'),
  dotenv: () => import('shiki/langs/dotenv.mjs'),
  elixir: () => import('shiki/langs/elixir.mjs'),
  erlang: () => import('shiki/langs/erlang.mjs'),
  go: () => import('shiki/langs/go.mjs'),
  graphql: () => import('shiki/langs/graphql.mjs'),
  haskell: () => import('shiki/langs/haskell.mjs'),
  hcl: () => import('shiki/langs/hcl.mjs'),
  html: () => import('shiki/langs/html.mjs'),
  ini: () => import('shiki/langs/ini.mjs'),
  java: () => import('shiki/langs/java.mjs'),
  jsonc: () => import('shiki/langs/jsonc.mjs'),
  julia: () => import('shiki/langs/julia.mjs'),
  kotlin: () => import('shiki/langs/kotlin.mjs'),
  lua: () => import('shiki/langs/lua.mjs'),
  make: () => import('shiki/langs/make.mjs'),
  markdown: () => import('shiki/langs/markdown.mjs'),
  nix: () => import('shiki/langs/nix.mjs'),
  'objective-c': () => import('shiki/langs/objective-c.mjs'),
  ocaml: () => import('shiki/langs/ocaml.mjs'),
  perl: () => import('shiki/langs/perl.mjs'),
  php: () => import('shiki/langs/php.mjs'),
  powershell: () => import('shiki/langs/powershell.mjs'),
  proto: () => import('shiki/langs/proto.mjs'),
  python: () => import('shiki/langs/python.mjs'),
  r: () => import('shiki/langs/r.mjs'),
  ruby: () => import('shiki/langs/ruby.mjs'),
  rust: () => import('shiki/langs/rust.mjs'),
  scala: () => import('shiki/langs/scala.mjs'),
  scss: () => import('shiki/langs/scss.mjs'),
  shellscript: () => import('shiki/langs/shellscript.mjs'),
  sql: () => import('shiki/langs/sql.mjs'),
  svelte: () => import('shiki/langs/svelte.mjs'),
  swift: () => import('shiki/langs/swift.mjs'),
  toml: () => import('shiki/langs/toml.mjs'),
  tsx: () => import('shiki/langs/tsx.mjs'),
  typescript: () => import('shiki/langs/typescript.mjs'),
  vue: () => import('shiki/langs/vue.mjs'),
  xml: () => import('shiki/langs/xml.mjs'),
  yaml: () => import('shiki/langs/yaml.mjs'),
  zig: () => import('shiki/langs/zig.mjs'),
}

type Language = keyof typeof GRAMMARS

/** Other names of each language: in code fences, as extensions and as whole file names. */
const ALIASES: Partial<Record<Language, string>> = {
  c: 'h',
  clojure: 'clj cljs',
  cpp: 'c++ cc cxx hh hpp',
  csharp: 'c# cs',
  diff: 'patch',
  docker: 'dockerfile',
  dotenv: 'env',
  elixir: 'ex exs',
  erlang: 'erl',
  go: 'golang',
  graphql: 'gql',
  haskell: 'hs',
  hcl: 'terraform tf',
  html: 'htm',
  ini: 'cfg conf properties',
  jsonc: 'json json5 jsonl',
  julia: 'jl',
  kotlin: 'kt kts',
  make: 'makefile mk',
  markdown: 'md mdx',
  'objective-c': 'objc',
  ocaml: 'ml',
  perl: 'pl',
  powershell: 'ps1 pwsh',
  proto: 'protobuf',
  python: 'py pyi',
  ruby: 'rb',
  rust: 'rs',
  shellscript: 'bash console sh shell zsh',
  tsx: 'cjs javascript js jsx mjs',
  typescript: 'cts mts ts',
  xml: 'plist svg',
  yaml: 'yml',
}

const isLanguage = (name: string): name is Language => Object.hasOwn(GRAMMARS, name)

/** The language that a fence's tag or a file's path names, with the way to load its grammar. */
export function findGrammar(tagOrPath: string) {
  const name =
    tagOrPath
      .toLowerCase()
      .split(/[./\\]/)
      .at(-1) ?? ''
  const language =
    Object.entries(ALIASES).find(([, names]) => names.split(' ').includes(name))?.[0] ?? name
  return isLanguage(language) ? { language, load: GRAMMARS[language] } : null
}
