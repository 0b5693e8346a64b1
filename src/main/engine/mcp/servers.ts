/** The MCP servers of this process, and what a run or a client needs of them. */

import { randomUUID } from 'node:crypto'
import { homedir } from 'node:os'
import { UserError } from '../../../shared/errors.ts'
import { headOf } from '../../../shared/model/children.ts'
import type { McpServerStatus } from '../../../shared/model/mcp.ts'
import { DEMO, type Session } from '../../../shared/model/session.ts'
import type { Settings } from '../../../shared/model/settings.ts'
import type { McpScope } from '../../../shared/protocol/mcp.ts'
import { announce, type Core } from '../core/core.ts'
import { createSandbox, isExposedFor } from '../permissions/sandbox/sandbox.ts'
import { trustedMcpConfig } from '../permissions/trust.ts'
import { childEnvironment } from '../system/child-environment.ts'
import { createKeyedQueue } from '../system/keyed-queue.ts'
import { fetchFor } from '../system/network.ts'
import { outputFolderOf } from '../tools/output.ts'
import { isRemote, serverEntries, type ServerEntry } from './config.ts'
import type { Account } from './oauth/account.ts'
import type { SignInFlow } from './oauth/sign-in.ts'
import { apartFrom, placed } from './placement.ts'
import { createPool } from './pool.ts'
import type { McpServer } from './server.ts'

export interface McpServers {
  /** Starts none of them. A session of the demo has none. */
  serversOf(session: Session, settings: Settings): Promise<McpServer[]>
  /** Until `gone` aborts. They win over the session's other servers of one name. */
  lend(sessionId: string, entries: ServerEntry[], gone: AbortSignal): void
  list(scope: McpScope): Promise<McpServerStatus[]>
  /** Starts the named server, or starts it again. */
  connect(scope: McpScope, name: string): Promise<void>
  /** The sign-in lasts until `gone` aborts, at most. */
  beginSignIn(
    scope: McpScope,
    name: string,
    gone: AbortSignal,
  ): Promise<{ id: string; url: string }>
  signIn(id: string): SignInFlow | undefined
  signOut(scope: McpScope, name: string): Promise<void>
  close(): Promise<void>
}

const signing = () => import('./oauth/sign-in.ts')

export function createMcpServers(core: Core): McpServers {
  const { home, env } = core
  /** By folder, the last session to need its servers. One that is confined gets that session's sandbox. */
  const users = new Map<string, Session>()
  /** By the session that heads a family. */
  const loans = new Map<string, ServerEntry[]>()
  const signIns = new Map<string, SignInFlow>()
  const tokenWork = createKeyedQueue()
  const environment = () => childEnvironment(env, core.settings(), core.alert)
  const pool = createPool({
    home,
    environment,
    tokenWork,
    apartFrom: (folder, variables) => apartFrom(core, userOf(folder), variables),
    async reserveSandbox(folder) {
      const session = userOf(folder)
      const sandbox = createSandbox(core, () => session, outputFolderOf(home, session.id))
      return sandbox.reserve({ files: 'workspace', network: true })
    },
    fetch: (input, init) => fetchFor(core.settings(), env)(input, init),
    onChange: () => core.emit({ type: 'changed', topic: 'mcp' }),
  })

  function userOf(folder: string): Session {
    const session = users.get(folder)
    if (!session) throw new UserError('No session works in its folder.')
    return session
  }

  async function serversOf(session: Session, settings: Settings): Promise<McpServer[]> {
    const { workspace, folder } = session
    const entries = serverEntries(settings, workspace, trustedMcpConfig(home, workspace, folder))
    const borrower = headOf(session.id)
    const isExposed =
      (entries.length > 0 || loans.has(borrower)) && (await isExposedFor(core, session))
    const variables = isExposed ? await environment() : null
    if (variables) users.set(folder, session)
    const place = (entry: ServerEntry) => (variables ? placed(entry, session, variables) : entry)
    const shared = pool.serversFor(folder, entries.map(place))
    const lent = loans.get(borrower)
    if (!lent) return shared
    return [
      ...shared.filter((server) => !lent.some(({ name }) => name === server.name)),
      ...pool.serversFor(folder, lent.map(place), borrower),
    ]
  }

  function lend(sessionId: string, entries: ServerEntry[], gone: AbortSignal): void {
    const borrower = headOf(sessionId)
    if (gone.aborted) return
    loans.set(borrower, entries)
    gone.addEventListener('abort', () => {
      if (loans.get(borrower) !== entries) return
      loans.delete(borrower)
      pool.retireAllOf(borrower)
    })
  }

  async function serversIn({ sessionId, workspace }: McpScope): Promise<McpServer[]> {
    const settings = core.settings()
    if (sessionId) return serversOf(await core.store.getSession(sessionId), settings)
    const file = workspace ? trustedMcpConfig(home, workspace) : null
    return pool.serversFor(homedir(), serverEntries(settings, workspace, file))
  }

  const find = async (scope: McpScope, name: string) =>
    (await serversIn(scope)).find((server) => server.name === name)

  async function restart(server: McpServer): Promise<void> {
    await server.close()
    await server.offers()
  }

  async function withAccount(scope: McpScope, name: string): Promise<[McpServer, Account]> {
    const server = await find(scope, name)
    if (!server) throw new UserError(`There is no MCP server "${name}".`, { code: 'not_found' })
    const account = await server.account()
    if (account) return [server, account]
    const why = isRemote(server.entry) ? 'has its token in a header' : 'is a program'
    throw new UserError(`The MCP server ${name} ${why}, and so has no sign-in.`)
  }

  return {
    serversOf: async (session, settings) =>
      session.options.provider === DEMO ? [] : serversOf(session, settings),
    lend,
    async list(scope) {
      const servers = await serversIn(scope)
      for (const server of servers) if (server.hasNewSignIn()) server.start()
      return servers.map((server) => server.status())
    },
    async connect(scope, name) {
      const server = await find(scope, name)
      // Only a session says where a workspace's program may run.
      if (!scope.sessionId && server?.entry.source === 'workspace' && !isRemote(server.entry)) {
        throw new UserError(`The MCP server ${name} starts only with a session.`)
      }
      if (server) await restart(server)
    },
    async beginSignIn(scope, name, gone) {
      const [server, account] = await withAccount(scope, name)
      // Its refusal says where to sign in, and for what.
      await server.offers()
      const { state, error, signIn } = server.status()
      if (state === 'failed' && error && !signIn) throw new UserError(error)
      const flow = await (await signing()).beginSignIn(account)
      const done = flow.done.then(async () => {
        await restart(server)
        await announce(core, 'mcp')
      })
      done.catch(() => {})
      const id = randomUUID()
      signIns.set(id, { ...flow, done })
      const forget = () => {
        flow.cancel()
        signIns.delete(id)
      }
      if (gone.aborted) forget()
      else gone.addEventListener('abort', forget)
      return { id, url: flow.url }
    },
    signIn: (id) => signIns.get(id),
    async signOut(scope, name) {
      const [server, account] = await withAccount(scope, name)
      await server.close()
      await (await signing()).signOut(account)
      await announce(core, 'mcp')
    },
    async close() {
      for (const flow of signIns.values()) flow.cancel()
      await pool.close()
      await tokenWork.idle()
    },
  }
}
