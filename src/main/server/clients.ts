/** The server's connections. */

import type { Socket } from 'node:net'
import type { Failure } from '../../shared/errors.ts'
import type { EngineEvent } from '../../shared/protocol/events.ts'
import type { RunningEngine } from '../engine/index.ts'
import { type Served, serveOver } from '../wire/serve.ts'
import { log } from './log.ts'

const MAX_UNHEARD = 20

type Alert = Extract<EngineEvent, { type: 'alert' }>

export type Clients = ReturnType<typeof createClients>

export function createClients(engine: RunningEngine) {
  /** One that has left stays here until its calls have ended. */
  const present = new Set<Served>()
  const listening = new Set<Served>()
  /** Some things are said only once, such as what became of a damaged database. */
  const unheard = new Map<string, Alert>()
  let farewell: Failure | undefined

  function greet(client: Served): void {
    listening.add(client)
    for (const alert of unheard.values()) client.tell(alert)
    unheard.clear()
  }

  /** The engine itself tells those who listen. */
  function noteAlert(alert: Alert): void {
    log(alert.message)
    if (listening.size === 0 && unheard.size < MAX_UNHEARD) unheard.set(alert.message, alert)
  }

  async function follow(client: Served): Promise<void> {
    present.add(client)
    const why = await client.ended
    listening.delete(client)
    if (why && why !== farewell) log(`Dismissed a client: ${why.message}`)
    await client.answered()
    present.delete(client)
  }

  return {
    admit(this: void, socket: Socket): void {
      const streams = { input: socket, output: socket }
      const client = serveOver(streams, engine.connect(), { onGreeted: () => greet(client) })
      void follow(client)
    },
    noteAlert,
    /** For what the server has to say itself. */
    alert(message: string): void {
      const alert: Alert = { type: 'alert', message }
      noteAlert(alert)
      for (const client of listening) client.tell(alert)
    },
    areGone: (): boolean => present.size === 0,
    /** Resolves once they have all read it. */
    dismissAll(why: Failure): Promise<unknown> {
      farewell = why
      return Promise.all([...present].map((client) => client.end(why)))
    },
  }
}
