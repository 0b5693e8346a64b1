/** Replaces a damaged database with what can be read of it, filled in from the latest backup. */

// oxlint-disable-next-line boundaries/files -- with sole access, there is no lock on them to lose
import { copyFileSync, existsSync, linkSync, renameSync, rmSync } from 'node:fs'
import { dirname, join } from 'node:path'
import Database from 'better-sqlite3'
import { plural } from '../../../../shared/text.ts'
import { retryWhileHeldSync } from '../../system/open-files.ts'
import { listBackups, removeDatabase, syncToDisk, timeStamp } from '../backup/files.ts'
import { clearSuspicion, markSuspect, sizeOf } from '../health.ts'
import { versionOf } from '../migrate.ts'
import { saveDamageReport } from '../queries/key-values.ts'
import { rebuildSearchIndex } from '../search/indexing.ts'
import type { Db } from '../sql.ts'
import { type Mended, mendSessions } from './mend-sessions.ts'
import { copyTable, tablesOf } from './rows.ts'

/** Work to be done. An old copy of it may have been done since, and must not be done twice. */
const NEVER_FROM_BACKUP = /queue|journal|outbox|parcels/

interface Source {
  db: Db
  version: number
}

/**
 * Needs sole access. The new file takes the old one's name last and in one step, so that after a
 * crash the next launch simply starts again.
 */
export async function rebuild(path: string, migrations: readonly string[]): Promise<void> {
  markSuspect(path)
  const draft = `${path}-rebuilding`
  const keptAs = join(dirname(path), `reprise-damaged-${timeStamp()}.db`)
  removeDatabase(draft)
  const found = keepAside(path, keptAs)
  const target = new Database(draft)
  try {
    target.exec('PRAGMA journal_mode = MEMORY; PRAGMA foreign_keys = OFF; BEGIN')
    const { backupAt, mended, isWhole } = fill(target, path, migrations)
    rebuildSearchIndex(target)
    saveDamageReport(
      target,
      reportOf(found ? keptAs : null, outcomeOf(mended, isWhole, backupAt), mended),
    )
    target.exec('COMMIT')
  } catch (error) {
    for (const suffix of ['', '-wal']) {
      if (existsSync(path)) rmSync(keptAs + suffix, { force: true })
    }
    throw error
  } finally {
    target.close()
  }
  await syncToDisk(draft)
  for (const suffix of ['-wal', '-shm', '-journal']) rmSync(path + suffix, { force: true })
  retryWhileHeldSync(() => renameSync(draft, path))
  clearSuspicion(path)
}

/** A second name costs no room. The log is copied, because reading the database may change it. */
function keepAside(path: string, keptAs: string): boolean {
  const hasLog = sizeOf(`${path}-wal`) > 0
  if (hasLog) copyFileSync(`${path}-wal`, `${keptAs}-wal`)
  if (sizeOf(path) === 0 && !hasLog) return false
  try {
    linkSync(path, keptAs)
  } catch {
    if (existsSync(path)) copyFileSync(path, keptAs)
  }
  return true
}

function fill(target: Db, path: string, migrations: readonly string[]) {
  const damaged = openSource(path, migrations.length)
  const backups = listBackups(path).filter(({ version }) => version <= migrations.length)
  const version = damaged?.version ?? backups[0]?.version ?? migrations.length
  for (const migration of migrations.slice(0, version)) target.exec(migration)

  let lacking = tablesOf(target)
  if (damaged) lacking = lacking.filter((table) => !copyTable(damaged.db, target, table))
  damaged?.db.close()
  const unread = new Set(lacking.map(({ name }) => name))

  let backupAt: number | undefined
  lacking = lacking.filter(({ name }) => !NEVER_FROM_BACKUP.test(name))
  for (const { path: backupPath, takenAt } of backups.filter((b) => b.version === version)) {
    const backup = lacking.length > 0 ? openSource(backupPath, version) : null
    if (!backup) continue
    backupAt ??= takenAt
    lacking = lacking.filter((table) => !copyTable(backup.db, target, table))
    backup.db.close()
  }

  for (const migration of migrations.slice(version)) target.exec(migration)
  target.pragma(`user_version = ${migrations.length}`)
  return {
    backupAt,
    isWhole: unread.size === 0,
    mended: mendSessions(target, unread, dirname(path)),
  }
}

/** Null where not even the schema can be read. */
function openSource(path: string, latestVersion: number): Source | null {
  if (sizeOf(path) === 0) return null
  const db = new Database(path, { readonly: true })
  try {
    // This has SQLite read a file that is shorter than its header says.
    db.unsafeMode().pragma('writable_schema = ON')
    const version = versionOf(db)
    if (version > 0 && version <= latestVersion) return { db, version }
  } catch {
    // The backups are all that is left.
  }
  db.close()
  return null
}

function outcomeOf({ sessions, messages }: Mended, isWhole: boolean, backupAt?: number): string {
  const counts = `${plural(sessions, 'session')} with ${plural(messages, 'message')}`
  if (isWhole) return `Restored ${counts}: all of its data could still be read.`
  if (backupAt === undefined) return `Salvaged ${counts}; there was no backup for the rest.`
  const when = new Date(backupAt).toLocaleString()
  return `Restored ${counts}, with the help of the backup of ${when}; later changes may be missing.`
}

function reportOf(keptAs: string | null, outcome: string, { incomplete }: Mended): string {
  return [
    keptAs ? 'The database was damaged.' : 'The database was missing or empty.',
    outcome,
    incomplete > 0 &&
      `${plural(incomplete, 'session')} lost messages, and the transcript says where.`,
    keptAs && `The damaged file is kept as ${keptAs}.`,
  ]
    .filter(Boolean)
    .join(' ')
}
