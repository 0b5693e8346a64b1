/** Finds the instruction files that apply, and follows their `@path` imports. */

import { realpath } from 'node:fs/promises'
import { basename, dirname, join, resolve } from 'node:path'
import { messageOf } from '../../../shared/errors.ts'
import { cachedByStat, cachedNames, digestOf, statIfThere } from '../system/file-cache.ts'
import { expandTilde, foldersFromRoot, isInside } from '../system/folders.ts'
import { readTextStart } from '../system/text-files.ts'
import { findMentions, type Mention } from './find-mentions.ts'
import {
  claudeFolderIn,
  type ContextFolders,
  markdownFilesIn,
  readMarkdown,
  toolPath,
} from './folders.ts'
import { splitFrontMatter, textsOf } from './front-matter.ts'

const MAX_FILE_KB = 100
const MAX_TOTAL_CHARS = 300_000
const MAX_IMPORT_DEPTH = 5
const MAX_IMPORTS = 100

export interface InstructionFile {
  path: string
  /** Relative to the workspace where it is inside, so that a fork into a worktree knows it again. */
  name: string
  scope: 'user' | 'project' | 'subfolder'
  /** The folder that it is about, as the tools take it. */
  about: string
  /** The name of the file that imports it. */
  importedBy?: string
  /** The patterns of the files that a rule is confined to. */
  paths?: string[]
  text: string
  digest: string
  /** Why all or part of it is left out. */
  problem?: string
}

export interface Instructions {
  /** The most general first, and each before what it imports. */
  files: InstructionFile[]
  /** What is passed over, though nothing is wrong with it. */
  unused: { name: string; why: string }[]
}

/** Where the agent has been, by absolute path. */
export interface Visits {
  folders: Iterable<string>
  files: ReadonlySet<string>
  /** The instruction files that the model has been given. */
  told: ReadonlySet<string>
}

export const NO_VISITS: Visits = { folders: [], files: new Set(), told: new Set() }

/** Whether the rules keep a file from being read unasked. */
export type IsHidden = (path: string) => Promise<boolean>

interface Shelf {
  scope: InstructionFile['scope']
  folder: string
  /** The repository that its files must not lead out of. The person's own have none. */
  root?: string
}

interface Search extends Instructions {
  folders: ContextFolders
  visits: Visits
  isHidden: IsHidden
  /** By real path, the name under which each file was met. */
  met: Map<string, string>
  room: number
  imports: number
}

export async function findInstructions(
  folders: ContextFolders,
  visits: Visits,
  isHidden: IsHidden,
): Promise<Instructions> {
  const { home, personal, fromRoot } = folders
  const [root] = fromRoot
  const own = personal ? [home, personal] : [home]
  const shelves: Shelf[] = [
    ...own.map((each) => ({ scope: 'user' as const, folder: each })),
    ...fromRoot.map((each) => ({ scope: 'project' as const, folder: each, root })),
    ...[...visits.folders].map((each) => ({ scope: 'subfolder' as const, folder: each, root })),
  ]
  const search: Search = {
    folders,
    visits,
    isHidden,
    files: [],
    unused: [],
    met: new Map(),
    room: MAX_TOTAL_CHARS,
    imports: 0,
  }
  for (const shelf of shelves) {
    for (const { path, isRule, root: other } of await candidatesOn(shelf, folders)) {
      await take(search, { ...shelf, ...(other && { root: other }) }, path, { isRule })
    }
  }
  return { files: search.files, unused: search.unused }
}

const mainNamesIn = cachedNames(/^(agents|claude)\.md$/i)
const localNamesIn = cachedNames(/^claude\.local\.md$/i)

