/** Custom commands: Markdown files in Claude Code's format, called as `/name`. */

import { extname, relative, sep } from 'node:path'
import { messageOf } from '../../../shared/errors.ts'
import { problemWith } from '../../../shared/model/rules.ts'
import { oneLine } from '../../../shared/text.ts'
import { commandOffer, type Offer } from '../permissions/trust-items.ts'
import { foldersFromRoot } from '../system/folders.ts'
import { cachedByStat } from '../system/file-cache.ts'
import { shellsIn } from './command-text.ts'
import {
  type ContextFolders,
  firstOfEachName,
  markdownFilesIn,
  readMarkdown,
  shelvesOf,
  toolPath,
} from './folders.ts'
import { firstParagraph, otherKeys, phraseIn, rulesIn, splitFrontMatter } from './front-matter.ts'

const MAX_FILE_KB = 128
const MAX_DESCRIPTION_CHARS = 200
/** The model is never offered a command, so the last is true of all. */
const KEYS = ['name', 'description', 'argumenthint', 'allowedtools', 'disablemodelinvocation']

interface CommandContent {
  description: string
  hint?: string
  /** The whole file. */
  text: string
  body: string
  /** Rules that hold for the prompt which it starts. */
  allow: string[]
  /** The keys and rules that it has in vain. */
  ignored: string[]
  /** Why it cannot be called. */
  problem?: string
}

export interface CustomCommand extends CommandContent {
  /** `ops:fix` for `ops/fix.md`. */
  name: string
  /** As the tools take it in the checkout that has it. */
  path: string
  scope: 'project' | 'user'
}

/** Also those that are hidden by another of their name, or cannot be read. The nearest first. */
export async function commandFiles(folders: ContextFolders): Promise<CustomCommand[]> {
  const commands = new Map<string, CustomCommand>()
  // The main checkout's are the ones that get reviewed, and a worktree lacks the untracked.
  for (const folder of new Set([folders.workspace, folders.folder])) {
    for (const { shelf, scope } of shelvesOf(
      { ...folders, fromRoot: foldersFromRoot(folder) },
      'commands',
    )) {
      for (const file of await markdownFilesIn(shelf)) {
        const path = toolPath(folder, file)
        const content = commands.has(path) ? null : await contentOf(file)
        const name = relative(shelf, file).slice(0, -extname(file).length).replaceAll(sep, ':')
        if (content) commands.set(path, { ...content, name: name.replace(/\s/g, '-'), path, scope })
      }
    }
  }
  return [...commands.values()].sort((a, b) => a.scope.localeCompare(b.scope))
}

export const findCommands = async (folders: ContextFolders): Promise<CustomCommand[]> =>
  firstOfEachName((await commandFiles(folders)).filter(({ problem }) => !problem))

const contentOf = cachedByStat(async (path): Promise<CommandContent> => {
  const nothing = { description: '', text: '', body: '', allow: [], ignored: [] }
  const file = await readMarkdown(path, MAX_FILE_KB * 1024).catch(messageOf)
  if (typeof file === 'string') return { ...nothing, problem: file }
  if (file.truncated) return { ...nothing, problem: `It is larger than ${MAX_FILE_KB} KB.` }
  const head = await splitFrontMatter(file.text)
  const body = head.body.trim()
  const rules = rulesIn(head.fields.allowedtools) ?? []
  const description =
    phraseIn(head, 'description') ?? (firstParagraph(body) || body.replace(/^#+/, ''))
  const hint = phraseIn(head, 'argumenthint')
  return {
    description: oneLine(description, MAX_DESCRIPTION_CHARS),
    ...(hint && { hint: oneLine(hint, 100) }),
    text: file.text,
    body,
    allow: rules.filter((rule) => !problemWith(rule)),
    ignored: [
      ...otherKeys(head, KEYS),
      ...rules.filter(problemWith).map((rule) => `allowed-tools: ${oneLine(rule, 80)}`),
    ],
    ...(body === '' && { problem: 'It has no text.' }),
  }
})

/** What has to be trusted before it runs or allows anything in `folder`. Null where nothing has. */
export const offerOf = (
  { scope, path, name, text, body, allow }: CustomCommand,
  folder: string,
): Offer | null =>
  scope === 'user'
    ? null
    : commandOffer({ path, name, text, allow, shells: shellsIn(body) }, folder)

export const commandOffers = async (folders: ContextFolders): Promise<Offer[]> =>
  (await findCommands(folders)).flatMap((command) => offerOf(command, folders.folder) ?? [])
