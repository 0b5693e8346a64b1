/** The engine without a window. Each connection to its socket is a client, and none is needed. */

import { existsSync } from 'node:fs'
import { flushCompileCache } from 'node:module'
import { setTimeout as delay } from 'node:timers/promises'
import { inspect } from 'node:util'
import manifest from '../../../package.json' with { type: 'json' }
import { type Failure, failureOf } from '../../shared/errors.ts'
import { PROTOCOL_VERSION } from '../../shared/protocol/client.ts'
import { type RunningEngine, startEngine } from '../engine/index.ts'
import { readLoginEnvironment } from '../engine/system/login-environment.ts'
import { claimHome, lockPath } from './claim.ts'
import { type Clients, createClients } from './clients.ts'
import { prepareHome } from './home.ts'
import { fileKeyring } from './keyring.ts'
import { log } from './log.ts'
import { listen, socketPath } from './socket.ts'
import { isReplaced, pinCode, untilSteadily } from './updates.ts'

/** Whatever has not ended by then is left to recovery, as after a kill. */
const CLOSE_LIMIT_MS = 10_000
const FAREWELL_MS = 1000

const ENDINGS = {
  stopped: 'The server was stopped.',
  updated: 'The server has ended, to make way for the updated Reprise.',
  removed: 'The server has ended, because its home was removed.',
}

type Ending = keyof typeof ENDINGS

export async function serve(home: string, env: NodeJS.ProcessEnv): Promise<Ending> {
  const stopped = untilSignal()
  prepareHome(home)
  const entry = pinCode()
  const release = await claimHome(home)
  // One fault must not cut off every run.
  process.on('uncaughtException', (error) => log(inspect(error)))

  // sshd and systemd start it without the person's profile, where the keys usually are.
  const login = await readLoginEnvironment(env)
  const engine = await startEngine({
    home,
    env: { ...login.variables, ...env },
    resident: true,
    serves: true,
    keyring: fileKeyring,
  })
  const clients = createClients(engine)
  if (login.problem) clients.alert(login.problem)
  const own = engine.connect()
  own.on('engine', (event) => event.type === 'alert' && clients.noteAlert(event))
  let stopListening: (() => void) | undefined

  async function close(why: Failure): Promise<void> {
    stopListening?.()
    const heard = clients.dismissAll(why)
    await Promise.race([engine.close(), delay(CLOSE_LIMIT_MS)])
    await Promise.race([heard, delay(FAREWELL_MS)])
    release()
  }

  try {
    // Ahead of recovery, so that a client hears pings while that takes its time.
    stopListening = await listen(home, clients.admit)
    await own.initialize({ version: PROTOCOL_VERSION })
  } catch (error) {
    await close(failureOf(error))
    throw error
  }
  log(`Reprise ${manifest.version} is listening on ${socketPath(home)} (process ${process.pid}).`)
  // Node writes the cache at a clean exit, which may be weeks away.
  flushCompileCache()

  const ending = await Promise.race([
    stopped,
    untilRemoved(home),
    untilOutdatedAndIdle(entry, engine, clients),
  ])
  await close({ code: 'link_lost', message: ENDINGS[ending] })
  log(ENDINGS[ending])
  return ending
}

function untilSignal(): Promise<Ending> {
  // A hang-up is what a server is there to outlast.
  process.on('SIGHUP', () => {})
  return new Promise((resolve) => {
    for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => resolve('stopped'))
  })
}

/** Nobody could reach or stop it any more, and what it stored would be lost. */
async function untilRemoved(home: string): Promise<Ending> {
  await untilSteadily(async () => !existsSync(lockPath(home, 'server')))
  return 'removed'
}

async function untilOutdatedAndIdle(entry: Buffer, engine: RunningEngine, clients: Clients) {
  await untilSteadily(() => isReplaced(entry))
  clients.alert(
    'Reprise was updated under its server, which stays as it was until it has no work and no client. `reprise serve --stop` on its machine ends it sooner.',
  )
  await untilSteadily(async () => !(await engine.hasWork().catch(() => true)) && clients.areGone())
  return 'updated' as const
}
