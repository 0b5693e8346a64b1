import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import Database from 'better-sqlite3'
import { migrate } from './migrate.ts'
import type { Db } from './sql.ts'

const BUSY_TIMEOUT_MS = 30_000

export const databasePath = (home: string): string => join(home, 'reprise.db')

export function openDatabase(home: string): Db {
  mkdirSync(home, { recursive: true, mode: 0o700 })
  const db = new Database(databasePath(home), { timeout: BUSY_TIMEOUT_MS })
  try {
    migrate(db)
    return db
  } catch (error) {
    db.close()
    throw error
  }
}

/** A second connection to a database that `openDatabase` has brought up to date. */
export function openForScans(home: string): Db {
  return new Database(databasePath(home), { readonly: true, timeout: BUSY_TIMEOUT_MS })
}
