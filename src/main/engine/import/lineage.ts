/**
 * A history that is spread over files. Where Codex forks a session or goes back in one, it starts a
 * file that holds only what follows, and names the point in another file at which it takes over.
 */

import { stat } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { type Fields, recordOf } from '../../../shared/json.ts'
import { codex } from './codex.ts'
import { historiesIn, historiesOf } from './folders.ts'
import { countOf, stringOf } from './format.ts'
import { readRecords, type SourceFile } from './lines.ts'

interface Part extends SourceFile {
  /** The ordinal of the first line that is no longer this history's. */
  end: number
}

export interface Lineage {
  header: Fields | null
  /** The oldest first. */
  parts: Part[]
  lostStart: boolean
}

/** `candidates` are the files that it may go on from. They are asked for only if it does. */
export async function lineageOf(
  file: SourceFile,
  candidates: () => Promise<string[]>,
): Promise<Lineage> {
  const header = await headerOf(file)
  const parts = [{ ...file, end: Infinity }]
  let others: string[] | undefined
  for (let base = baseIn(header); base;) {
    others ??= await candidates()
    const { id, end } = base
    // No file is taken twice, so none can lead in a circle.
    const path = others
      .filter((it) => it.replace(/\.zst$/, '').endsWith(`${id}.jsonl`))
      .find((it) => !parts.some((part) => part.path === it))
    const stats = path && (await stat(path).catch(() => null))
    if (!stats) return { header, parts, lostStart: true }
    const part = { path, bytes: stats.size, end }
    parts.unshift(part)
    base = baseIn(await headerOf(part))
  }
  return { header, parts, lostStart: false }
}

/** The files beside this one, in the tree that it was copied with, and in Codex's own folders. */
export async function relativesOf(path: string, env: NodeJS.ProcessEnv): Promise<string[]> {
  const [, tree] = /^(.*)[/\\]\d{4}[/\\]\d\d[/\\]\d\d$/.exec(dirname(path)) ?? []
  const root = tree ?? dirname(path)
  const copied = { ...env, CODEX_HOME: join(root, '..') }
  const found = await Promise.all([
    historiesIn(root, tree ? codex.depth : 0),
    historiesOf(codex, copied),
    historiesOf(codex, env),
  ])
  return found.flat()
}

/** The lines of all parts. The last part's header comes first, since it says whose history it is. */
export async function* readLineage({ header, parts }: Lineage, onRead?: (share: number) => void) {
  const total = parts.reduce((sum, { bytes }) => sum + bytes, 0)
  let done = 0
  if (parts.length > 1) yield header
  for (const part of parts) {
    const onPart = (share: number) => onRead?.((done + share * part.bytes) / total)
    for await (const record of readRecords(part, onPart)) {
      if (countOf(record?.ordinal) >= part.end) break
      yield record
    }
    done += part.bytes
  }
}

async function headerOf(file: SourceFile): Promise<Fields | null> {
  for await (const record of readRecords(file)) return record
  return null
}

function baseIn(header: Fields | null) {
  const base = recordOf(recordOf(header?.payload).history_base)
  const id = stringOf(base.thread_id)
  return id ? { id, end: countOf(base.end_ordinal_exclusive) } : undefined
}
