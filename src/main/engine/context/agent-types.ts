/** The types of sub-agent: three built in, and those of Markdown files in Claude Code's format. */

import { basename, extname } from 'node:path'
import * as z from 'zod'
import { messageOf } from '../../../shared/errors.ts'
import { AGENT_TOOL, type Restrictions, UNRESTRICTED } from '../../../shared/model/children.ts'
import type { NewEntry } from '../../../shared/model/entries.ts'
import { type History, setupOf } from '../../../shared/model/history.ts'
import { type Effort, EFFORTS } from '../../../shared/model/models.ts'
import { oneLine } from '../../../shared/text.ts'
import { contextSource, tagged } from './context-message.ts'
import { cachedByStat, digestOf } from '../system/file-cache.ts'
import {
  type ContextFolders,
  firstOfEachName,
  markdownFilesIn,
  readMarkdown,
  shelvesOf,
  toolPath,
} from './folders.ts'
import { otherKeys, phraseIn, rulesIn, splitFrontMatter } from './front-matter.ts'

const MAX_TYPES = 200
const MAX_FILE_BYTES = 128 * 1024
const MAX_DESCRIPTION_CHARS = 500

export interface AgentType {
  name: string
  description: string
  /** For the system prompt. */
  role: string
  restrictions: Restrictions
  model?: string | undefined
  effort?: Effort | undefined
  maxTurns?: number | undefined
  /** Whether it gets a worktree unless the call says otherwise. */
  worktree?: boolean
  /** What its file asks for and does not get, in sentences. */
  warnings?: string[]
}

const READING: Restrictions = { ...UNRESTRICTED, onlyReads: true }

const BUILT_IN: AgentType[] = [
  { name: 'general', description: 'Any task', role: '', restrictions: UNRESTRICTED },
  {
    name: 'explore',
    description: 'Finds and explains code',
    role: 'Find what was asked for. Search widely, read only what matters, and answer with paths and line numbers. Say what you looked for and did not find.',
    restrictions: READING,
  },
  {
    name: 'review',
    description: 'Reviews code',
    role: 'Review what you were pointed at. Report real faults, the gravest first, each with its path, its line and how it would show. Check each against the code around it. If there are none, say so.',
    restrictions: READING,
  },
]

/** Claude Code's names for its own, which models send out of habit. */
const OTHER_NAMES = new Map([
  ['general-purpose', 'general'],
  ['plan', 'explore'],
])

export function typeNamed(types: readonly AgentType[], wanted: string): AgentType | undefined {
  const find = (name?: string) => types.find((type) => type.name.toLowerCase() === name)
  return find(wanted.toLowerCase()) ?? find(OTHER_NAMES.get(wanted.toLowerCase()))
}

interface AgentFile extends AgentType {
  /** As the tools take it. */
  path: string
  /** The keys that it has in vain. */
  ignored?: string[]
  problem?: string
}

/** Also those that are hidden by another of their name, or cannot be read. The nearest first. */
export async function agentFiles(folders: ContextFolders): Promise<AgentFile[]> {
  const files: AgentFile[] = []
  for (const { shelf } of shelvesOf(folders, 'agents')) {
    for (const path of await markdownFilesIn(shelf)) {
      const type = await typeIn(path)
      if (type) files.push({ ...type, path: toolPath(folders.folder, path) })
    }
  }
  return files
}

export async function findAgentTypes(folders: ContextFolders): Promise<AgentType[]> {
  const usable = firstOfEachName((await agentFiles(folders)).filter(({ problem }) => !problem))
  const types = new Map<string, AgentType>(
    usable.slice(0, MAX_TYPES).map((type) => [type.name.toLowerCase(), type]),
  )
  for (const builtIn of BUILT_IN) {
    const own = types.get(builtIn.name) ?? builtIn
    // The tool's description promises that it only reads, whoever defines it.
    const onlyReads = own.restrictions.onlyReads || builtIn.restrictions.onlyReads
    const restrictions = { ...own.restrictions, onlyReads }
    types.set(builtIn.name, own === builtIn ? builtIn : { ...own, restrictions })
  }
  return [...types.values()]
}

