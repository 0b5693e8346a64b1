// The linter's rules on imports. They count type imports, re-exports and `import()` too.
import { globSync, readFileSync } from 'node:fs'
import { dirname, join, relative, sep } from 'node:path'
import { parseSync } from 'oxc-parser'

const ENGINE = 'src/main/engine/'
const ENTRY = `${ENGINE}index.ts`

/** What each part may import of the project, besides itself and `shared/`. The first match holds. */
const PARTS = {
  'src/shared/': [],
  'src/renderer/': [],
  'src/preload/': [],
  'src/main/index.ts': [ENTRY, 'src/main/desktop/'],
  'src/main/desktop/': [ENTRY, 'src/main/hosts/'],
  'src/main/cli/': [ENTRY, 'src/main/hosts/', 'src/main/server/', 'src/main/acp/index.ts'],
  'src/main/acp/': [ENTRY],
  'src/main/hosts/': ['src/main/wire/'],
  'src/main/server/': [ENTRY, 'src/main/wire/', `${ENGINE}system/`, `${ENGINE}store/file-lock.ts`],
  'src/main/wire/': [],
  [`${ENGINE}policy/`]: [],
  [`${ENGINE}store/`]: [`${ENGINE}system/`],
  [ENGINE]: [],
}

/** The only places that may import each of these. The first match holds. */
const PACKAGES = {
  electron: ['src/main/index.ts', 'src/main/desktop/', 'src/preload/'],
  'better-sqlite3': [`${ENGINE}store/`],
  '@anthropic-ai/sdk': [`${ENGINE}providers/anthropic/`],
  openai: [`${ENGINE}providers/openai/`],
  '@agentclientprotocol/sdk': ['src/main/acp/'],
  'node:crypto': ['src/main/'],
  'node:': ['src/main/', `!${ENGINE}policy/`],
}

const isIn = (path, places) =>
  places.some((place) => path.startsWith(place)) &&
  !places.some((place) => place.startsWith('!') && path.startsWith(place.slice(1)))

const isRelative = (specifier) => specifier.startsWith('.')
const slashed = (path) => path.replaceAll(sep, '/')
const targetOf = (file, specifier) => slashed(join(dirname(file), specifier)).replace(/\?.*/, '')

function breach(file, specifier) {
  if (!isRelative(specifier)) {
    const [name, places] = Object.entries(PACKAGES).find(([it]) => specifier.startsWith(it)) ?? []
    return name && !isIn(file, places) ? `${specifier} is for ${places.join(', ')} alone.` : null
  }
  const [part, others] = Object.entries(PARTS).find(([it]) => file.startsWith(it)) ?? [file, []]
  const allowed = [...new Set([part, 'src/shared/', ...others])]
  const target = targetOf(file, specifier)
  return !target.startsWith('src/') || isIn(target, allowed)
    ? null
    : `${part} may import only ${allowed.join(', ')}.`
}

/** An import joins two neighbours in one folder, each a file or a whole sub-folder. */
function neighbours(file, target) {
  const [from, to] = [file.split('/'), target.split('/')]
  const depth = from.findIndex((name, at) => name !== to[at]) + 1
  return [from, to].map((names) => names.slice(0, depth).join('/'))
}

function specifiersIn(path) {
  const source = readFileSync(path, 'utf8')
  const { staticImports, staticExports, dynamicImports } = parseSync(path, source).module
  return [
    ...[...staticImports, ...staticExports.flatMap(({ entries }) => entries)].flatMap(
      ({ moduleRequest }) => moduleRequest?.value ?? [],
    ),
    ...dynamicImports.map(({ moduleRequest: { start, end } }) => source.slice(start + 1, end - 1)),
  ]
}

let graph

/** The way by imports from one neighbour to another, or null if there is none. */
function wayBetween(root, start, goal) {
  graph ??= Map.groupBy(
    globSync('src/**/*.{ts,tsx}', { cwd: root }).flatMap((file) =>
      specifiersIn(join(root, file))
        .filter(isRelative)
        .map((specifier) => neighbours(slashed(file), targetOf(file, specifier))),
    ),
    ([from]) => from,
  )
  const ways = new Map([[start, [start]]])
  for (const [node, way] of ways) {
    if (node === goal) return way
    for (const [, next] of graph.get(node) ?? []) {
      if (!ways.has(next)) ways.set(next, [...way, next])
    }
  }
  return null
}

function cycle(file, specifier, root) {
  if (!isRelative(specifier)) return null
  const [from, to] = neighbours(file, targetOf(file, specifier))
  const back = wayBetween(root, to, from)
  return back && `This closes a cycle: ${[from, ...back].join(' → ')}.`
}

const ruleOnImports = (complaintOf) => ({
  create({ cwd, filename, report }) {
    const file = slashed(relative(cwd, filename))
    function check(node) {
      const specifier = node.source?.value
      const message = typeof specifier === 'string' && complaintOf(file, specifier, cwd)
      if (message) report({ node, message })
    }
    return {
      ImportDeclaration: check,
      ImportExpression: check,
      ExportAllDeclaration: check,
      ExportNamedDeclaration: check,
      TSImportType: check,
    }
  },
})

const OPEN_FILES = `${ENGINE}system/open-files.ts`
const FS = /^(node:)?fs(\/promises)?$/
const OPENS =
  /^(open(AsBlob)?|(read|write|append|copy)File|cp|rename|truncate|create(Read|Write)Stream|promises|default)(Sync)?$/

/** One file of the main process opens files, so that none opens the store's. */
const ruleOnFiles = {
  create({ cwd, filename, report }) {
    const file = slashed(relative(cwd, filename))
    if (!file.startsWith('src/main/') || file === OPEN_FILES) return {}
    const opens = ({ imported, local, type }) =>
      /Default|Namespace/.test(type) || OPENS.test((imported ?? local).name)
    function check(node) {
      if (!FS.test(node.source?.value) || node.importKind === 'type') return
      if (node.specifiers && !node.specifiers.some(opens)) return
      const message = `Take the calls that open, copy or rename a file from ${OPEN_FILES} (a face: from the engine's index.ts), and the rest of node:fs by name.`
      report({ node, message })
    }
    return {
      ImportDeclaration: check,
      ImportExpression: check,
      ExportAllDeclaration: check,
      ExportNamedDeclaration: check,
    }
  },
}

export default {
  meta: { name: 'boundaries' },
  rules: { layers: ruleOnImports(breach), 'no-cycle': ruleOnImports(cycle), files: ruleOnFiles },
}
