import { randomUUID } from 'node:crypto'
import type { Entry, EntryBody, EntryPlace, NewEntry } from '../../../../shared/model/entries.ts'
import { matchesIn, MAX_MATCHES, patternOf, type Place } from '../../../../shared/model/find.ts'
import {
  activeCompaction,
  isRewound,
  RECENT_COMPACTIONS,
  rewoundSpans,
  withoutRewound,
} from '../../../../shared/model/history.ts'
import type { Session } from '../../../../shared/model/session.ts'
import { type Db, fromJson, sql } from '../sql.ts'
import { readSession } from './sessions.ts'

type Row = EntryPlace & { seq: number; body: string }

const SELECT = 'SELECT id, position, at, seq, body FROM entries'

const toEntry = ({ id, position, at, body }: Row): Entry => ({
  ...fromJson<EntryBody>(body),
  id,
  position,
  at,
})

/** Without the `+`, SQLite compiles it anew for each id, in case a partial index would serve. */
export function lastPosition(db: Db, sessionId: string): number {
  const last = sql<{ position: number | null }>(
    db,
    'SELECT max(position) AS position FROM entries WHERE session_id = +?',
  ).get(sessionId)
  return last?.position ?? 0
}

export function appendEntry(db: Db, sessionId: string, seq: number, draft: NewEntry): Entry {
  const { id = randomUUID(), at = Date.now(), ...body } = draft
  const place = { id, position: lastPosition(db, sessionId) + 1, at }
  sql(
    db,
    'INSERT INTO entries (session_id, position, seq, id, kind, at, body) VALUES (?, ?, ?, ?, ?, ?, ?)',
  ).run(sessionId, place.position, seq, id, body.kind, place.at, JSON.stringify(body))
  return { ...body, ...place }
}

/** Up to `limit` entries that end just before `position`, oldest first. */
export function entriesBefore(db: Db, sessionId: string, position: number, limit: number): Entry[] {
  return sql<Row>(
    db,
    `${SELECT} WHERE session_id = ? AND position < ? ORDER BY position DESC LIMIT ?`,
  )
    .all(sessionId, position, limit)
    .map(toEntry)
    .reverse()
}

export function entriesFrom(db: Db, sessionId: string, position: number): Entry[] {
  return sql<Row>(db, `${SELECT} WHERE session_id = ? AND position >= ? ORDER BY position`)
    .all(sessionId, position)
    .map(toEntry)
}

/** What was said and spent since the current prompt began, without its bulky tool results. */
function promptEntries(db: Db, { id, tally }: Session): readonly Entry[] {
  const rows = sql<Row>(
    db,
    `${SELECT} WHERE session_id = ? AND position >= ?
     AND +kind IN ('user', 'assistant', 'side_request', 'rewind') ORDER BY position`,
  ).all(id, tally.promptAt)
  return withoutRewound(rows.map(toEntry))
}

export function entriesSince(db: Db, sessionId: string, after: number) {
  const newestFirst = sql<Row>(db, `${SELECT} WHERE session_id = ? ORDER BY position DESC`)
  const found: { seq: number; entry: Entry }[] = []
  for (const row of newestFirst.iterate(sessionId)) {
    if (row.seq <= after) break
    found.push({ seq: row.seq, entry: toEntry(row) })
  }
  return found.reverse()
}

/** The few entries whose effect reaches across the whole history. */
export function landmarks(db: Db, sessionId: string): Entry[] {
  return sql<Row>(
    db,
    `${SELECT} INDEXED BY entries_landmarks
     WHERE session_id = ? AND kind IN ('setup', 'boundary', 'rewind') ORDER BY position`,
  )
    .all(sessionId)
    .map(toEntry)
}

/**
 * What a run needs, without rewound entries: every landmark, the current prompt, and all that no
 * compaction has replaced. So a long session costs no more to continue than a few windows hold.
 */
