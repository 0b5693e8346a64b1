/** Reaches a home's server, and starts one that outlives this process if there is none. */

import { type ChildProcess, spawn } from 'node:child_process'
import { closeSync, statSync } from 'node:fs'
import type { Socket } from 'node:net'
import { join } from 'node:path'
import { setTimeout as delay } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { UserError } from '../../shared/errors.ts'
import { type FileLock, tryLock } from '../engine/store/file-lock.ts'
import { openSync, readFileSync, renameSync } from '../engine/system/open-files.ts'
import { findServer, lockPath } from './claim.ts'
import { prepareHome } from './home.ts'
import { connectToServer } from './socket.ts'

/** This module is built into `out/main`. */
const BIN = fileURLToPath(new URL('../../bin/reprise.js', import.meta.url))

const START_LIMIT_MS = 30_000
const POLL_MS = 25
const MAX_LOG_BYTES = 1024 * 1024
const REASON_CHARS = 2000

/** What sshd sets for one connection. A forwarded agent or display dies with it. */
const OF_THE_CONNECTION = /^(SSH_(AUTH_SOCK|CLIENT|CONNECTION|TTY|ORIGINAL_COMMAND)|DISPLAY)$/

const logPath = (home: string) => join(home, 'server.log')

export async function reachServer(home: string, env: NodeJS.ProcessEnv): Promise<Socket> {
  prepareHome(home)
  const deadline = performance.now() + START_LIMIT_MS
  /** Of several that find no server, one starts it. */
  let turn: FileLock | null = null
  let started: Started | undefined
  try {
    while (performance.now() < deadline) {
      const socket = await connectToServer(home)
      if (socket) return socket
      turn ??= tryLock(lockPath(home, 'server-start'))
      if (turn && started?.isRunning() !== true) {
        // One that does not listen is starting or stopping.
        if (await findServer(home)) started = undefined
        else if (started) throw new UserError(`The server did not start: ${started.lastWords()}`)
        else started = startDetached(home, env)
      }
      await delay(POLL_MS)
    }
  } finally {
    turn?.release()
  }
  throw new UserError(
    `The server did not answer within ${START_LIMIT_MS / 1000} seconds: see ${logPath(home)}, and end it with \`reprise serve --stop\`.`,
  )
}

interface Started {
  isRunning(): boolean
  lastWords(): string
}

/** It keeps nothing of this process: a folder or a descriptor would hold a mount or ssh open. */
function startDetached(home: string, env: NodeJS.ProcessEnv): Started {
  const path = logPath(home)
  const sizeOfLog = () => statSync(path, { throwIfNoEntry: false })?.size ?? 0
  if (sizeOfLog() > MAX_LOG_BYTES) renameSync(path, `${path}.1`)
  const start = sizeOfLog()
  const log = openSync(path, 'a', 0o600)
  const child: ChildProcess = spawn(process.execPath, [BIN, 'serve'], {
    cwd: '/',
    env: serverEnvironment(home, env),
    stdio: ['ignore', log, log],
    detached: true,
  })
  closeSync(log)
  let end: string | undefined
  child.on('error', (error) => (end = error.message))
  child.on('exit', (code, signal) => (end = `it ended with ${signal ?? `status ${code}`}.`))
  child.unref()
  return {
    isRunning: () => end === undefined,
    lastWords() {
      const said = readFileSync(path).toString('utf8', start).slice(-REASON_CHARS)
      return (
        said
          .split(/^reprise: /m)
          .at(-1)
          ?.trim() || String(end)
      )
    },
  }
}

function serverEnvironment(home: string, env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const lasting = Object.entries(env).filter(
    ([name]) => !env.SSH_CONNECTION || !OF_THE_CONNECTION.test(name),
  )
  // On an old Node, the command line runs on Electron's.
  const asNode = process.versions.electron ? { ELECTRON_RUN_AS_NODE: '1' } : {}
  return { ...Object.fromEntries(lasting), ...asNode, REPRISE_HOME: home }
}
