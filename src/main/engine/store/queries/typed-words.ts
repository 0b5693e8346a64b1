/** What is being typed into any field but the message box, which is part of the draft. */

import type { TypedWords } from '../../../../shared/model/drafts.ts'
import { type Db, fromJson, sql } from '../sql.ts'
import { ensureOwner } from './draft-owners.ts'
import { touch } from './topics.ts'

/** Those of one session, or else all. */
export function listTypedWords(db: Db, sessionId: string | null): TypedWords[] {
  return sql<TypedWords>(
    db,
    `SELECT session_id AS sessionId, field, words FROM typed_words
     WHERE @sessionId IS NULL OR session_id = @sessionId ORDER BY field`,
  )
    .all({ sessionId })
    .map((row) => ({ ...row, words: fromJson(row.words) }))
}

export function setTypedWords(
  db: Db,
  sessionId: string | null,
  field: string,
  words: string | null,
) {
  if (words === null) {
    const remove = sql(db, 'DELETE FROM typed_words WHERE field = ? AND session_id IS ?')
    if (remove.run(field, sessionId).changes === 0) return
  } else {
    if (sessionId !== null) ensureOwner(db, sessionId)
    sql(db, 'REPLACE INTO typed_words VALUES (?, ?, ?)').run(
      sessionId,
      field,
      JSON.stringify(words),
    )
  }
  touch(db, 'typed', sessionId ?? undefined)
}

export const reads = { listTypedWords }
export const writes = { setTypedWords }
