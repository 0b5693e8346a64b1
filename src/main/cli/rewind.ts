/** `reprise rewind` and `reprise fork`. */

import { UserError } from '../../shared/errors.ts'
import {
  describeAction,
  type RewindPoint,
  type RewindPreview,
  type RewindScope,
  whyItStays,
} from '../../shared/model/changes.ts'
import type { Entry } from '../../shared/model/entries.ts'
import { textOfMessage } from '../../shared/model/find.ts'
import { startsPrompt } from '../../shared/model/history.ts'
import type { Client } from '../../shared/protocol/client.ts'
import { oneLine, plural } from '../../shared/text.ts'
import { confirm, requireAtRest } from './confirm.ts'
import { EXIT } from './exit-status.ts'
import { reprise } from './target.ts'
import { inert, print, printError, remark, shownName } from './terminal.ts'
import { onSession } from './with-client.ts'

const PAGE = 1000

interface RewindFlags {
  prompts?: number
  only?: 'files' | 'conversation'
  also?: string[]
  undo?: string
  yes?: boolean
}

interface Target {
  point: RewindPoint
  /** Where it goes back to, in words. */
  before: string
}

const PARTS: Record<RewindScope, string> = {
  both: "the conversation and this session's changes to files",
  conversation: 'the conversation, but no file,',
  files: "this session's changes to files, but not the conversation,",
}

/** A rewind's own point as the person types it: `c` and a position, or `f` and a step. */
const markOf = (point: RewindPoint) =>
  'position' in point ? `c${point.position}` : 'step' in point ? `f${point.step}` : ''

export async function rewindCommand(id: string, flags: RewindFlags): Promise<number> {
  const { prompts = 1, only, also: ticked = [], undo, yes } = flags
  const mistake = mistakeIn(flags)
  if (mistake) {
    printError(mistake)
    return EXIT.usage
  }
  return onSession(id, async (client, session) => {
    const sessionId = session.id
    const { point, before } = await (undo
      ? earlierRewind(client, sessionId, undo)
      : lastPrompt(client, sessionId, prompts))
    if ('position' in point) requireAtRest(session)
    const scope: RewindScope = 'step' in point ? 'files' : (only ?? 'both')
    const preview =
      scope === 'conversation' ? null : usable(await client.previewRewind({ sessionId, point }))
    const unknown = ticked.find((it) => !preview?.files.some(({ path }) => path === it))
    if (unknown) throw new UserError(`${unknown} is not among the files that this rewind lists.`)

    print(inert(`This takes ${PARTS[scope]} back to just before ${before}.`))
    if (preview) showFiles(preview, ticked)
    const declined = await confirm(undo ? 'Undo it?' : 'Rewind?', yes)
    if (declined !== null) return declined

    const choice = { scope, version: preview?.version, ticked }
    const back = await client.rewind({ sessionId, point, choice })
    const command = `${reprise()} rewind ${sessionId} --undo ${markOf(back)}`
    print(`Done. To undo it: ${command}${scope === 'conversation' ? ' --only conversation' : ''}`)
    return EXIT.completed
  })
}

function mistakeIn({ undo, only, also }: RewindFlags): string | null {
  if (undo !== undefined && !/^[cf]\d{1,15}$/.test(undo)) {
    return '--undo takes the mark that a rewind printed, such as c42.'
  }
  return only === 'conversation' && (also || undo?.startsWith('f'))
    ? 'That is about files, so it cannot go with --only conversation.'
    : null
}

function usable(preview: RewindPreview) {
  if (preview.type === 'files') return preview
  throw new UserError(
    `The files cannot be rewound. ${preview.reason} With --only conversation they are left alone.`,
  )
}

function showFiles({ files, total, notes }: ReturnType<typeof usable>, ticked: string[]): void {
  const actions = files.map((file) => describeAction(file, ticked.includes(file.path)))
  const width = Math.max(0, ...actions.map(({ length }) => length))
  files.forEach((file, at) => {
    const why = whyItStays(file)
    print(`  ${actions[at]?.padEnd(width)}  ${shownName(file.path)}${why && `  (${why})`}`)
  })
  if (total > files.length) print(`  and ${plural(total - files.length, 'more file')}`)
  if (total === 0) print('No file changes.')
  if (files.some(({ path, doubt }) => doubt && !ticked.includes(path))) {
    print('What is in doubt stays. --also <path> takes it back too, with what others wrote there.')
  }
  for (const note of notes) print(inert(note))
}

/** The conversation as it stands, the latest entry first. */
async function* backwards(client: Client, sessionId: string): AsyncGenerator<Entry> {
  for (let position = Number.MAX_SAFE_INTEGER; position > 1;) {
    const page = await client.entriesBefore({ sessionId, position, limit: PAGE })
    if (page.length === 0) return
    for (const entry of page.toReversed()) {
      if (entry.position >= position) continue
      yield entry
      position = entry.kind === 'rewind' ? entry.to : entry.position
    }
  }
}

async function lastPrompt(client: Client, sessionId: string, nth: number) {
  let count = 0
  for await (const entry of backwards(client, sessionId)) {
    if (!startsPrompt(entry) || ++count < nth) continue
    const words = oneLine(textOfMessage(entry), 60)
    return { point: { position: entry.position }, before: `the prompt "${words}"` }
  }
  throw new UserError(
    `This session has ${count ? `only ${plural(count, 'prompt')}` : 'no prompt'}.`,
  )
}

async function earlierRewind(client: Client, sessionId: string, mark: string): Promise<Target> {
  const number = Number(mark.slice(1))
  if (mark.startsWith('f')) return { point: { step: number }, before: 'that rewind' }
  const [entry] = await client.entriesBefore({ sessionId, position: number + 1, limit: 1 })
  if (entry?.kind !== 'rewind' || entry.position !== number) {
    throw new UserError(`${mark} is not the mark of a rewind in this session.`)
  }
  let since = 0
  for await (const later of backwards(client, sessionId)) {
    if (later.position <= number) break
    if (startsPrompt(later)) since += 1
  }
  const lost = since > 0 ? `, which rewinds the ${plural(since, 'prompt')} since` : ''
  return { point: { position: number }, before: `that rewind${lost}` }
}

export const forkCommand = (id: string, flags: { prompts?: number; worktree?: boolean }) =>
  onSession(id, async (client, { id: sessionId }) => {
    const { prompts, worktree = false } = flags
    const cut = prompts ? await lastPrompt(client, sessionId, prompts) : null
    const made = await client.fork({ sessionId, position: cut?.point.position, worktree })
    print(made.id)
    const files = worktree ? 'the files of that time' : 'the files as they are now'
    if (cut) remark('dim', `The fork ends just before ${cut.before}.`)
    remark('dim', `It works in ${made.folder}, with ${files}.`)
    remark('dim', `Go on with: ${reprise()} resume ${made.id} "<message>"`)
    return EXIT.completed
  })
