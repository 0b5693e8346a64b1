/** A configured MCP server over time: it connects when needed, and again after a fault. */

import { coalesce } from '../../../shared/coalesce.ts'
import { messageOf, UserError } from '../../../shared/errors.ts'
import type { McpServerStatus } from '../../../shared/model/mcp.ts'
import { oneLine } from '../../../shared/text.ts'
import type { Reservation } from '../permissions/sandbox/sandbox.ts'
import type { Environment } from '../system/child-environment.ts'
import { untilAborted } from '../system/until-aborted.ts'
import type { Connection } from './client.ts'
import { isRemote, type ServerEntry, targetOf, withVariables } from './config.ts'
import type { RemotePrompt, RemoteResource, RemoteTool } from './listings.ts'
import { type Account, accountFor, type AccountHost } from './oauth/account.ts'
import { adviceFor } from './placement.ts'

/** How long after a server's start a step waits for its tools. They join a later step otherwise. */
const PATIENCE_MS = 10_000
/** How long its tools wait for its prompts and resources. */
const EXTRAS_PATIENCE_MS = 3000
const RETRY_AFTER_MS = 60_000
const IDLE_MS = 2 * 3_600_000
const MAX_TOOLS = 200

export interface ServerHost extends AccountHost {
  environment(): Promise<Environment>
  reserveSandbox(folder: string): Promise<Reservation>
  apartFrom(folder: string, env: Environment): Promise<{ folder: string; env: Environment }>
  onChange(): void
}

/** What a server last offered. It outlasts a fault, since a change of tools costs a session its prompt cache. */
export interface Offers {
  tools: RemoteTool[]
  leftOut: string[]
  prompts: RemotePrompt[]
  resources: RemoteResource[]
  /** Stays true once it is, for the same reason. */
  hasResources: boolean
  instructions: string
  revision?: string
}

/** One try at connecting. News from any but the current one is ignored. */
interface Attempt {
  opened: Promise<Connection>
  connection?: Connection
}

export type McpServer = ReturnType<typeof createServer>

