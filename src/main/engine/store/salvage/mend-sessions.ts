/** Makes salvaged rows agree with each other, so that every session can go on and repeats nothing. */

import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { textBlock, textOf } from '../../../../shared/model/blocks.ts'
import { type Entry, isFromPerson, type NewEntry } from '../../../../shared/model/entries.ts'
import { withoutRewound } from '../../../../shared/model/history.ts'
import { openCalls, outcomeUnknown } from '../../../../shared/model/open-calls.ts'
import { interruption } from '../../../../shared/model/session-state.ts'
import type { Session } from '../../../../shared/model/session.ts'
import { countEntry, EMPTY_TALLY } from '../../../../shared/model/tally.ts'
import { oneLine } from '../../../../shared/text.ts'
import { newSession } from '../new-session.ts'
import { appendEntry, entriesFrom } from '../queries/entries.ts'
import { cancelWakes } from '../queries/jobs.ts'
import { insertSession, readSession, saveSeq, saveSession } from '../queries/sessions.ts'
import type { Db } from '../sql.ts'
import { mendFamilies } from './mend-families.ts'

export interface Mended {
  sessions: number
  messages: number
  /** Sessions that are known to have lost entries. */
  incomplete: number
}

const LOSS = {
  kind: 'user',
  origin: 'context',
  source: { name: 'salvage', label: 'Messages here were lost when the database was damaged' },
  content: [
    textBlock(
      'A part of this conversation was lost here to a storage fault. Steps that you cannot see may have been carried out: check the current state before you repeat any.',
    ),
  ],
} satisfies NewEntry

const UNSIGNED = {
  kind: 'boundary',
  change: { type: 'drop_thinking' },
  message: 'Earlier thinking is left out, since messages that it was signed for are lost.',
} satisfies NewEntry

const column = (db: Db, query: string) => db.prepare<[], string>(query).pluck().all()

/** `unread` names the tables that the damaged file did not give up whole. */
export function mendSessions(db: Db, unread: ReadonlySet<string>, home: string): Mended {
  const orphaned = column(db, 'SELECT session_id FROM entries EXCEPT SELECT id FROM sessions')
  // Where the list of sessions is whole, these came from a backup and have been deleted since.
  if (unread.has('sessions')) for (const id of orphaned) adopt(db, id, join(home, 'recovered'))
  db.exec(`
    INSERT OR IGNORE INTO workspaces (path, name) SELECT workspace, workspace FROM sessions;
    DELETE FROM journal WHERE session_id NOT IN
      (SELECT id FROM sessions WHERE status IN ('running', 'stopping'));
    UPDATE sessions SET seq = max(seq,
      (SELECT coalesce(max(seq), 0) FROM entries WHERE session_id = sessions.id),
      (SELECT coalesce(max(seq), 0) FROM journal WHERE session_id = sessions.id))`)
  if (unread.has('draft_owners')) restoreDraftOwners(db)
  removeOrphans(db)

  const ids = column(db, 'SELECT id FROM sessions')
  // An old copy of a job may ask for a waking that has happened since.
  if (unread.has('jobs')) for (const id of ids) cancelWakes(db, id)
  mendFamilies(db, ids)
  const atRisk = unread.has('sessions') || unread.has('entries') ? ids : []
  const incomplete = atRisk.filter((id) => markLosses(db, id, !unread.has('sessions'))).length
  const [messages] = column(
    db,
    "SELECT count(*) FROM entries WHERE kind = 'assistant' OR (kind = 'user' AND body ->> 'origin' = 'person')",
  )
  return { sessions: ids.length, messages: Number(messages), incomplete }
}

