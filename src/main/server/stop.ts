/** Ends a server by a signal, which needs no protocol and so works across versions. */

import { setTimeout as delay } from 'node:timers/promises'
import { UserError } from '../../shared/errors.ts'
import type { ProcessInfo } from '../engine/system/process-table.ts'
import { findProcess, findServer } from './claim.ts'
import { connectToServer } from './socket.ts'

/** Longer than a server gives itself. */
const PATIENCE_MS = 20_000
const POLL_MS = 50

/** Resolves once the process is gone. */
export async function stopServer(home: string): Promise<'none' | 'stopped' | 'killed'> {
  const server = await findServer(home)
  if (!server) {
    const socket = await connectToServer(home)
    if (!socket) return 'none'
    socket.destroy()
    throw new UserError(
      `A server listens in ${home}, but server.pid there names no process that can be seen from here: stop it where it was started.`,
    )
  }
  // One that was suspended has to go on to hear it.
  if (await endsAfter(server, ['SIGTERM', 'SIGCONT'])) return 'stopped'
  if (await endsAfter(server, ['SIGKILL'])) return 'killed'
  throw new Error(`The server (process ${server.pid}) could not be ended.`)
}

async function endsAfter({ pid, identity }: ProcessInfo, signals: NodeJS.Signals[]) {
  try {
    for (const signal of signals) process.kill(pid, signal)
  } catch (error) {
    if (await findProcess(identity)) throw error
  }
  const deadline = performance.now() + PATIENCE_MS
  while (await findProcess(identity)) {
    if (performance.now() > deadline) return false
    await delay(POLL_MS)
  }
  return true
}
