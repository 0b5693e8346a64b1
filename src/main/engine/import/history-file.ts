/** Telling whose history a file is, and reading it. It is only ever opened for reading. */

import { stat } from 'node:fs/promises'
import { basename } from 'node:path'
import { UserError } from '../../../shared/errors.ts'
import type { Fields } from '../../../shared/json.ts'
import { textOf } from '../../../shared/model/blocks.ts'
import type { ImportSource, SkippedLines } from '../../../shared/model/imports.ts'
import { oneLine } from '../../../shared/text.ts'
import { TITLE_LENGTH } from '../policy/titles.ts'
import { claudeCode } from './claude-code.ts'
import { codex } from './codex.ts'
import { type About, type Content, type Format, type Piece, stringOf } from './format.ts'
import { lineageOf, readLineage, relativesOf } from './lineage.ts'
import { readRecords, unreadable } from './lines.ts'
import { pi } from './pi.ts'

export const FORMATS: readonly Format[] = [claudeCode, codex, pi]

/** How far into a file its format has to show, and how far a list looks for a first message. */
const OPENING_LINES = 500

const LOST_START =
  'This history goes on from another file of Codex, which was not found, so its start is missing.'

export type Placed<Item> = Item & { line: number; at: number }

export interface HistoryFile {
  source: Omit<ImportSource, 'finished'>
  about: About
  lostStart: boolean
  /** Whole once `pieces` has ended. */
  skipped: SkippedLines
  pieces(): AsyncGenerator<Placed<Piece>>
}

/** Makes the first pass. `onRead` is told the share of both passes that is done. */
export async function openHistory(
  path: string,
  env: NodeJS.ProcessEnv,
  onRead: (share: number) => void,
): Promise<HistoryFile> {
  const { file, format, modifiedAt } = await identify(path)
  const lineage = await lineageOf(file, () => relativesOf(path, env))
  const { header, parts, lostStart } = lineage
  const reader = format.createReader()
  const skipped = { unreadable: 0, unknown: 0, abandoned: 0, unsupported: 0 }
  const branchedAt = lostStart || parts.length > 1 ? timeOf(header) : 0
  let lines = 0
  // The second pass also stores, and so takes most of the time.
  for await (const record of readLineage(lineage, (share) => onRead(share * 0.1))) {
    if (record) reader.survey(record, lines++)
    else skipped.unreadable++
  }
  const about = reader.about()
  const abandoned = reader.abandoned()
  skipped.abandoned = abandoned.size

  async function* pieces(): AsyncGenerator<Placed<Piece>> {
    let [line, at] = [-1, modifiedAt]
    if (lostStart) yield { type: 'warning', message: LOST_START, line, at }
    for await (const record of readLineage(lineage, (share) => onRead(0.1 + share * 0.9))) {
      if (!record || abandoned.has(++line)) continue
      at = timeOf(record) || at
      const read = reader.read(record)
      if (!read) skipped.unknown++
      for (const piece of read ?? []) {
        if (piece.type === 'unsupported') skipped.unsupported++
        else yield { ...piece, line, at }
      }
    }
  }

  const id = idOf(about, path)
  const source = { agent: format.agent, id, file: path, lines, branchedAt, modifiedAt }
  return { source, about, lostStart, skipped, pieces }
}

const timeOf = (record: Fields | null) => Date.parse(stringOf(record?.timestamp)) || 0

/** What the start of a file says of it. Null if the person says nothing there. */
export async function previewHistory(path: string, others: string[]) {
  const { file, format, modifiedAt } = await identify(path)
  const reader = format.createReader()
  let line = 0
  for await (const record of readLineage(await lineageOf(file, async () => others))) {
    if (++line > OPENING_LINES) break
    if (!record) continue
    reader.survey(record, line)
    const prompt = reader.read(record)?.find((piece) => piece.type === 'prompt')
    if (!prompt) continue
    const about = reader.about()
    const title = titleOf(about, prompt.content)
    return { ...about, agent: format.agent, id: idOf(about, path), title, modifiedAt, ...file }
  }
  return null
}

export const titleOf = ({ title }: About, firstPrompt: Content): string =>
  oneLine(title || textOf(firstPrompt), TITLE_LENGTH) || 'Untitled'

/** Where the header is damaged, the file's name still ends in the id. */
const idOf = ({ id }: About, path: string) =>
  id || (/[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/.exec(basename(path))?.[0] ?? path)

async function identify(path: string) {
  const stats = await stat(path).catch((error: unknown) => {
    throw unreadable(path, error)
  })
  if (!stats.isFile()) {
    throw new UserError(`${path} is not a file: give one session's .jsonl file.`)
  }
  if (stats.size === 0) throw new UserError(`${path} is empty, so there is nothing to import.`)
  const file = { path, bytes: stats.size }
  let lines = 0
  for await (const record of readRecords(file)) {
    const format = record && FORMATS.find((each) => each.recognises(record))
    if (format) return { file, format, modifiedAt: Math.floor(stats.mtimeMs) }
    if (++lines > OPENING_LINES) break
  }
  throw new UserError(
    `${path} is not a history of Claude Code, Codex or pi: give one session's .jsonl file, as the agent wrote it.`,
  )
}
