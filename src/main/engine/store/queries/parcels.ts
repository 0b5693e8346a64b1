/** Messages that wait for a host's receipt, and what is left when a host's session is gone. */

import { randomUUID } from 'node:crypto'
import { UserError } from '../../../../shared/errors.ts'
import { isProse } from '../../../../shared/model/drafts.ts'
import {
  type Parcel,
  type ParcelState,
  partsOfParcel,
  type StoredParcel,
} from '../../../../shared/model/parcels.ts'
import type { Part } from '../../../../shared/model/parts.ts'
import { type Db, fromJson, sql } from '../sql.ts'
import { endAwaiting, isHosted } from './draft-owners.ts'
import { addDraftParts, bufferParts, type SentDrafts, takeSentDrafts } from './draft-parts.ts'
import { getDraft, setDraftText } from './drafts.ts'
import { addTemplate } from './templates.ts'
import { touch } from './topics.ts'
import { listTypedWords } from './typed-words.ts'

/** Those of one session, or else all, in the order of their sending. */
function listParcels(db: Db, sessionId: string | null): StoredParcel[] {
  return sql<{ body: string }>(
    db,
    'SELECT body FROM parcels WHERE @sessionId IS NULL OR session_id = @sessionId ORDER BY rank',
  )
    .all({ sessionId })
    .map(({ body }) => fromJson(body))
}

function readParcel(db: Db, id: string): StoredParcel {
  const row = sql<{ body: string }>(db, 'SELECT body FROM parcels WHERE id = ?').get(id)
  if (!row) throw new UserError('That message is no longer waiting.', { code: 'not_found' })
  return fromJson(row.body)
}

/** The words leave the draft as they enter the parcel. */
function packParcel(db: Db, sessionId: string, parcel: Parcel, taken: SentDrafts): void {
  if (sql(db, 'SELECT 1 FROM parcels WHERE id = ?').get(parcel.id)) return
  takeSentDrafts(db, sessionId, taken)
  const state = { status: 'waiting' } as const
  const stored: StoredParcel = { parcel, sessionId, state, packedAt: Date.now() }
  sql(db, 'INSERT INTO parcels (id, session_id, body) VALUES (?, ?, ?)').run(
    parcel.id,
    sessionId,
    JSON.stringify(stored),
  )
  touch(db, 'parcels', sessionId)
}

function markParcel(db: Db, id: string, state: ParcelState | { status: 'sent' }): void {
  const stored = readParcel(db, id)
  const { parcel, sessionId } = stored
  if (state.status === 'sent') {
    const keep = sql(db, 'INSERT OR IGNORE INTO sent_recordings VALUES (?, ?)')
    for (const part of parcel.parts) if (part.type === 'voice') keep.run(sessionId, part.file)
    sql(db, 'DELETE FROM parcels WHERE id = ?').run(id)
  } else {
    const body = JSON.stringify({ ...stored, state })
    sql(db, 'UPDATE parcels SET body = ? WHERE id = ?').run(body, id)
  }
  touch(db, 'parcels', sessionId)
}

/** Its text goes before whatever is in the box. Gives that text. */
function unpackParcel(db: Db, id: string): string {
  const { parcel, sessionId, state } = readParcel(db, id)
  if (state.status === 'underway') {
    throw new UserError('That message may have arrived already, so it cannot be taken back.')
  }
  const add = parcel.buffered ? bufferParts : addDraftParts
  add(db, sessionId, parcel.parts)
  putBefore(db, sessionId, parcel.text)
  sql(db, 'DELETE FROM parcels WHERE id = ?').run(id)
  touch(db, 'parcels', sessionId)
  return parcel.text
}

function putBefore(db: Db, sessionId: string, words: string): void {
  const { text } = getDraft(db, sessionId, null)
  setDraftText(db, sessionId, [words, text].filter(Boolean).join('\n\n'))
}

function takeOverDraft(db: Db, sessionId: string, text: string, parts: readonly Part[]): void {
  if (!endAwaiting(db, sessionId)) return
  addDraftParts(db, sessionId, parts)
  putBefore(db, sessionId, text)
}

/** With `keepAs`, what was never sent becomes a template. Gives its name, if there was anything. */
function dropHostedDrafts(db: Db, sessionId: string, keepAs: string | null): string | null {
  if (!isHosted(db, sessionId)) return null
  const unsent = unsentParts(db, sessionId)
  sql(db, 'DELETE FROM draft_owners WHERE id = ?').run(sessionId)
  for (const topic of ['drafts', 'typed', 'parcels'] as const) touch(db, topic, sessionId)
  return keepAs !== null && unsent.length > 0 ? addTemplate(db, keepAs, unsent) : null
}

function unsentParts(db: Db, sessionId: string): Part[] {
  const partOf = (text: string): Part[] =>
    text.trim() ? [{ id: randomUUID(), type: 'text', text }] : []
  const { text, contents } = getDraft(db, sessionId, null)
  return [
    ...listParcels(db, sessionId).flatMap(({ parcel }) => partsOfParcel(parcel)),
    ...(contents?.parts ?? []).map(({ part }) => part),
    ...(contents?.clips ?? []).flatMap(({ id, file, durationMs, text: said }): Part[] =>
      file ? [{ id, type: 'voice', file, durationMs, text: said ?? '' }] : [],
    ),
    ...partOf(text),
    ...listTypedWords(db, sessionId).flatMap(({ field, words }) =>
      isProse(field) ? partOf(words) : [],
    ),
  ]
}

export const reads = { listParcels }
export const writes = { packParcel, markParcel, unpackParcel, takeOverDraft, dropHostedDrafts }