/** The session's folder was lost with its row. A guess would set the agent to work in the wrong one. */
function adopt(db: Db, id: string, folder: string): void {
  mkdirSync(folder, { recursive: true })
  db.prepare('INSERT OR IGNORE INTO workspaces (path, name) VALUES (?, ?)').run(folder, 'Recovered')
  const entries = entriesFrom(db, id, 0)
  const model = entries.findLast((entry) => entry.kind === 'assistant')?.model
  insertSession(db, {
    ...newSession(id, folder, model ? { model } : {}),
    title: oneLine(textOf(entries.find(isFromPerson)?.content ?? []), 60) || 'Recovered',
    tally: entries.reduce(countEntry, EMPTY_TALLY),
  })
}

/** Words whose session is unknown here are kept for a host's, which goes on with them. */
function restoreDraftOwners(db: Db): void {
  db.exec('INSERT OR IGNORE INTO draft_owners (id, own_session) SELECT id, id FROM sessions')
  for (const table of ['drafts', 'draft_parts', 'clips', 'typed_words', 'parcels']) {
    db.exec(`INSERT OR IGNORE INTO draft_owners (id)
      SELECT session_id FROM ${table} WHERE session_id IS NOT NULL`)
  }
}

/** Removing one row can orphan another. */
function removeOrphans(db: Db): void {
  const orphans = db.prepare<[], { table: string; rowid: number }>(
    'SELECT "table", rowid FROM pragma_foreign_key_check WHERE rowid IS NOT NULL',
  )
  for (let found = orphans.all(); found.length > 0; found = orphans.all()) {
    for (const { table, rowid } of found) {
      db.prepare(`DELETE FROM "${table}" WHERE rowid = ?`).run(rowid)
    }
  }
}

/** Returns whether the session is known to have lost anything. */
function markLosses(db: Db, id: string, isRowCurrent: boolean): boolean {
  const { session, seq } = readSession(db, id)
  const entries = entriesFrom(db, id, 0)
  const gaps = gapsIn(entries)
  // A call that a child carries out is left to that child, or given up by the next run.
  const open = openCalls(withoutRewound(entries)).filter(({ childId }) => !childId)
  const asked = pendingCallId(session)
  const stillAsks = isRowCurrent && asked !== undefined && asked === open[0]?.call.id
  // The entry that says a call started may be among the lost.
  const unknown = stillAsks ? [] : open.map(({ call }) => outcomeUnknown(call, ''))
  const lostEnd = unknown.length > 0 || hasLostItsEnd(session, entries, gaps.length > 0)

  const fill = db.prepare(
    "INSERT INTO entries (session_id, position, seq, id, kind, at, body) VALUES (?, ?, 0, ?, 'user', ?, ?)",
  )
  for (const { position, at } of gaps) {
    fill.run(id, position, `lost-${position}`, at, JSON.stringify(LOSS))
  }
  const added = [...unknown, ...(lostEnd ? [LOSS] : []), ...(gaps.length > 0 ? [UNSIGNED] : [])]
  for (const entry of added) appendEntry(db, id, seq + 1, entry)
  saveSeq(db, id, seq + 1)

  const { promptAt } = entries.reduce(countEntry, EMPTY_TALLY)
  const isMoot = asked !== undefined && !stillAsks
  const state = isMoot ? ({ status: 'paused', ...interruption('crash') } as const) : session.state
  saveSession(db, { ...session, state, tally: { ...session.tally, promptAt } })
  return added.length > 0
}

const pendingCallId = ({ state }: Session) =>
  state.status === 'paused' && state.reason === 'approval' ? state.callId : undefined

const gapsIn = (entries: Entry[]) =>
  entries.flatMap(({ position, at }, index) => {
    const expected = (entries[index - 1]?.position ?? 0) + 1
    return position > expected ? { position: expected, at } : []
  })

function hasLostItsEnd({ tally }: Session, entries: Entry[], hasGaps: boolean): boolean {
  if (tally.promptAt > (entries.at(-1)?.position ?? 0)) return true
  return !hasGaps && tally.turns > entries.reduce(countEntry, EMPTY_TALLY).turns
}
