import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as delay } from 'node:timers/promises'
import Database from 'better-sqlite3'
import { UserError } from '../../../shared/errors.ts'
import { scheduleBackups } from './backup-schedule.ts'
import { listBackups, writeBackup } from './backup/files.ts'
import { type FileLock, tryLock } from './file-lock.ts'
import { isDamage, looksSound, sizeOf } from './health.ts'
import { migrate, versionOf } from './migrate.ts'
import { MIGRATIONS } from './migrations/index.ts'
import { databasePath, locksFolder } from './paths.ts'
import type { Db } from './sql.ts'

const BUSY_TIMEOUT_MS = 30_000
/** How long to wait for others to leave, and for another's repair or migration to end. */
const PATIENCE_MS = { forSoleAccess: 3000, forMaintenance: 120_000 }
/** A migration may find damage, which a repair mends; more than that is a disk that loses writes. */
const MAX_ROUNDS = 3

export interface OpenDatabase {
  db: Db
  close(): Promise<void>
}

type Need = 'repair' | 'migration'

/**
 * Every process shares the access lock for as long as it has the database open. A repair or a
 * migration takes it alone.
 */
export async function openDatabase(home: string, migrations = MIGRATIONS): Promise<OpenDatabase> {
  mkdirSync(home, { recursive: true, mode: 0o700 })
  const [path, lockPath] = [databasePath(home), join(locksFolder(home), 'database')]
  let deadline: number | undefined
  let rounds = 0
  for (;;) {
    const access = await shareAccess(lockPath)
    const opened = releasingOnError(access, () => inspect(path, migrations))
    if (typeof opened !== 'string') return keepOpen(opened, access)
    access.release()

    if (rounds === MAX_ROUNDS) throw beyondRepair(path)
    deadline ??= performance.now() + PATIENCE_MS.forSoleAccess
    if (performance.now() > deadline) throw inUse(path, opened)
    const alone = tryLock(lockPath, 'exclusive')
    if (alone) {
      await maintain(path, migrations).finally(() => alone.release())
      deadline = undefined
      rounds += 1
    } else {
      // Two that want it at once may both fail, and must not try again in step.
      await delay(10 + Math.random() * 90)
    }
  }
}

async function shareAccess(lockPath: string): Promise<FileLock> {
  const deadline = performance.now() + PATIENCE_MS.forMaintenance
  while (performance.now() < deadline) {
    const access = tryLock(lockPath, 'shared')
    if (access) return access
    await delay(25)
  }
  throw new UserError('Another Reprise is repairing or upgrading the database: try again later.')
}

function releasingOnError<Result>(lock: FileLock, work: () => Result): Result {
  try {
    return work()
  } catch (error) {
    lock.release()
    throw error
  }
}

/** The database ready for use, or what it needs first. */
function inspect(path: string, migrations: readonly string[]): Db | Need {
  // An empty file is a new database, unless there are signs of an earlier one.
  if (sizeOf(path) === 0 && (sizeOf(`${path}-wal`) > 0 || listBackups(path).length > 0)) {
    return 'repair'
  }
  const db = new Database(path, { timeout: BUSY_TIMEOUT_MS })
  try {
    const need = needOf(db, migrations)
    if (!need) return migrate(db, migrations)
    db.close()
    return need
  } catch (error) {
    db.close()
    if (isDamage(error)) return 'repair'
    throw error
  }
}

function needOf(db: Db, migrations: readonly string[]): Need | undefined {
  const version = versionOf(db)
  // A newer one is not ours to judge; `migrate` refuses it.
  if (version > migrations.length) return undefined
  if (!looksSound(db)) return 'repair'
  return version > 0 && version < migrations.length ? 'migration' : undefined
}

async function maintain(path: string, migrations: readonly string[]): Promise<void> {
  // Look again: another process may have got here first.
  const found = inspect(path, migrations)
  if (found === 'repair') {
    const { rebuild } = await import('./salvage/rebuild.ts')
    return rebuild(path, migrations)
  }
  const db = found === 'migration' ? new Database(path, { timeout: BUSY_TIMEOUT_MS }) : found
  try {
    // A backup that finds damage marks the file, and the next round repairs it.
    if (found === 'migration' && (await writeBackup(db, 'before-migration'))) {
      migrate(db, migrations)
    }
  } finally {
    db.close()
  }
}

function keepOpen(db: Db, access: FileLock): OpenDatabase {
  const backups = scheduleBackups(db.name)
  return {
    db,
    async close() {
      const wrote = db.prepare('SELECT total_changes() > 0').pluck().get() === 1
      await backups.close(wrote)
      db.close()
      access.release()
    },
  }
}

const beyondRepair = (path: string) =>
  new UserError(`${path} is damaged again after each repair: set REPRISE_HOME to a sound disk.`)

const inUse = (path: string, need: Need) =>
  new UserError(
    `${path} ${need === 'repair' ? 'is damaged' : 'has to be upgraded'}, and another Reprise has it open: quit the app and any running commands, end a server with \`reprise serve --stop\`, then start again.`,
  )

/** A second connection to a database that `openDatabase` has brought up to date. */
export function openForScans(home: string): OpenDatabase {
  const db = new Database(databasePath(home), { readonly: true, timeout: BUSY_TIMEOUT_MS })
  try {
    if (versionOf(db) !== MIGRATIONS.length) throw new UserError(`${db.name} is not up to date.`)
  } catch (error) {
    db.close()
    throw error
  }
  return { db, close: async () => void db.close() }
}
