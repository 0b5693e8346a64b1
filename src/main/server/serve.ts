/** The engine without a window. Each connection to its socket is a client, and none is needed. */

import { once } from 'node:events'
import { flushCompileCache } from 'node:module'
import type { Socket } from 'node:net'
import { setTimeout as delay } from 'node:timers/promises'
import { inspect } from 'node:util'
import manifest from '../../../package.json' with { type: 'json' }
import { type Failure, failureOf } from '../../shared/errors.ts'
import { PROTOCOL_VERSION } from '../../shared/protocol/client.ts'
import { type RunningEngine, startEngine } from '../engine/index.ts'
import { readLoginEnvironment } from '../engine/system/login-environment.ts'
import { type Served, serveOver } from '../wire/serve.ts'
import { claimHome } from './claim.ts'
import { prepareHome } from './home.ts'
import { fileKeyring } from './keyring.ts'
import { log } from './log.ts'
import { listen, socketPath } from './socket.ts'

/** Whatever has not ended by then is left to recovery, as after a kill. */
const CLOSE_LIMIT_MS = 10_000
const FAREWELL_MS = 1000

const STOPPED: Failure = { code: 'link_lost', message: 'The server was stopped.' }

/** Resolves once a signal has ended it. */
export async function serve(home: string, env: NodeJS.ProcessEnv): Promise<void> {
  const stopped = untilSignal()
  prepareHome(home)
  const release = await claimHome(home)
  process.on('uncaughtException', (error) => log(inspect(error)))
  try {
    const engine = await startEngine({
      home,
      env: await withLoginVariables(env),
      resident: true,
      keyring: fileKeyring,
    })
    await serveUntil(stopped, engine, home)
    log('Stopped.')
  } finally {
    release()
  }
}

async function serveUntil(stopped: Promise<unknown>, engine: RunningEngine, home: string) {
  const clients = new Set<Served>()
  let why = STOPPED
  let stopListening: (() => void) | undefined

  function admit(socket: Socket): void {
    const served = serveOver({ input: socket, output: socket }, engine.connect())
    clients.add(served)
    void served.ended.then((failure) => {
      clients.delete(served)
      if (failure && failure !== why) log(`Dismissed a client: ${failure.message}`)
    })
  }

  try {
    // Ahead of recovery, so that a client hears pings while that takes its time.
    stopListening = await listen(home, admit)
    const own = engine.connect()
    own.on('engine', (event) => event.type === 'alert' && log(event.message))
    await own.initialize({ version: PROTOCOL_VERSION })
    log(`Reprise ${manifest.version} is listening on ${socketPath(home)} (process ${process.pid}).`)
    flushCompileCache()
    await stopped
  } catch (error) {
    why = failureOf(error)
    throw error
  } finally {
    stopListening?.()
    const farewells = [...clients].map((client) => client.end(why))
    await Promise.race([engine.close(), delay(CLOSE_LIMIT_MS)])
    await Promise.race([Promise.all(farewells), delay(FAREWELL_MS)])
  }
}

/** A hang-up is what a server is there to outlast. */
function untilSignal(): Promise<unknown> {
  const stopping = new AbortController()
  process.on('SIGHUP', () => {})
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => stopping.abort())
  return once(stopping.signal, 'abort')
}

/** sshd and systemd start it without the person's profile, where the keys usually are. */
async function withLoginVariables(env: NodeJS.ProcessEnv): Promise<NodeJS.ProcessEnv> {
  const { variables, problem } = await readLoginEnvironment(env)
  if (problem) log(problem)
  return { ...variables, ...env }
}