const phrase = z.string().trim().min(1).optional().catch(undefined)
const word = phrase.transform((text) => text?.toLowerCase())
const frontMatter = z.object({
  model: phrase,
  effort: word.transform((text) => EFFORTS.find((effort) => effort === text)),
  maxturns: z.coerce.number().int().positive().optional().catch(undefined),
  permissionmode: word,
  isolation: word,
})

/** These would give it what its parent does not have. */
const NOT_GRANTED = ['mcpServers', 'hooks']
const WIDER_MODES = ['acceptedits', 'bypasspermissions', 'auto']

const KEYS = [
  'name',
  'description',
  'tools',
  'disallowedtools',
  'mcpservers',
  'hooks',
  ...Object.keys(frontMatter.shape),
]

const typeIn = cachedByStat(async (path): Promise<Omit<AgentFile, 'path'>> => {
  const stem = basename(path, extname(path))
  const unusable = { name: stem, description: '', role: '', restrictions: READING }
  const file = await readMarkdown(path, MAX_FILE_BYTES).catch(messageOf)
  if (typeof file === 'string') return { ...unusable, problem: file }
  const head = await splitFrontMatter(file.text)
  const { fields, body } = head
  const [name, description] = [phraseIn(head, 'name'), phraseIn(head, 'description')]
  const { model, effort, ...rest } = frontMatter.parse(fields)
  // Such as the folder's README.
  if (!name && !description) {
    return { ...unusable, problem: 'Its front matter has neither a name nor a description.' }
  }
  const only = rulesIn(fields.tools)
  const ignored = [
    ...NOT_GRANTED.filter((key) => fields[key.toLowerCase()]),
    ...(WIDER_MODES.includes(rest.permissionmode ?? '') ? ['permissionMode'] : []),
  ]
  return {
    name: oneLine(name ?? stem, 64).replaceAll(' ', '-'),
    description: oneLine(description ?? '', MAX_DESCRIPTION_CHARS),
    role: body.trim(),
    restrictions: {
      onlyReads: rest.permissionmode === 'plan',
      neverAsks: rest.permissionmode === 'dontask',
      only: only && !only.some((rule) => /^(\*|all|inherit)$/i.test(rule)) ? [only] : [],
      never: rulesIn(fields.disallowedtools) ?? [],
    },
    model,
    effort,
    maxTurns: rest.maxturns,
    worktree: rest.isolation === 'worktree',
    ignored: otherKeys(head, KEYS),
    warnings: [
      ...ignored.map(
        (key) => `${key} in ${path} is ignored: a sub-agent has no more than its parent has.`,
      ),
      ...(file.truncated
        ? [`Only the first ${MAX_FILE_BYTES / 1024} KB of ${path} were read.`]
        : []),
    ],
  }
})

const source = contextSource<{ digest: string }>('agents')

/** The tool's description has the built-in types. A session that has no such tool hears of none. */
export async function agentTypeEntries(
  folders: ContextFolders,
  history: History,
  sent: History,
): Promise<NewEntry[]> {
  const setup = setupOf(history)
  if (setup && !setup.tools.some(({ name }) => name === AGENT_TOOL)) return []
  const lines = (await findAgentTypes(folders))
    .filter((type) => !BUILT_IN.includes(type))
    .map(({ name, description }) => `- ${name}: ${description}`)
  const told = source.statesIn(sent).at(-1)
  if (!told && lines.length === 0) return []
  const digest = digestOf(lines)
  if (digest === told?.digest) return []
  const text =
    lines.length > 0
      ? `The agent tool also has these types${told ? ', in place of those listed earlier' : ''}.\n${tagged('agents', lines.join('\n'))}`
      : 'The agent types listed earlier are gone.'
  return [source.message(told ? 'Agent types changed' : 'Agent types', text, { digest })]
}
