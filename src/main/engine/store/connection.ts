/** Runs a batch of queries in one transaction, so that all of them share one sync to disk. */

import { once } from 'node:events'
import { Worker } from 'node:worker_threads'
import { codeOf, type Failure, failureOf } from '../../../shared/errors.ts'
import { siblingScript } from '../system/scripts.ts'
import { type OpenDatabase, openDatabase, openForScans } from './database.ts'
import { DAMAGE, markSuspect } from './health.ts'
import { isWrite, type Query, runQuery } from './operations.ts'
import { databasePath } from './paths.ts'
import { type Db, sql } from './sql.ts'

export interface Target {
  home: string
  forScans: boolean
  /** Where the database does not open, reads go to a copy. That suits a command, which ends soon. */
  mayReadCopy: boolean
}

/** An error as plain data, which keeps its codes on the way out of a worker. */
export interface StoreFault extends Failure {
  systemCode: string | undefined
}

export type Outcome = { value: unknown } | { fault: StoreFault }

export const failed = (error: unknown): Outcome => ({
  fault: { ...failureOf(error), systemCode: codeOf(error) },
})

export interface Connection {
  /** Takes one batch at a time, and never rejects. */
  run(this: void, queries: Query[]): Promise<Outcome[]>
  close(this: void): Promise<void>
}

/** SQLite on the calling thread. The database opens with the first batch. */
export function connectDirectly({ home, forScans, mayReadCopy }: Target): Connection {
  let open: OpenDatabase | undefined
  let copy: Db | null = null

  async function readCopy(queries: Query[], fault: unknown): Promise<Outcome[]> {
    if (mayReadCopy && !anyWrite(queries)) {
      copy ??= (await import('./read-only.ts')).copyIntoMemory(databasePath(home))
      if (copy) return runBatch(copy, queries)
    }
    return queries.map(() => failed(fault))
  }

  return {
    async run(queries) {
      // Each write tries the disk again, and so fails with the real cause.
      if (copy && !open && !anyWrite(queries)) return runBatch(copy, queries)
      try {
        open ??= forScans ? openForScans(home) : await openDatabase(home)
      } catch (error) {
        return readCopy(queries, error)
      }
      const outcomes = runBatch(open.db, queries)
      if (outcomes.some(metDamage)) markSuspect(open.db.name)
      return outcomes
    },
    async close() {
      copy?.close()
      await open?.close()
    },
  }
}

const anyWrite = (queries: readonly Query[]) => queries.some(({ name }) => isWrite(name))

const metDamage = (outcome: Outcome) =>
  'fault' in outcome && DAMAGE.test(outcome.fault.systemCode ?? '')

/** SQLite on a thread of its own, which starts with the first batch and again if it dies. */
export function connectInWorker(target: Target): Connection {
  let worker: Worker | undefined

  function start(): Worker {
    const started = new Worker(siblingScript(import.meta.url, 'store-worker'), {
      workerData: target,
    })
    return started.once('error', () => (worker = undefined))
  }

  return {
    async run(queries) {
      try {
        worker ??= start()
        worker.postMessage(queries)
        const [outcomes] = await once(worker, 'message')
        return outcomes as Outcome[]
      } catch (error) {
        return queries.map(() => failed(error))
      }
    },
    async close() {
      if (!worker) return
      worker.postMessage('close')
      await once(worker, 'exit')
    },
  }
}

function runBatch(db: Db, queries: readonly Query[]): Outcome[] {
  try {
    sql(db, anyWrite(queries) ? 'BEGIN IMMEDIATE' : 'BEGIN').run()
    const outcomes = queries.map((query) => runAtomically(db, query))
    sql(db, 'COMMIT').run()
    return outcomes
  } catch (error) {
    if (db.open && db.inTransaction) db.exec('ROLLBACK')
    return queries.map(() => failed(error))
  }
}

/** A query that fails leaves no trace, and does not take the rest of its batch with it. */
function runAtomically(db: Db, query: Query): Outcome {
  const writes = isWrite(query.name)
  if (writes) sql(db, 'SAVEPOINT query').run()
  try {
    const value = runQuery(db, query)
    if (writes) sql(db, 'RELEASE query').run()
    return { value }
  } catch (error) {
    // A full disk rolls back the whole transaction, and with it the queries before this one.
    if (!db.inTransaction) throw error
    if (writes) db.exec('ROLLBACK TO query; RELEASE query')
    return failed(error)
  }
}