export function createServer(entry: ServerEntry, folder: string, host: ServerHost) {
  const atRest = entry.off ? 'off' : 'idle'
  const offers: Offers = {
    tools: [],
    leftOut: [],
    prompts: [],
    resources: [],
    hasResources: false,
    instructions: '',
  }
  let state: McpServerStatus['state'] = atRest
  let error: string | null = null
  let account: Account | null = null
  let current: Attempt | undefined
  let listed: Promise<unknown> = Promise.resolve()
  let closed: Promise<unknown> = Promise.resolve()
  let failure: { at: number; token?: string } = { at: 0 }
  let idleTimer: NodeJS.Timeout | undefined
  let isRetired = false

  const token = () => account?.read().tokens?.access
  const hasNewSignIn = () => state === 'failed' && ![undefined, failure.token].includes(token())

  function become(next: typeof state, problem = error): void {
    state = next
    error = problem
    host.onChange()
  }

  function disconnect(): Promise<unknown> {
    closed = Promise.all([closed, current?.connection?.close()])
    current = undefined
    return closed
  }

  function connect(): Promise<Connection> {
    clearTimeout(idleTimer)
    idleTimer = setTimeout(close, IDLE_MS).unref()
    if (current) return current.opened
    const { promise: opened, resolve } = Promise.withResolvers<Connection>()
    const attempt: Attempt = { opened }
    current = attempt
    const fail = (message: string) => {
      if (current !== attempt) return
      void disconnect()
      failure = { at: Date.now(), token: token() }
      become('failed', message)
    }
    become('connecting')
    resolve(open(attempt, fail))
    opened.catch((cause) => fail(messageOf(cause)))
    return opened
  }

  async function configure() {
    const env = await host.environment()
    const config = withVariables(entry, env, folder)
    account = 'url' in config ? accountFor(config, host) : null
    return { config, env, account }
  }

  async function open(attempt: Attempt, onFault: (message: string) => void) {
    if (entry.off || isRetired) throw new UserError('It was switched off, changed or removed.')
    const [{ createConnection }, { config, env }] = await Promise.all([
      import('./client.ts'),
      configure(),
    ])
    const site = entry.place === 'apart' ? await host.apartFrom(folder, env) : { folder, env }
    if (current !== attempt) throw new UserError('It was closed while it started.')

    let listings = 0
    const listTools = async (alongside?: Promise<unknown>) => {
      const mine = ++listings
      const [found] = await Promise.all([connection.listTools(), alongside])
      if (current !== attempt || (mine < listings && state === 'ready')) return
      Object.assign(offers, sortOut(found))
      become('ready', null)
    }
    const listExtras = coalesce(
      () => readExtras(connection),
      () => {},
    )
    const connection = createConnection(config, {
      ...host,
      ...site,
      name: entry.name,
      account,
      reserve: entry.place === 'sandbox' ? () => host.reserveSandbox(folder) : undefined,
      advice: adviceFor(entry),
      onFault,
      onListChanged: (list) =>
        list === 'tools'
          ? waitFor(listTools().catch((cause) => become(state, messageOf(cause))))
          : void listExtras(),
    })
    attempt.connection = connection
    await connection.open()
    const { mayHaveResources, ...about } = connection.about()
    Object.assign(offers, about)
    const extras = untilAborted(listExtras(), AbortSignal.timeout(EXTRAS_PATIENCE_MS))
    await listTools(extras.catch(() => (offers.hasResources ||= mayHaveResources)))
    return connection
  }

  /** A server that cannot list these still has its tools. */
  async function readExtras(connection: Connection): Promise<void> {
    const [prompts, found] = await Promise.all([
      connection.listPrompts().catch(() => null),
      connection.listResources(unwatched()).catch(() => null),
    ])
    offers.prompts = prompts ?? offers.prompts
    offers.resources = found?.resources ?? offers.resources
    offers.hasResources ||= found !== null && found.resources.length + found.templates.length > 0
    host.onChange()
  }

  function waitFor(work: Promise<unknown>): void {
    const patiently = untilAborted(work, AbortSignal.timeout(PATIENCE_MS)).catch(() => {})
    listed = Promise.all([listed, patiently]).then(() => {})
  }

  async function close(): Promise<void> {
    clearTimeout(idleTimer)
    const closing = disconnect()
    become(atRest, null)
    await closing
  }

  /** Starts the server where that is due, and gives what is known of it so far. */
  function start(): Offers {
    if (state === 'off') return offers
    if (state === 'idle' || hasNewSignIn()) waitFor(connect())
    else if (state !== 'failed' || Date.now() - failure.at > RETRY_AFTER_MS) void connect()
    current?.connection?.refresh()
    return offers
  }

  function signInState(): McpServerStatus['signIn'] {
    const { tokens, challenge } = account?.read() ?? {}
    if (challenge) return challenge.isForMore ? 'more' : 'needed'
    return tokens && 'done'
  }

  return {
    name: entry.name,
    entry,
    start,
    close,
    hasNewSignIn,
    /** For good: a call that was prepared earlier does not start it again. */
    retire() {
      isRetired = true
      return close()
    },
    /** Null where it cannot have a sign-in. */
    account: async () => (await configure()).account,

    /** Like `start`, but waits a while, unless the server has failed before. */
    async offers(): Promise<Offers> {
      start()
      // A server may announce more tools while the first list is on its way.
      for (let round = 0; round < 2; round += 1) await listed
      return offers
    },

    /** `send` resolves to null where the server has forgotten the connection, and gets a new one. */
    async request<Result>(
      signal: AbortSignal,
      send: (connection: Connection) => Promise<Result | null>,
    ): Promise<Result> {
      for (let attempt = 0; attempt < 2; attempt += 1) {
        const connection = await untilAborted(connect(), signal)
        const result = await send(connection).catch((cause: unknown) => {
          // It may have asked for a sign-in.
          host.onChange()
          throw cause
        })
        if (result) return result
        if (current?.connection === connection) void disconnect()
      }
      throw new UserError('It does not keep the session that it opened.')
    },

    status: (): McpServerStatus => ({
      name: entry.name,
      source: entry.source,
      target: targetOf(entry),
      ...(isRemote(entry) && { remote: true }),
      ...(entry.place === 'sandbox' && { confined: true }),
      ...(entry.place === 'apart' && { apart: true }),
      ...(entry.off === 'entry' && entry.source === 'workspace' && { offInFile: true }),
      state,
      error,
      signIn: signInState(),
      revision: offers.revision,
      tools: offers.tools.map(({ name, description }) => ({
        name,
        description: oneLine(description, 200),
      })),
      leftOut: offers.leftOut,
      prompts: offers.prompts.length,
      resources: offers.resources.length,
    }),
  }
}

/** For a request that belongs to no call, so that nobody sees its progress or can be asked. */
export const unwatched = (signal = new AbortController().signal) => ({ signal, onOutput() {} })

function sortOut(found: RemoteTool[]): Pick<Offers, 'tools' | 'leftOut'> {
  const tasks = found.filter(({ execution }) => execution?.taskSupport === 'required')
  const usable = found.filter((tool) => !tasks.includes(tool))
  const leftOut = [
    ...tasks.map(({ name }) => `${name}: it runs only as a task`),
    ...usable.slice(MAX_TOOLS).map(({ name }) => `${name}: it is past the first ${MAX_TOOLS}`),
  ]
  return { tools: usable.slice(0, MAX_TOOLS), leftOut }
}
