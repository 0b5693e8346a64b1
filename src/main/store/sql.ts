import type { Database, Statement } from 'better-sqlite3'

export type Db = Database

const statements = new WeakMap<Db, Map<string, Statement>>()

/** A statement that is prepared once for each connection. */
export function sql<Row = unknown>(db: Db, source: string): Statement<unknown[], Row> {
  const prepared = statements.get(db) ?? new Map<string, Statement>()
  statements.set(db, prepared)
  const statement = prepared.get(source) ?? db.prepare(source)
  prepared.set(source, statement)
  return statement as Statement<unknown[], Row>
}

/** Reads a JSON column. Only this store writes them, so their shape is not checked again. */
export const fromJson = <Value>(json: string): Value => JSON.parse(json) as Value