function loadHistory(db: Db, sessionId: string): readonly Entry[] {
  const marks = landmarks(db, sessionId)
  const standing = withoutRewound(marks)
  const compactions = standing.filter(
    (mark) => mark.kind === 'boundary' && mark.change.type === 'compaction',
  )
  // No attempt of ours lies before an import, which may be far longer than any window.
  const imported = compactions.findLast((mark) => 'change' in mark && 'imported' in mark.change)
  const from = Math.min(
    activeCompaction(standing)?.keepFrom ?? 0,
    Math.max(compactions.at(-RECENT_COMPACTIONS)?.position ?? 0, imported?.position ?? 0),
    readSession(db, sessionId).session.tally.promptAt,
  )
  const earlier = marks.filter((mark) => mark.position < from)
  return withoutRewound([...earlier, ...entriesFrom(db, sessionId, from)])
}

/**
 * All that pins at these positions stand for, oldest first and without what was rewound. A reply is
 * pinned with the halves that interruptions made of it, and with the results of its calls.
 */
function pinnedEntries(db: Db, sessionId: string, positions: readonly number[]): Entry[] {
  if (positions.length === 0) return []
  const spans = rewoundSpans(landmarks(db, sessionId).filter((mark) => mark.kind === 'rewind'))

  function* spoken(range: string, position: number): Generator<Entry> {
    const query = `${SELECT} WHERE session_id = ? AND +kind IN ('user', 'assistant', 'tool_result') AND ${range}`
    for (const row of sql<Row>(db, query).iterate(sessionId, position)) {
      const entry = toEntry(row)
      const isContext = entry.kind === 'user' && entry.origin === 'context'
      if (!isContext && !isRewound(entry.position, spans)) yield entry
    }
  }

  const isCutShort = (entry: Entry) => entry.kind === 'assistant' && entry.partial
  const found = new Map<number, Entry>()
  for (const position of positions) {
    let [last] = spoken('position = ?', position)
    if (!last) continue
    found.set(position, last)
    if (last.kind !== 'assistant') continue
    for (const entry of spoken('position < ? ORDER BY position DESC', position)) {
      if (!isCutShort(entry)) break
      found.set(entry.position, entry)
    }
    for (const entry of spoken('position > ? ORDER BY position', position)) {
      if (entry.kind === 'user' || (entry.kind === 'assistant' && !isCutShort(last))) break
      found.set(entry.position, (last = entry))
    }
  }
  return [...found.values()].sort((a, b) => a.position - b.position)
}

function wasSent(db: Db, sessionId: string, messageId: string): boolean {
  const sent = sql(db, "SELECT 1 FROM entries WHERE session_id = ? AND id = ? AND kind = 'user'")
  return sent.get(sessionId, messageId) !== undefined
}

function hasEntry(db: Db, sessionId: string, position: number, id: string): boolean {
  const found = sql(db, 'SELECT 1 FROM entries WHERE session_id = ? AND position = ? AND id = ?')
  return found.get(sessionId, position, id) !== undefined
}

/** Every entry without its body, oldest first. */
function entryIds(db: Db, sessionId: string) {
  const spans = rewoundSpans(landmarks(db, sessionId).filter((mark) => mark.kind === 'rewind'))
  return sql<Pick<Entry, 'id' | 'kind' | 'position'>>(
    db,
    'SELECT id, kind, position FROM entries WHERE session_id = ? ORDER BY position',
  )
    .all(sessionId)
    .map((row) => ({ ...row, rewound: isRewound(row.position, spans) }))
}

/** The newest occurrences of `query` in the entries before `position`, oldest first. */
function findInSession(db: Db, sessionId: string, query: string, position: number): Place[] {
  if (query === '') return []
  const pattern = patternOf(query)
  const newestFirst = sql<Row>(
    db,
    `${SELECT} WHERE session_id = ? AND position < ? ORDER BY position DESC`,
  )
  const found: Place[] = []
  for (const row of newestFirst.iterate(sessionId, position)) {
    if (found.push(...matchesIn(toEntry(row), pattern).reverse()) >= MAX_MATCHES) break
  }
  return found.reverse()
}

export const reads = { promptEntries, entriesBefore, pinnedEntries, loadHistory, hasEntry, wasSent }
export const scans = { entryIds, findInSession }