async function candidatesOn({ scope, folder }: Shelf, folders: ContextFolders) {
  const named = async (namesIn: typeof mainNamesIn, parent: string) =>
    (await namesIn(parent))
      .toSorted((a, b) => Number(/^c/i.test(a)) - Number(/^c/i.test(b)))
      .map((name): { path: string; isRule?: true; root?: string } => ({ path: join(parent, name) }))
  const rules = async (parent: string) =>
    (await markdownFilesIn(join(parent, 'rules'))).map((path) => ({ path, isRule: true as const }))

  const found = await named(mainNamesIn, folder)
  const claude = scope === 'user' ? null : claudeFolderIn(folder, folders)
  if (claude) found.push(...(await named(mainNamesIn, claude)), ...(await rules(claude)))
  if (scope === 'user' && folder === folders.personal) found.push(...(await rules(folder)))
  const local = await named(localNamesIn, folder)
  const isWorktree = folder === folders.folder && folder !== folders.workspace
  if (local.length > 0 || !isWorktree) return [...found, ...local]
  // Git ignores it, so a worktree has none of its own.
  const [root] = foldersFromRoot(folders.workspace)
  const inMain = await named(localNamesIn, folders.workspace)
  return [...found, ...inMain.map((each) => ({ ...each, root }))]
}

interface Way {
  isRule?: true
  /** The files that led to it by imports, the nearest last. */
  importers?: string[]
}

async function take(search: Search, shelf: Shelf, path: string, way: Way): Promise<void> {
  const { folder } = search.folders
  const { isRule, importers = [] } = way
  const name = toolPath(folder, path)
  const real = await realpath(path).catch(() => path)
  const pass = (why: string) => void search.unused.push({ name, why })
  const known = search.met.get(real)
  if (known) return known === name ? undefined : pass(`It is the same file as ${known}.`)

  const refusal = await refusalOf(search, shelf, { path, real }, importers)
  const read = importers.length > 0 ? importedContent : isRule ? ruleContent : fileContent
  const content = refusal ? unread(refusal, 'outside') : await read(path)
  if (!content) return pass('It links to a file that does not exist.')
  const { mentions, ...rest } = content
  if (!rest.problem && !/\S/.test(rest.text)) return pass('It is empty.')
  if (rest.paths && !(await applies(rest.paths, path, shelf, search))) {
    return pass(`It applies once the agent works on ${rest.paths.join(', ')}.`)
  }

  search.met.set(real, name)
  const about = toolPath(folder, shelf.folder)
  const file = { ...rest, path, name, about, scope: shelf.scope, importedBy: importers.at(-1) }
  const twin = search.files.find((other) => saysTheSame(other, file))
  const fits = file.text.length <= search.room
  if (twin) pass(`It says the same as ${twin.name}.`)
  else search.files.push(fits ? file : leftOut(file))
  if (!twin && !fits) return
  if (!twin) search.room -= file.text.length

  for (const mention of mentions) {
    const target = fileNamed(mention, dirname(path), search.folders.user)
    if (target) {
      await take(search, shelf, target, { importers: [...importers, name] })
    } else if (mention.isPath) {
      const why = `${name} imports it, but there is no such file.`
      search.unused.push({ name: `@${mention.readings.at(-1)}`, why })
    }
  }
}

/** What one subfolder says does not hold in another. */
const saysTheSame = (earlier: InstructionFile, file: InstructionFile) =>
  file.text !== '' &&
  !earlier.paths &&
  (earlier.scope !== 'subfolder' || earlier.about === file.about) &&
  earlier.text.trim() === file.text.trim()

