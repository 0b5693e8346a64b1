import { styleText } from 'node:util'
import { UserError } from '../../shared/errors.ts'
import { MAX_SEARCH_HITS, type SearchHit, type Snippet } from '../../shared/model/search.ts'
import type { Client } from '../../shared/protocol/client.ts'
import { EXIT } from './exit-status.ts'
import { existingFolder } from './folders.ts'
import { absolutePath } from './target.ts'
import { inert, print, remark, toJson, writeOut } from './terminal.ts'
import { withClient } from './with-client.ts'

const LABELS = { title: 'title', user: 'you', assistant: 'agent', tool_result: 'tool' }

interface Flags {
  json?: boolean
  dir?: string
  limit: string
}

export function searchCommand(words: string[], flags: Flags): Promise<number> {
  const text = words.join(' ')
  const limit = Number(flags.limit)
  if (text.trim() === '') throw new UserError('There is nothing to look for: give some text.')
  if (!Number.isInteger(limit) || limit < 1 || limit > MAX_SEARCH_HITS) {
    throw new UserError(`--limit takes a whole number from 1 to ${MAX_SEARCH_HITS}.`)
  }
  return withClient(async (client) => {
    const workspace = flags.dir === undefined ? undefined : await workspaceAt(client, flags.dir)
    const { hits, next } = await client.search({ text, workspace, limit })
    const sessions = [...Map.groupBy(hits, (hit) => hit.sessionId).values()]
    if (flags.json) print(toJson(sessions.map(describe), 2))
    else if (hits.length === 0) {
      remark('dim', 'Nothing found. All the words must be in one message.')
    } else writeOut(`${sessions.map(format).join('\n\n')}\n`)
    if (next !== null) remark('dim', `These are the newest ${limit} matches: --limit shows more.`)
    return EXIT.completed
  })
}

/** The folder itself may be gone, while its history is not. */
async function workspaceAt(client: Client, folder: string): Promise<string> {
  const known = (await client.listWorkspaces()).map(({ path }) => path)
  const path = await existingFolder(client, folder).catch(() => absolutePath(folder))
  if (known.includes(path)) return path
  throw new UserError(`${folder} is not a workspace: \`reprise list\` shows each session's.`)
}

function describe(hits: SearchHit[]) {
  const matches = hits.map(({ kind, position, at, snippet }) => ({
    kind,
    position,
    at: new Date(at).toISOString(),
    snippet: snippet.text,
  }))
  return { id: hits[0]?.sessionId, title: hits[0]?.title, workspace: hits[0]?.workspace, matches }
}

function format(hits: SearchHit[]): string {
  const { id, title, workspace } = describe(hits)
  const lines = hits.map(({ kind, snippet }) => `  ${LABELS[kind].padEnd(5)}  ${marked(snippet)}`)
  return [inert(`${id}  ${title || 'Untitled'}  (${workspace})`), ...lines].join('\n')
}

function marked({ text, matches }: Snippet): string {
  if (!process.stdout.isTTY) return inert(text)
  const pieces = matches.map(
    ([start, end], at) =>
      inert(text.slice(matches[at - 1]?.[1] ?? 0, start)) +
      styleText('bold', inert(text.slice(start, end))),
  )
  return pieces.join('') + inert(text.slice(matches.at(-1)?.[1] ?? 0))
}
