/** The methods of the Agent Client Protocol, version 1. */

import { isAbsolute } from 'node:path'
import {
  agent,
  type AgentConnection,
  type InitializeResponse,
  type ListSessionsRequest,
  type ListSessionsResponse,
  RequestError,
  type Stream,
} from '@agentclientprotocol/sdk'
import manifest from '../../../package.json' with { type: 'json' }
import { type ErrorCode, failureOf, UserError } from '../../shared/errors.ts'
import { headOf } from '../../shared/model/children.ts'
import type { Session } from '../../shared/model/session.ts'
import { type Client, PROTOCOL_VERSION } from '../../shared/protocol/client.ts'
import { oneLine } from '../../shared/text.ts'
import { realFolder } from '../engine/index.ts'
import type { Editor } from './editor.ts'
import { createModels } from './models.ts'
import { type OpenSession, openSession, type Terms } from './open-session.ts'

const LIST_PAGE = 100

const OFFER: InitializeResponse = {
  protocolVersion: 1,
  agentInfo: { name: 'reprise', title: 'Reprise', version: manifest.version },
  authMethods: [],
  agentCapabilities: {
    loadSession: true,
    promptCapabilities: { image: true, embeddedContext: true },
    mcpCapabilities: { http: true, sse: true },
    sessionCapabilities: { list: {}, resume: {}, close: {} },
  },
}

export function serveEditor(
  stream: Stream,
  { connect, report }: Pick<Editor, 'connect' | 'report'>,
): AgentConnection {
  const client = connect()
  const sessions = new Map<string, OpenSession>()
  /** The SDK lets no other request through until `initialize` has been answered. */
  let editor: Editor

  async function greet(capabilities: Editor['capabilities']): Promise<Editor> {
    const { toolLabels } = await client.initialize({ version: PROTOCOL_VERSION })
    const { client: peer, signal: gone } = connection
    const models = createModels(client)
    const unlessGone = (error: unknown) => void (gone.aborted || report(error))
    return { peer, gone, capabilities, toolLabels, models, connect, report: unlessGone }
  }

  async function open(sessionId: string, terms: Terms) {
    sessions.get(sessionId)?.requireNoPrompt()
    await close(sessionId)
    const session = await openSession(editor, sessionId, terms)
    // Two requests may have opened it at once.
    sessions.get(sessionId)?.close().catch(report)
    sessions.set(sessionId, session)
    // An editor drops the updates of a session until it has had the answer that names it.
    setImmediate(session.start)
    return session.opening
  }

  async function reopen(sessionId: string, terms: Terms) {
    const { id, child } = await client.getSession({ sessionId })
    if (child) throw new UserError(`This is a sub-agent: open its parent, ${headOf(id)}.`)
    if (id !== sessionId) throw new UserError(`Its id is written ${id}.`, { code: 'not_found' })
    return open(id, terms)
  }

  async function close(sessionId: string): Promise<void> {
    const session = sessions.get(sessionId)
    sessions.delete(sessionId)
    await session?.close()
  }

  function opened(sessionId: string): OpenSession {
    const session = sessions.get(sessionId)
    if (session) return session
    throw new UserError(`The session ${oneLine(sessionId, 100)} is not open: load or resume it.`, {
      code: 'not_found',
    })
  }

  const connection = agent({ name: 'reprise' })
    .onRequest(
      'initialize',
      answering(async ({ params }) => {
        editor = await greet(params.clientCapabilities ?? {})
        return OFFER
      }),
    )
    .onRequest(
      'session/new',
      answering(async ({ params: { cwd, mcpServers } }) => {
        // Editors ask for one whenever their panel opens.
        const { id } = await client.createSession({ folder: absolute(cwd), provisional: true })
        return { sessionId: id, ...(await open(id, { mcpServers })) }
      }),
    )
    .onRequest(
      'session/load',
      answering(({ params }) => reopen(params.sessionId, { ...params, replays: true })),
    )
    .onRequest(
      'session/resume',
      answering(({ params: { sessionId, mcpServers } }) => reopen(sessionId, { mcpServers })),
    )
    .onRequest(
      'session/list',
      answering(({ params }) => listSessions(client, params)),
    )
    .onRequest(
      'session/prompt',
      answering(async ({ params, signal }) => {
        const session = opened(params.sessionId)
        const stopped = session.prompt(params.prompt)
        // `$/cancel_request` aborts the signal, and so does the editor's leaving.
        const cancel = () =>
          queueMicrotask(() => void (connection.signal.aborted || session.cancel().catch(report)))
        signal.addEventListener('abort', cancel)
        return {
          stopReason: await stopped.finally(() => signal.removeEventListener('abort', cancel)),
        }
      }),
    )
    .onNotification('session/cancel', ({ params }) => {
      sessions.get(params.sessionId)?.cancel().catch(report)
    })
    .onRequest(
      'session/set_mode',
      answering(async ({ params }) => {
        await opened(params.sessionId).configure('mode', params.modeId)
        return {}
      }),
    )
    .onRequest(
      'session/set_config_option',
      answering(async ({ params: { sessionId, configId, value } }) => ({
        configOptions: await opened(sessionId).configure(configId, value),
      })),
    )
    .onRequest(
      'session/close',
      answering(async ({ params: { sessionId } }) => {
        await opened(sessionId).cancel()
        await close(sessionId)
        return {}
      }),
    )
    .connect(stream)
  return connection
}

const CODES: Partial<Record<ErrorCode, number>> = { invalid_params: -32602, not_found: -32002 }

/** The SDK would answer "Internal error", and hide the sentence that gives the cure. */
const answering =
  <Context, Result>(handler: (context: Context) => Promise<Result>) =>
  (context: Context): Promise<Result> =>
    handler(context).catch((error: unknown) => {
      if (error instanceof RequestError) throw error
      const { code, message } = failureOf(error)
      throw new RequestError(CODES[code] ?? -32603, message, { code })
    })

function absolute(cwd: string): string {
  if (isAbsolute(cwd)) return cwd
  throw new UserError('cwd must be an absolute path.', { code: 'invalid_params' })
}

/** Sorts the newest last. As a cursor it stays good while sessions come and go. */
const placeOf = ({ id, orderedAt, updatedAt }: Session) =>
  `${String(orderedAt ?? updatedAt).padStart(16, '0')}:${id}`

async function listSessions(
  client: Client,
  { cwd, cursor }: ListSessionsRequest,
): Promise<ListSessionsResponse> {
  if (cursor && !/^\d{16}:/.test(cursor)) {
    throw new UserError('That cursor is not from this list.', { code: 'invalid_params' })
  }
  const real = cwd && realOrSame(absolute(cwd))
  const found = (await client.listSessions())
    .filter(
      ({ archived, workspace, folder }) =>
        !archived && (!real || [workspace, folder].includes(real)),
    )
    .filter((session) => !cursor || placeOf(session) < cursor)
    .sort((a, b) => (placeOf(a) < placeOf(b) ? 1 : -1))
  const page = found.slice(0, LIST_PAGE)
  const last = page.at(-1)
  return {
    // Editors show only those whose cwd is spelt as their own.
    sessions: page.map(({ id, folder, title, updatedAt }) => ({
      sessionId: id,
      cwd: cwd || folder,
      title: title || null,
      updatedAt: new Date(updatedAt).toISOString(),
    })),
    ...(last && found.length > LIST_PAGE && { nextCursor: placeOf(last) }),
  }
}

/** A folder that is gone may still have sessions. */
function realOrSame(folder: string): string {
  try {
    return realFolder(folder)
  } catch {
    return folder
  }
}