const fileNamed = ({ readings }: Mention, folder: string, user: string) =>
  readings
    .flatMap((reading) => [reading, reading.replace(/#.*/, '').replaceAll('\\', '/')])
    .map((reading) => resolve(folder, expandTilde(reading, user)))
    .find((path) => statIfThere(path)?.isFile())

/** Or a cloned repository could have any file of the person's sent to the model. */
async function refusalOf(
  search: Search,
  { root }: Shelf,
  { path, real }: { path: string; real: string },
  importers: string[],
): Promise<string | null> {
  const importer = importers.at(-1)
  const isOutside = root && !isInside(await realpath(root).catch(() => root), real)
  if (!importer) {
    const dangles = real === path && !statIfThere(path)
    return isOutside && !dangles
      ? `${path} links to ${real}, outside the repository, so it is not read unasked.`
      : null
  }
  const imports = `${importer} imports ${real}`
  if (isOutside) return `${imports}, outside the repository, so it is not read unasked.`
  if (/[\\/]\.git([\\/]|$)/i.test(real) || /^\.env(\.local)?$/i.test(basename(real))) {
    return `${imports}, which may hold secrets, so it is not read unasked.`
  }
  if ((await search.isHidden(path)) || (await search.isHidden(real))) {
    return `${imports}, which a rule keeps from being read unasked.`
  }
  if (importers.length > MAX_IMPORT_DEPTH) {
    return `${imports}, which is left out: imports go ${MAX_IMPORT_DEPTH} files deep.`
  }
  return ++search.imports > MAX_IMPORTS
    ? `${imports}, which is left out: ${MAX_IMPORTS} files are imported in all.`
    : null
}

/** A rule that the model was given stays, also once the calls that led to it are compacted away. */
async function applies(patterns: string[], rule: string, shelf: Shelf, search: Search) {
  const { files, told } = search.visits
  if (told.has(rule)) return true
  if (files.size === 0) return false
  const { default: picomatch } = await import('picomatch')
  const globs = patterns.flatMap((written) => {
    const glob = written.replace(/^\.?\/|\/$/g, '')
    return [glob, ...(written.includes('/') ? [] : [`**/${glob}`]), `${glob}/**`]
  })
  const fits = picomatch(globs.filter(Boolean), { dot: true, nonegate: true, noextglob: true })
  const base = shelf.scope === 'user' ? search.folders.folder : shelf.folder
  return [...files].some((file) => isInside(base, file) && fits(toolPath(base, file)))
}

type Content = Pick<InstructionFile, 'text' | 'digest' | 'problem' | 'paths'> & {
  mentions: Mention[]
}

const unread = (problem: string, digest: string): Content => ({
  text: '',
  problem,
  digest,
  mentions: [],
})

async function contentOf(path: string, read: typeof readMarkdown): Promise<Content> {
  try {
    const { text, truncated } = await read(path, MAX_FILE_KB * 1024)
    const problem = truncated
      ? `${path} is truncated: only its first ${MAX_FILE_KB} KB are used.`
      : undefined
    // In code and data, an @ imports nothing.
    const isProse = /(^[^.]*|\.(md|mdc|markdown|txt))$/i.test(basename(path))
    const mentions = isProse ? findMentions(text) : []
    return { text, problem, digest: digestOf([text, truncated]), mentions }
  } catch (error) {
    return unread(messageOf(error), 'unreadable')
  }
}

const fileContent = cachedByStat((path) => contentOf(path, readMarkdown))
const importedContent = cachedByStat((path) => contentOf(path, readTextStart))

const ruleContent = cachedByStat(async (path): Promise<Content> => {
  const content = await contentOf(path, readMarkdown)
  const { fields, body } = await splitFrontMatter(content.text)
  const paths = textsOf(fields.paths)
    .flatMap((text) => text.match(/(?:\{[^{}]*\}|[^,\n])+/g) ?? [])
    .map((text) => text.replace(/^\s*(- |\[(?=["'*]))?\s*["']?|["']?\]?\s*$/g, '').slice(0, 500))
    .filter(Boolean)
  const isConfined = paths.length > 0 && !paths.some((each) => /^\*\*(\/\*)?$/.test(each))
  return { ...content, text: body.replace(/^\n+/, ''), ...(isConfined && { paths }) }
})

function leftOut(file: InstructionFile): InstructionFile {
  const limit = MAX_TOTAL_CHARS.toLocaleString('en')
  const problem = `${file.path} is left out: instruction files may hold ${limit} characters in all.`
  return { ...file, text: '', digest: 'left out', problem }
}
