/** Whose drafts this store keeps: those of its own sessions, and of the sessions on its hosts. */

import { UserError } from '../../../../shared/errors.ts'
import type { HostedDrafts } from '../../../../shared/model/parcels.ts'
import { type Db, sql } from '../sql.ts'
import { readSession } from './sessions.ts'

/** Comes before a session's first draft is written. Refuses a session that is known nowhere. */
export function ensureOwner(db: Db, sessionId: string): void {
  if (sql(db, 'SELECT 1 FROM draft_owners WHERE id = ?').get(sessionId)) return
  readSession(db, sessionId)
  sql(db, 'INSERT INTO draft_owners (id, own_session) VALUES (?, ?)').run(sessionId, sessionId)
}

function keepDraftsFor(db: Db, sessionId: string, host: string, awaited: boolean): void {
  if (sql(db, 'SELECT 1 FROM sessions WHERE id = ?').get(sessionId)) {
    throw new UserError(`The session ${sessionId} is on this machine, not on ${host}.`)
  }
  sql(
    db,
    `INSERT INTO draft_owners (id, host, awaited) VALUES (?, ?, ?)
     ON CONFLICT DO UPDATE SET host = excluded.host WHERE host IS NOT excluded.host`,
  ).run(sessionId, host, Number(awaited))
}

/** False if its draft was not awaited, or no longer. */
export function endAwaiting(db: Db, sessionId: string): boolean {
  const end = sql(db, 'UPDATE draft_owners SET awaited = 0 WHERE id = ? AND awaited')
  return end.run(sessionId).changes > 0
}

/** A session of this store's own never is, even if a host's had the same id before it. */
export function isHosted(db: Db, sessionId: string): boolean {
  const hosted = sql(
    db,
    'SELECT 1 FROM draft_owners WHERE id = ? AND id NOT IN (SELECT id FROM sessions)',
  )
  return hosted.get(sessionId) !== undefined
}

function listHostedDrafts(db: Db): HostedDrafts[] {
  return sql<{ id: string; host: string; awaited: number }>(
    db,
    'SELECT id, host, awaited FROM draft_owners WHERE host IS NOT NULL',
  )
    .all()
    .map(({ id, host, awaited }) => ({ sessionId: id, host, awaited: awaited === 1 }))
}

export const reads = { isHosted, listHostedDrafts }
export const writes = { keepDraftsFor }
