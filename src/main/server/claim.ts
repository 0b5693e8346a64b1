/**
 * Which process is a home's server. A lock decides it, and `server.pid` tells it: the pid and the
 * moment of its start, so that a later owner of that pid is never taken for it. Every release must
 * keep that file's form and the lock's name, by which it finds the servers of all the others.
 */

import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { UserError } from '../../shared/errors.ts'
import { tryLock } from '../engine/store/file-lock.ts'
import { readFile, writeFileSync } from '../engine/system/open-files.ts'
import { listProcesses, type ProcessInfo } from '../engine/system/process-table.ts'

const recordPath = (home: string) => join(home, 'server.pid')

export const lockPath = (home: string, name: 'server' | 'server-start'): string =>
  join(home, 'locks', name)

/** Gives the way to let go. */
export async function claimHome(home: string): Promise<() => void> {
  const self = (await listProcesses()).find(({ pid }) => pid === process.pid)
  const lock = tryLock(lockPath(home, 'server'))
  if (!lock) {
    const other = await findServer(home)
    throw new UserError(
      `A server already runs for ${home}${other ? ` (process ${other.pid})` : ''}: \`reprise serve --stop\` ends it.`,
      { code: 'busy' },
    )
  }
  writeFileSync(recordPath(home), `${process.pid}\n${self?.identity}\n`, { mode: 0o600 })
  return () => {
    rmSync(recordPath(home), { force: true })
    lock.release()
  }
}

export async function findServer(home: string): Promise<ProcessInfo | undefined> {
  const [, identity] = (await readFile(recordPath(home), 'utf8').catch(() => '')).split('\n')
  return identity ? findProcess(identity) : undefined
}

export const findProcess = async (identity: string): Promise<ProcessInfo | undefined> =>
  (await listProcesses()).find((each) => each.identity === identity)
