/** A client of all machines at once. */

import { EventEmitter } from 'node:events'
import * as z from 'zod'
import { CallError, failureOf, UserError } from '../../../shared/errors.ts'
import { dispatch, type Handlers } from '../../../shared/protocol/call.ts'
import {
  type Channel,
  type Client,
  type Methods,
  withMethods,
} from '../../../shared/protocol/client.ts'
import type { WindowNotifications } from '../../../shared/protocol/desktop.ts'
import { engineCalls, type EngineCalls } from '../../../shared/protocol/index.ts'
import { oneLine } from '../../../shared/text.ts'
import type { Fleet, FleetNotifications } from './fleet.ts'
import { gatherHandlers } from './gather.ts'
import { createHoldings } from './holdings.ts'
import type { Host } from './host.ts'
import { type CallName, isCall, isOn } from './routes.ts'

type Heard = Omit<WindowNotifications, 'command' | 'showSession'>

interface RoutedChannel extends Pick<Channel<Heard>, 'on'> {
  /** Without `host`, it goes to the machine that has the session, or else to this one. */
  call(name: string, params?: unknown, host?: string): Promise<unknown>
  /** Ends what it began, on every machine. Runs go on. */
  close(): void
}

export type RoutedClient = Methods<EngineCalls> & RoutedChannel

export interface Routing {
  /** Null for as long as the settings have named no host. */
  fleet(): Fleet | null
  on: Channel<FleetNotifications>['on']
}

const sessionId = z.object({ sessionId: z.string() })
const namesSession = z.union([
  sessionId,
  z.object({ place: sessionId }).transform((it) => it.place),
])

const sessionIn = (params: object) =>
  namesSession.safeParse(params, { jitless: true }).data?.sessionId

export function routeClient(local: Client, { fleet, on }: Routing): RoutedClient {
  const heard = new EventEmitter().setMaxListeners(0)
  const holdings = createHoldings((name, data) => heard.emit(name, data))
  const listening = [
    ...(['engine', 'feed', 'terminal'] as const).map((name) =>
      local.on(name, (data) => heard.emit(name, data)),
    ),
    on('hosts', (hosts) => heard.emit('hosts', hosts)),
    on('connected', (link) => heard.emit('connected', link)),
    on('engine', (event) => {
      const isAnothers =
        event.type === 'import_progress' && !holdings.isImporting(event.host, event.file)
      if (!isAnothers) heard.emit('engine', event)
    }),
  ]

  function hostFor(name: CallName, params: object, named: string | undefined): Host | undefined {
    const id = sessionIn(params)
    const owner = id === undefined ? holdings.holderOf(name, params) : fleet()?.ownerOf(id)
    if (named === undefined) return owner
    const host = hostNamed(fleet(), named)
    if (id !== undefined && host.isTaken(id)) {
      throw new UserError(`That session is not one of ${host.name}'s.`, { code: 'not_found' })
    }
    return host
  }

  async function route(name: string, params: unknown = {}, named?: string): Promise<unknown> {
    const hosts = fleet()?.all() ?? []
    const isPlain = !fleet() && named === undefined
    // The engine words the refusal of what is no call at all.
    if (isPlain || !isCall(name) || !isObject(params)) return local.call(name, params)

    const host = hostFor(name, params, named)
    const id = sessionIn(params)
    const outbox = fleet()?.outbox
    const hosted = host && id !== undefined && { host, sessionId: id, name, params }
    if (isOn('draft', name)) {
      return hosted && outbox ? outbox.callHere(local, hosted) : local.call(name, params)
    }
    if (isOn('gathered', name)) {
      const handlers = host ? gatherHandlers(null, [host]) : gatherHandlers(local, hosts)
      return answer(handlers, name, params)
    }
    if (!host) {
      holdings.noteLocal(name)
      return local.call(name, params)
    }
    if (isOn('here', name)) throw refusal(name, params, host)
    if (!isOn('held', name)) {
      return hosted && outbox ? outbox.callThere(hosted) : host.call(name, params)
    }
    const [result] = await Promise.all([
      answer(holdings.handlersFor(host), name, params),
      name === 'setInView' && local.setInView({ sessionId: null }),
    ])
    return result
  }

  const channel: RoutedChannel = {
    call: (name, params, host) =>
      route(name, params, host).catch((error: unknown) => {
        throw error instanceof CallError ? error : new CallError(failureOf(error), { cause: error })
      }),
    on(name, listener) {
      heard.on(name, listener)
      return () => void heard.off(name, listener)
    },
    close() {
      for (const stopListening of listening) stopListening()
      holdings.close()
      local.close()
    },
  }
  return withMethods<EngineCalls, RoutedChannel>(channel)
}

export function hostNamed(fleet: Fleet | null, name: string): Host {
  const host = fleet?.all().find((it) => it.name === name)
  if (host) return host
  throw new UserError(`There is no host "${oneLine(name, 100)}" in the settings.`, {
    code: 'not_found',
  })
}

const isObject = (value: unknown): value is object => typeof value === 'object' && value !== null

/** Checks the parameters as an engine would. */
const answer = <Name extends CallName>(
  handlers: Handlers<Pick<EngineCalls, Name>>,
  name: Name,
  params: object,
) => dispatch<Pick<EngineCalls, Name>>(engineCalls, handlers, name, params)

function refusal(name: CallName, params: object, host: Host): UserError {
  if (name !== 'openInEditor') return new UserError(`${name} is for this machine alone.`)
  const path = oneLine(String(Reflect.get(params, 'path')), 200)
  return new UserError(
    `${path} is on ${host.name}, where no editor of this machine can open it. Edit it in the session's terminal, or connect your editor to ${host.setting.ssh}.`,
  )
}
