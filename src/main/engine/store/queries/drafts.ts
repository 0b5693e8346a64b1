/** A session's unsent text and its buffer mode, and the reading of its whole draft. */

import type { Clip, Draft, DraftPart } from '../../../../shared/model/drafts.ts'
import { type Db, fromJson, sql } from '../sql.ts'
import { ensureOwner } from './draft-owners.ts'
import { touch } from './topics.ts'

/** `knownRevision` is that of the contents which the reader has, and need not be sent again. */
export function getDraft(db: Db, sessionId: string, knownRevision: number | null): Draft {
  const { revision, buffering, text } = sql<{ revision: number; buffering: number; text: string }>(
    db,
    'SELECT revision, buffering, text FROM drafts WHERE session_id = ?',
  ).get(sessionId) ?? { revision: 0, buffering: 0, text: '""' }
  const contents =
    revision === knownRevision
      ? null
      : { revision, parts: listDraftParts(db, sessionId), clips: listClips(db, sessionId) }
  return { buffering: buffering === 1, text: fromJson(text), contents }
}

export function listDraftParts(db: Db, sessionId: string): DraftPart[] {
  return sql<{ body: string; buffered: number; ticked: number }>(
    db,
    `SELECT body, buffered, ticked FROM draft_parts
     WHERE session_id = ? AND removed_at IS NULL ORDER BY rank`,
  )
    .all(sessionId)
    .map(({ body, buffered, ticked }) => ({
      part: fromJson(body),
      buffered: buffered === 1,
      ticked: ticked === 1,
    }))
}

function listClips(db: Db, sessionId: string): Clip[] {
  return sql<{ body: string }>(db, 'SELECT body FROM clips WHERE session_id = ? ORDER BY rowid')
    .all(sessionId)
    .map((row) => fromJson(row.body))
}

/** A session gets its row at the first write. */
function updateDraft(db: Db, sessionId: string, assignment: string, ...values: unknown[]): void {
  touch(db, 'drafts', sessionId)
  const update = sql(db, `UPDATE drafts SET ${assignment} WHERE session_id = ?`)
  if (update.run(...values, sessionId).changes > 0) return
  ensureOwner(db, sessionId)
  sql(db, 'INSERT INTO drafts (session_id) VALUES (?)').run(sessionId)
  update.run(...values, sessionId)
}

/** Every write to a session's parts or clips calls this. */
export function reviseContents(db: Db, sessionId: string): void {
  updateDraft(db, sessionId, 'revision = revision + 1')
}

export function setDraftText(db: Db, sessionId: string, text: string): void {
  updateDraft(db, sessionId, 'text = ?', JSON.stringify(text))
}

export function isBuffering(db: Db, sessionId: string): boolean {
  const on = sql(db, 'SELECT 1 FROM drafts WHERE session_id = ? AND buffering')
  return on.get(sessionId) !== undefined
}

/** Turning the mode on takes the attachments into the buffer. Turning it off moves nothing. */
export function setBuffering(db: Db, sessionId: string, on: boolean): void {
  updateDraft(db, sessionId, 'buffering = ?, revision = revision + 1', Number(on))
  if (on) sql(db, 'UPDATE draft_parts SET buffered = 1 WHERE session_id = ?').run(sessionId)
}

export const reads = { getDraft }
export const writes = { setDraftText, setBuffering }
