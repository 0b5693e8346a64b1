/** Scans of the whole database, for sweeping files and finding damage. */

import { type Db, sql } from '../sql.ts'

/** Images and recordings are named by a `file` field, wherever in a row's JSON they are. */
const REFERENCE = /"file":"([^"]+)"/g

/** The index holds only the entries with such a field, so a long history costs nothing here. */
const BODIES = `
  SELECT body FROM entries INDEXED BY entries_with_files WHERE instr(body, '"file":"') > 0
  UNION ALL SELECT body FROM queue
  UNION ALL SELECT body FROM draft_parts
  UNION ALL SELECT body FROM clips
  UNION ALL SELECT body FROM parcels
  UNION ALL SELECT json_object('file', file) FROM sent_recordings
  UNION ALL SELECT body FROM templates`

/** Every stored file that anything refers to, as of one moment. */
function referencedFiles(db: Db): Set<string> {
  const files = new Set<string>()
  for (const { body } of sql<{ body: string }>(db, BODIES).iterate()) {
    for (const [, file = ''] of body.matchAll(REFERENCE)) files.add(file)
  }
  return files
}

/** SQLite's first complaint about the file; null if it is sound. Reads all of it. */
function findDamage(db: Db): string | null {
  const verdict = String(db.pragma('integrity_check(1)', { simple: true }))
  return verdict === 'ok' ? null : `The database is damaged (${verdict})`
}

export const scans = { findDamage, referencedFiles }
