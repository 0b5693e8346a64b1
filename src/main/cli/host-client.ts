/**
 * A client of a host's engine that outlasts its connections. While the link is down its calls wait.
 * One that was cut off is made again only where that can do no harm.
 */

import { EventEmitter } from 'node:events'
import { CallError, failureOf, UserError } from '../../shared/errors.ts'
import { textOf } from '../../shared/model/blocks.ts'
import { headOf } from '../../shared/model/children.ts'
import { parseSlash } from '../../shared/model/drafts.ts'
import type { HostFault } from '../../shared/model/hosts.ts'
import type { ParamsOf } from '../../shared/protocol/call.ts'
import { type Channel, type Client, withMethods } from '../../shared/protocol/client.ts'
import type { EngineEvent } from '../../shared/protocol/events.ts'
import type { EngineCalls, Greeting } from '../../shared/protocol/index.ts'
import { oneLine } from '../../shared/text.ts'
import { homeFolder, readSettings, withoutKeys } from '../engine/index.ts'
import { HostError } from '../hosts/dial.ts'
import { createLink, type Link } from '../hosts/link.ts'
import { remark } from './terminal.ts'

const MAX_DELAY_MS = 4000
/** A connection that ends sooner has not ended the outage, or one that always fails would never. */
const STEADY_MS = 10_000

type Name = keyof EngineCalls

/** What these set up ends with a connection, so they are made again on each new one. */
const STANDING = new Set<string>(['setRunTerms', 'subscribe'] satisfies Name[])
const HARMLESS = new Set<string>([
  'attendSession',
  'attendWaits',
  'checkHealth',
  'checkProvider',
  'composeMessage',
  'entriesBefore',
  'exportSession',
  'getAccess',
  'getSandbox',
  'getSession',
  'getSettings',
  'jobOutput',
  'listChildren',
  'listHistories',
  'listJobs',
  'listMcpServers',
  'listRuns',
  'listSessions',
  'listWorkspaces',
  'patchOfChanges',
  'personalOffer',
  'previewCommit',
  'previewDeletion',
  'previewMerge',
  'previewRewind',
  'resolveFolder',
  'reviewWorkspace',
  'search',
  'waitForRun',
  'worktreeStatus',
] satisfies Name[])
/** Delivered late, these could end other work than they were meant for. */
const NOW_OR_NEVER = new Set<string>(['stop', 'stopGit'] satisfies Name[])

function mayRepeat(name: string, params: unknown): boolean {
  if (name !== 'send') return HARMLESS.has(name) || STANDING.has(name)
  // The engine knows a message by its id. `/compact` leaves none behind.
  const { message } = params as ParamsOf<EngineCalls['send']>
  return parseSlash(textOf(message.content)).name !== 'compact'
}

export interface HostConnection {
  client: Client
  greeting: Omit<Greeting, 'version'>
  /** Resolves, to why, if it gives up connecting again. */
  lost: Promise<CallError>
}

/** Rejects with the diagnosis if the first try fails. */
export async function connectToHost(name: string): Promise<HostConnection> {
  const { env } = process
  const settings = await readSettings(homeFolder(env), env)
  const { hosts, reconnectSecs } = settings
  const host = Object.hasOwn(hosts, name) ? hosts[name] : undefined
  if (!host) {
    const known = Object.keys(hosts).join(', ')
    const cure = known
      ? `The settings have: ${known}.`
      : 'Add one in the app, or to the settings: "hosts": { "big": { "ssh": "me@big.example" } }'
    throw new UserError(`There is no host named "${oneLine(name, 60)}". ${cure}`)
  }
  // The `ssh` on the PATH may be a wrapper that hands its whole environment on.
  const link = createLink(name, host, await withoutKeys(env, settings), {
    maxDelayMs: MAX_DELAY_MS,
  })
  return new Promise((resolve, reject) => {
    const stopListening = link.onState((state) => {
      stopListening()
      if (state.status === 'connected') {
        resolve({ ...lastingClient(name, link, reconnectSecs * 1000), greeting: state.greeting })
      } else if (state.fault) {
        link.close()
        reject(new HostError(state.fault))
      }
    })
  })
}

