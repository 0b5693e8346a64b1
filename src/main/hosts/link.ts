/** A connection to a host that is made again whenever it ends. It never repeats a call. */

import { setTimeout as sleep } from 'node:timers/promises'
import type { Host, HostFault, HostState } from '../../shared/model/hosts.ts'
import type { Client } from '../../shared/protocol/client.ts'
import { dial, type DialOptions, faultOf } from './dial.ts'

const FIRST_DELAY_MS = 250
const MAX_DELAY_MS = 30_000
/** A connection that ends sooner counts as a failed try, so a server that keeps dying is not hammered. */
const STEADY_MS = 5000
/** Hosts ban an address for a few failed logins in a row, so these are tried seldom. */
const NEEDS_THE_PERSON: HostFault['kind'][] = ['login', 'host_key']
const SELDOM_MS = 300_000

export interface Link {
  readonly state: HostState
  /** Null while it is down, and a new one after each reconnect. */
  readonly client: Client | null
  /** Gives the function that ends the listening. */
  onState(listener: (state: HostState) => void): () => void
  /** Cuts the wait for the next try short. */
  retryNow(): void
  close(): void
}

interface LinkOptions extends Pick<DialOptions, 'onLag'> {
  maxDelayMs?: number
}

export function createLink(
  name: string,
  host: Host,
  env: NodeJS.ProcessEnv,
  { maxDelayMs = MAX_DELAY_MS, onLag }: LinkOptions = {},
): Link {
  const listeners = new Set<(state: HostState) => void>()
  const closing = new AbortController()
  const { signal } = closing
  let waiting = new AbortController()
  let state: HostState = { status: 'connecting' }
  let client: Client | null = null
  let failures = 0

  function enter(next: HostState): void {
    state = next
    for (const listener of Array.from(listeners)) if (!signal.aborted) listener(next)
  }

  async function connectUntilLost(ownConnection: boolean): Promise<HostFault> {
    const connection = await dial(name, host, env, { signal, ownConnection, onLag })
    if (signal.aborted) connection.client.close()
    else client = connection.client
    const since = performance.now()
    enter({ status: 'connected', greeting: connection.greeting })
    const fault = await connection.ended
    client = null
    if (performance.now() - since > STEADY_MS) failures = 0
    return fault
  }

  async function keepUp(): Promise<void> {
    let ownConnection = false
    while (!signal.aborted) {
      const fault: HostFault = await connectUntilLost(ownConnection).catch(faultOf)
      // The person's ControlMaster may sit on a dead link, or be the only way to log in.
      const masterMayLogIn: boolean = ownConnection && fault.kind === 'login'
      ownConnection = fault.kind === 'network'
      const delay =
        NEEDS_THE_PERSON.includes(fault.kind) && !masterMayLogIn
          ? SELDOM_MS
          : Math.min(FIRST_DELAY_MS * 2 ** failures++, maxDelayMs)
      waiting = new AbortController()
      enter({ status: 'unreachable', fault, retryAt: Date.now() + delay })
      await sleep(delay, null, { signal: AbortSignal.any([signal, waiting.signal]) }).catch(
        () => {},
      )
      enter({ status: 'connecting', fault })
    }
  }

  void keepUp()
  return {
    get state() {
      return state
    },
    get client() {
      return client
    },
    onState(listener) {
      listeners.add(listener)
      return () => void listeners.delete(listener)
    },
    retryNow() {
      failures = 0
      waiting.abort()
    },
    close() {
      closing.abort()
      client?.close()
      client = null
    },
  }
}
