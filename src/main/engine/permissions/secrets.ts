/** Keeping secrets out of what is stored and sent, and the marker for one out of files. */

import { UserError } from '../../../shared/errors.ts'
import { isText, textBlock, textOf, type UserBlock } from '../../../shared/model/blocks.ts'
import type { NewEntry } from '../../../shared/model/entries.ts'
import type { History } from '../../../shared/model/history.ts'
import type { Settings } from '../../../shared/model/settings.ts'
import type { ProviderServices } from '../providers/access.ts'
import type { Runtime } from '../runtime/runtime.ts'
import { createRedactor, MARKER, type Redactor, secretsOf } from '../system/secrets.ts'
import { followSignInSecrets } from '../system/sign-ins.ts'

const MAX_NAMED_FILES = 200
const MAX_SEARCHED_BYTES = 1024 * 1024

export function redactorFor(
  { home, env, keys }: Pick<ProviderServices, 'home' | 'env' | 'keys'>,
  settings: Settings,
) {
  const entered = [null, ...Object.keys(settings.providers)].map((name) => keys.get(name))
  const secrets = secretsOf(env, settings, [...entered, ...keys.concealed()])
  return createRedactor(secrets, followSignInSecrets(home))
}

export const redactBlocks = (content: UserBlock[], redact: Redactor): UserBlock[] =>
  content.map((block) => (isText(block) ? textBlock(redact(block.text)) : block))

/** For what a run takes from files, editors and servers. What the person said stays as they said it. */
export function redactEntry(entry: NewEntry, redact: Redactor): NewEntry {
  if (entry.kind === 'user' && entry.origin === 'context') {
    return { ...entry, content: redactBlocks(entry.content, redact) }
  }
  if (entry.kind !== 'notice' || !('message' in entry.notice) || !entry.notice.message) return entry
  return { ...entry, notice: { ...entry.notice, message: redact(entry.notice.message) } }
}

const LINE = /[^\r\n]+/g

const markedLines = (text: string) =>
  text.includes(MARKER) ? (text.match(LINE) ?? []).filter((line) => line.includes(MARKER)) : []

/**
 * Gives back their secrets to the lines of `text` that repeat a line of `file` as it was shown. A
 * line that could stand for several is left alone, and so is any other place: a secret never moves.
 */
export function restoreSecrets(text: string, file: string, redact: Redactor): string {
  if (!text.includes(MARKER)) return text
  const byShown = Map.groupBy(new Set(file.match(LINE)), (line) => redact(line))
  return text.replace(LINE, (line) => {
    const [only, another] = byShown.get(line) ?? []
    return another === undefined ? (only ?? line) : line
  })
}

export interface Shown {
  redact: Redactor
  /** Whether the agent was shown this line with a secret taken out. */
  wasRedacted(line: string): boolean
}

export const wasRedactedIn = (history: History, line: string): boolean =>
  history.some(
    (entry) =>
      entry.kind === 'tool_result' &&
      entry.details?.redacted &&
      textOf(entry.content).includes(line),
  )

const standsForSecret = (line: string, shown: Shown) =>
  line.trim() !== MARKER && shown.wasRedacted(line.trim())

const markerRefusal = (outcome: string) =>
  new UserError(
    `${outcome}: ${MARKER} stands for a secret that you were not shown, and writing it would lose the real value. Change only the other lines, with edit_file; copy or move such a file with cp or mv; for an example, use another placeholder.`,
  )

/** Refuses a write that adds the marker to a file with a secret, or copies it from one. */
export function requireSecretsKept(
  name: string,
  before: string,
  after: string,
  shown: Shown,
): void {
  const unmatched = markedLines(before)
  const added = markedLines(after).filter((line) => {
    const at = unmatched.indexOf(line)
    return at < 0 || unmatched.splice(at, 1).length === 0
  })
  if (added.length === 0) return
  if (shown.redact(before) !== before || added.some((line) => standsForSecret(line, shown))) {
    throw markerRefusal(`${name} was left as it is`)
  }
}

/**
 * The same for a command or an MCP tool, whose writes cannot be foreseen: its input may not hold
 * the marker together with the name of a file that has a secret, or in a line that was shown so.
 */
export async function requireNoMarker(input: unknown, runtime: Runtime, shown: Shown) {
  const text = textsIn(input).join('\n')
  const marked = markedLines(text)
  if (marked.length === 0) return
  const pieces = marked.flatMap((line) => [
    line,
    ...line.split(/['"]|\\n/).filter((piece) => piece.includes(MARKER)),
  ])
  if (pieces.some((piece) => standsForSecret(piece, shown))) throw markerRefusal('Not run')

  const words = [/[^\s'"<>|;&(),=]+/g, /(?<=')[^'\n]+(?=')|(?<=")[^"\n]+(?=")|^.+$/gm].flatMap(
    (word) => text.match(word) ?? [],
  )
  for (const word of [...new Set(words)].slice(0, MAX_NAMED_FILES)) {
    const content = await startOf(word, runtime).catch(() => '')
    if (shown.redact(content) !== content) throw markerRefusal('Not run')
  }
}

async function startOf(path: string, runtime: Runtime): Promise<string> {
  const real = await runtime.realPath(path)
  const info = await runtime.stat(real)
  if (info?.kind !== 'file') return ''
  return String(await runtime.read(real, 0, Math.min(info.size, MAX_SEARCHED_BYTES)))
}

function textsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value]
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(textsIn) : []
}
