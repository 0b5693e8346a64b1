/** The parts of a session's draft: its buffer, and the attachments of its next message. */

import { UserError } from '../../../../shared/errors.ts'
import { INPUT_LIMITS } from '../../../../shared/input-limits.ts'
import { withWords } from '../../../../shared/model/drafts.ts'
import type { Receipt } from '../../../../shared/model/parcels.ts'
import type { Part } from '../../../../shared/model/parts.ts'
import { plural } from '../../../../shared/text.ts'
import { type Db, fromJson, sql } from '../sql.ts'
import { isBuffering, reviseContents, setBuffering, setDraftText } from './drafts.ts'
import { addReceipt } from './receipts.ts'

/** What one message takes out of a draft, in the transaction that stores it. */
export interface SentDrafts {
  parts: Part[]
  clearsText: boolean
  endsBuffering: boolean
  /** For a draft on another machine, which lets go of the message when it is shown the receipt. */
  parcel?: { id: string; receipt: Receipt }
}

const LISTED = 'session_id = ? AND id IN (SELECT value FROM json_each(?))'

/** Adds to the buffer while the mode is on, and otherwise to the next message. */
export function addDraftParts(db: Db, sessionId: string, parts: readonly Part[]): void {
  reviseContents(db, sessionId)
  const insert = sql(
    db,
    `INSERT OR IGNORE INTO draft_parts (session_id, id, buffered, body, rank)
     SELECT @sessionId, @id, @buffered, @body, coalesce(max(rank), 0) + 1
     FROM draft_parts WHERE session_id = @sessionId`,
  )
  const buffered = Number(isBuffering(db, sessionId))
  for (const part of parts) {
    insert.run({ sessionId, id: part.id, buffered, body: JSON.stringify(part) })
  }
  checkCount(db, sessionId)
}

/** Adds to the buffer, and turns its mode on so that they are in view. */
export function bufferParts(db: Db, sessionId: string, parts: readonly Part[]): void {
  if (!isBuffering(db, sessionId)) setBuffering(db, sessionId, true)
  addDraftParts(db, sessionId, parts)
}

/** Makes a part of the text in the box. */
function bufferText(db: Db, sessionId: string, part: Part): void {
  bufferParts(db, sessionId, [part])
  setDraftText(db, sessionId, '')
}

function checkCount(db: Db, sessionId: string): void {
  const beyond = sql(
    db,
    'SELECT 1 FROM draft_parts WHERE session_id = ? AND removed_at IS NULL LIMIT 1 OFFSET ?',
  ).get(sessionId, INPUT_LIMITS.draftParts)
  if (!beyond) return
  throw new UserError(
    `A draft holds ${plural(INPUT_LIMITS.draftParts, 'part')} at most; send or remove some first.`,
  )
}

function readPart(db: Db, sessionId: string, id: string): { body: string; rank: number } {
  const row = sql<{ body: string; rank: number }>(
    db,
    'SELECT body, rank FROM draft_parts WHERE session_id = ? AND id = ?',
  ).get(sessionId, id)
  if (!row) throw new UserError('That part has been sent already, perhaps from another window.')
  return row
}

/** `words` is an image's caption, and the text of any other part. */
function editDraftPart(db: Db, sessionId: string, id: string, words: string): void {
  const part = fromJson<Part>(readPart(db, sessionId, id).body)
  sql(db, 'UPDATE draft_parts SET body = ? WHERE session_id = ? AND id = ?').run(
    JSON.stringify(withWords(part, words)),
    sessionId,
    id,
  )
  reviseContents(db, sessionId)
}

/** Gives a part the place of another. Those in between move along by one. */
function moveDraftPart(db: Db, sessionId: string, id: string, placeOf: string): void {
  const from = readPart(db, sessionId, id).rank
  const to = readPart(db, sessionId, placeOf).rank
  sql(
    db,
    `UPDATE draft_parts SET rank = iif(id = @id, @to, rank + sign(@from - @to))
     WHERE session_id = @sessionId AND rank BETWEEN min(@from, @to) AND max(@from, @to)`,
  ).run({ sessionId, id, from, to })
  reviseContents(db, sessionId)
}

function assign(db: Db, sessionId: string, ids: string[], column: string, value: number | null) {
  sql(db, `UPDATE draft_parts SET ${column} = ? WHERE ${LISTED}`).run(
    value,
    sessionId,
    JSON.stringify(ids),
  )
  reviseContents(db, sessionId)
}

function tickDraftParts(db: Db, sessionId: string, ids: string[], ticked: boolean): void {
  assign(db, sessionId, ids, 'ticked', Number(ticked))
}

/** The rows stay until they are purged, which keeps their places and their files for an undo. */
function removeDraftParts(db: Db, sessionId: string, ids: string[]): void {
  assign(db, sessionId, ids, 'removed_at', Date.now())
}

function restoreDraftParts(db: Db, sessionId: string, ids: string[]): void {
  assign(db, sessionId, ids, 'removed_at', null)
}

function purgeRemovedParts(db: Db, before: number): void {
  sql(db, 'DELETE FROM draft_parts WHERE removed_at < ?').run(before)
}

/** Fails the whole send unless each part is still exactly what the message was made from. */
export function takeSentDrafts(db: Db, sessionId: string, sent: SentDrafts): void {
  if (sent.parcel) return addReceipt(db, sessionId, sent.parcel.id, sent.parcel.receipt)
  const take = sql(
    db,
    'DELETE FROM draft_parts WHERE session_id = ? AND id = ? AND body = ? AND removed_at IS NULL',
  )
  for (const part of sent.parts) {
    if (take.run(sessionId, part.id, JSON.stringify(part)).changes > 0) continue
    throw new UserError(
      'The draft changed in another window just now; look it over and send again.',
    )
  }
  if (sent.clearsText) setDraftText(db, sessionId, '')
  if (sent.endsBuffering) setBuffering(db, sessionId, false)
  reviseContents(db, sessionId)
}

export const writes = {
  addDraftParts,
  bufferParts,
  bufferText,
  editDraftPart,
  moveDraftPart,
  tickDraftParts,
  removeDraftParts,
  restoreDraftParts,
  purgeRemovedParts,
}
