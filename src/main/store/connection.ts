import { type Call, failed, type Outcome, runBatch } from './batch.ts'
import { openDatabase, openForScans } from './database.ts'
import type { Db } from './sql.ts'

export interface Target {
  home: string
  forScans: boolean
}

export interface Connection {
  /** Takes one batch at a time, and never rejects. */
  run(calls: Call[]): Promise<Outcome[]>
  close(): Promise<void>
}

/** SQLite on the calling thread. The database opens with the first batch. */
export function connectDirectly({ home, forScans }: Target): Connection {
  let db: Db | undefined
  return {
    async run(calls) {
      try {
        db ??= forScans ? openForScans(home) : openDatabase(home)
      } catch (error) {
        return calls.map(() => failed(error))
      }
      return runBatch(db, calls)
    },
    async close() {
      db?.close()
    },
  }
}
