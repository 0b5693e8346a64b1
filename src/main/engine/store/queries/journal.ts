import { endedIdOf } from '../../../../shared/model/check-history.ts'
import { applyDelta, type Delta, type Live, NOTHING_LIVE } from '../../../../shared/model/deltas.ts'
import type { Entry, NewEntry } from '../../../../shared/model/entries.ts'
import { type Db, fromJson, sql } from '../sql.ts'

export interface JournalBatch {
  /** The id of the reply or the tool call that the deltas belong to. */
  owner: string
  deltas: Delta[]
}

/** The owner of the rows that an entry takes the place of. */
const ownerSettledBy = (entry: NewEntry) =>
  entry.kind === 'assistant' ? entry.id : endedIdOf(entry)

/** Writes nothing that one of `entries`, which are stored with it, would delete again. */
export function appendJournal(
  db: Db,
  sessionId: string,
  seq: number,
  batch: JournalBatch,
  entries: readonly NewEntry[] = [],
): void {
  if (entries.some((entry) => ownerSettledBy(entry) === batch.owner)) return
  sql(db, 'INSERT INTO journal (session_id, seq, owner, deltas) VALUES (?, ?, ?, ?)').run(
    sessionId,
    seq,
    batch.owner,
    JSON.stringify(batch.deltas),
  )
}

export function settleJournal(db: Db, sessionId: string, entry: Entry): void {
  const owner = ownerSettledBy(entry)
  if (owner === undefined) return
  sql(db, 'DELETE FROM journal WHERE session_id = ? AND owner = ?').run(sessionId, owner)
}

export function journalSince(db: Db, sessionId: string, after: number) {
  return sql<{ seq: number; deltas: string }>(
    db,
    'SELECT seq, deltas FROM journal WHERE session_id = ? AND seq > ? ORDER BY seq',
  )
    .all(sessionId, after)
    .map(({ seq, deltas }) => ({ seq, deltas: fromJson<Delta[]>(deltas) }))
}

export function foldJournal(db: Db, sessionId: string): Live {
  return journalSince(db, sessionId, 0)
    .flatMap((row) => row.deltas)
    .reduce(applyDelta, NOTHING_LIVE)
}
