/** Buffers saved under a name, for use in any session. */

import { randomUUID } from 'node:crypto'
import { UserError } from '../../../../shared/errors.ts'
import type { Template } from '../../../../shared/model/drafts.ts'
import type { Part } from '../../../../shared/model/parts.ts'
import { type Db, fromJson, sql } from '../sql.ts'
import { bufferParts } from './draft-parts.ts'
import { listDraftParts } from './drafts.ts'
import { touch } from './topics.ts'

function listTemplates(db: Db): Template[] {
  return sql<Template>(
    db,
    'SELECT name, json_array_length(body) AS partCount FROM templates ORDER BY name',
  ).all()
}

/** Replaces any template of that name. */
function saveTemplate(db: Db, sessionId: string, name: string): void {
  const parts = listDraftParts(db, sessionId)
    .filter(({ buffered }) => buffered)
    .map(({ part }) => part)
  if (parts.length === 0) throw new UserError('The buffer is empty; add a part to save first.')
  sql(db, 'REPLACE INTO templates (name, body) VALUES (?, ?)').run(name, JSON.stringify(parts))
  touch(db, 'templates')
}

/** Replaces nothing: a name that is taken gets a number. Gives the name. */
export function addTemplate(db: Db, name: string, parts: readonly Part[]): string {
  const insert = sql(db, 'INSERT OR IGNORE INTO templates (name, body) VALUES (?, ?)')
  const body = JSON.stringify(parts)
  let free = name
  for (let count = 2; insert.run(free, body).changes === 0; count++) free = `${name} ${count}`
  touch(db, 'templates')
  return free
}

function applyTemplate(db: Db, sessionId: string, name: string): void {
  const row = sql<{ body: string }>(db, 'SELECT body FROM templates WHERE name = ?').get(name)
  if (!row) throw new UserError(`There is no template "${name}" any more; choose another.`)
  const copies = fromJson<Part[]>(row.body).map((part) => ({ ...part, id: randomUUID() }))
  bufferParts(db, sessionId, copies)
}

function deleteTemplate(db: Db, name: string): void {
  sql(db, 'DELETE FROM templates WHERE name = ?').run(name)
  touch(db, 'templates')
}

export const reads = { listTemplates }
export const writes = { saveTemplate, applyTemplate, deleteTemplate }