function lastingClient(name: string, link: Link, patienceMs: number) {
  const notifications = new EventEmitter().setMaxListeners(0)
  /** By name, with their parameters. */
  const standing = new Map<string, { sessionId: string }>()
  const lost = Promise.withResolvers<CallError>()
  let ready = Promise.withResolvers<Client>()
  /** Null while it is connected. */
  let outage: { since: number; timer: NodeJS.Timeout; fault: HostFault } | null = null
  let connectedAt = performance.now()
  let downMs = 0

  const isOurs = (sessionId: string) =>
    [...standing.values()].some((it) => it.sessionId === headOf(sessionId))

  function adopt(client: Client): void {
    client.on('feed', (data) => notifications.emit('feed', data))
    client.on('engine', (event) => {
      const isOthers = event.type === 'alert' && event.sessionId && !isOurs(event.sessionId)
      if (!isOthers) notifications.emit('engine', event)
    })
  }

  /** Sets up again what the last connection had, and tells how its session has fared since. */
  async function restore(client: Client): Promise<void> {
    const sessionId = standing.get('subscribe')?.sessionId
    const tell = (event: EngineEvent) => notifications.emit('engine', event)
    try {
      for (const [call, params] of standing) await client.call(call, params)
      if (sessionId === undefined) return
      tell({ type: 'session', session: await client.getSession({ sessionId }) })
      for (const session of await client.listChildren({ sessionId })) {
        if (!session.child?.outcome) tell({ type: 'session', session })
      }
    } catch (error) {
      if (failureOf(error).code !== 'not_found') throw error
      if (sessionId !== undefined) tell({ type: 'session_removed', sessionId })
    }
  }

  function giveUp(cause: string): void {
    link.close()
    const error = new CallError({ code: 'unreachable', message: `Gave up on ${name}. ${cause}` })
    ready.promise.catch(() => {})
    ready.reject(error)
    lost.resolve(error)
  }

  function lose(fault: HostFault, retryAt: number): void {
    if (!outage) {
      if (performance.now() - connectedAt > STEADY_MS) downMs = 0
      const timer = setTimeout(() => giveUp(outage?.fault.message ?? ''), patienceMs - downMs)
      outage = { since: performance.now(), timer, fault }
      ready = Promise.withResolvers()
      remark('yellow', `${process.stderr.isTTY ? '\n' : ''}${fault.message} Connecting again…`)
    }
    outage.fault = fault
    if (retryAt - Date.now() > MAX_DELAY_MS) giveUp(new HostError(fault).message)
  }

  async function regain(client: Client): Promise<void> {
    adopt(client)
    try {
      await restore(client)
    } catch (error) {
      const { code, message } = failureOf(error)
      return code === 'link_lost' || code === 'unreachable' ? undefined : giveUp(message)
    }
    if (!outage || link.client !== client) return
    clearTimeout(outage.timer)
    connectedAt = performance.now()
    downMs += connectedAt - outage.since
    outage = null
    remark('dim', `Connected to ${name} again.`)
    ready.resolve(client)
  }

  link.onState((state) => {
    if (state.status === 'unreachable') lose(state.fault, state.retryAt)
    if (state.status === 'connected' && link.client) void regain(link.client)
  })
  if (link.client) {
    adopt(link.client)
    ready.resolve(link.client)
  }

  const channel: Channel & Pick<Client, 'close'> = {
    async call(call, params) {
      for (;;) {
        if (outage && NOW_OR_NEVER.has(call)) {
          throw new CallError({ code: 'unreachable', message: `The link to ${name} is down.` })
        }
        const client = await ready.promise
        try {
          const result = await client.call(call, params)
          if (STANDING.has(call)) standing.set(call, params as { sessionId: string })
          return result
        } catch (error) {
          const { code } = failureOf(error)
          if (code === 'link_lost' && !mayRepeat(call, params)) {
            const message = `The link to ${name} was lost before it answered. That may have taken effect, so it was not sent again.`
            throw new CallError({ code, message }, { cause: error })
          }
          if (code !== 'link_lost' && code !== 'unreachable') throw error
          // By the next turn the link has told of its loss.
          await new Promise(setImmediate)
          if (link.client === client) throw error
        }
      }
    },
    on(event, listener) {
      notifications.on(event, listener)
      return () => void notifications.off(event, listener)
    },
    close() {
      clearTimeout(outage?.timer)
      link.close()
    },
  }
  return { client: withMethods<EngineCalls, typeof channel>(channel), lost: lost.promise }
}
