import { hash } from 'node:crypto'
import type { EntryBody } from '../../../shared/entries.ts'
import { type Db, fromJson, sql } from '../sql.ts'
import { searchableText } from './entry-text.ts'
import { indexedWords } from './words.ts'

/** A word of every entry in a workspace, so that the index does the filtering. No text yields it. */
export const workspaceWord = (path: string): string => `_${hash('sha256', path).slice(0, 16)}`

/** A trigger takes the entry out again when its row is deleted. */
export function indexEntry(db: Db, row: number | bigint, sessionId: string, entry: EntryBody) {
  const words = indexedWords(searchableText(entry))
  if (words === '') return
  const session = sql<{ workspace: string }>(db, 'SELECT workspace FROM sessions WHERE id = ?')
  const scope = workspaceWord(session.get(sessionId)?.workspace ?? '')
  sql(db, 'INSERT INTO search (rowid, words) VALUES (?, ?)').run(BigInt(row), `${words} ${scope}`)
}

/** For a database whose entries were copied in, as by a salvage. */
export function rebuildSearchIndex(db: Db): void {
  db.exec("INSERT INTO search (search) VALUES ('delete-all')")
  const page = sql<{ row: number; sessionId: string; body: string }>(
    db,
    'SELECT row, session_id AS sessionId, body FROM entries WHERE row > ? ORDER BY row LIMIT 200',
  )
  for (let rows = page.all(0); rows.length > 0; rows = page.all(rows.at(-1)?.row)) {
    for (const { row, sessionId, body } of rows) indexEntry(db, row, sessionId, fromJson(body))
  }
}
