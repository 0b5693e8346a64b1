/** The engine's one API. Every face, and every window, gets a client of its own. */

import { EventEmitter, setMaxListeners } from 'node:events'
import { CallError, failureOf, UserError } from '../../../shared/errors.ts'
import { dispatch, type Handlers } from '../../../shared/protocol/call.ts'
import {
  type Channel,
  type Client,
  PROTOCOL_VERSION,
  withMethods,
} from '../../../shared/protocol/client.ts'
import { connectionCalls, engineCalls, type EngineCalls } from '../../../shared/protocol/index.ts'
import { userFolder } from '../system/folders.ts'
import { TOOL_LABELS } from '../tools/built-in.ts'
import { changeHandlers } from './changes.ts'
import { commitHandlers } from './commits.ts'
import { contextHandlers } from './context.ts'
import { draftHandlers } from './drafts.ts'
import { importHandlers } from './imports.ts'
import { mcpHandlers } from './mcp.ts'
import { parcelHandlers } from './parcels.ts'
import { runHandlers } from './runs.ts'
import type { Caller, Services } from './services.ts'
import { sessionHandlers } from './sessions.ts'
import { settingsHandlers } from './settings.ts'
import { toolHandlers } from './tools.ts'

/** These have to answer where the database does not open. */
const BEFORE_START = new Set([
  'initialize',
  'getSettings',
  'checkHealth',
  'reviewWorkspace',
  'trustWorkspace',
  'revokeTrust',
  'describeSetup',
  'personalOffer',
  'answerPersonal',
])

export function connect(engine: Services): Client {
  const notifications = new EventEmitter().setMaxListeners(0)
  const closing = new AbortController()
  setMaxListeners(0, closing.signal)
  const caller: Caller = {
    notify: (name, data) => void (closing.signal.aborted || notifications.emit(name, data)),
    gone: closing.signal,
  }
  const stopListening = engine.on((event) => {
    if (event.type !== 'session' || !event.session.provisional) caller.notify('engine', event)
  })
  const handlers = handlersFor(engine, caller)

  const channel: Channel & Pick<Client, 'close'> = {
    async call(name, params) {
      try {
        if (!BEFORE_START.has(name)) await engine.start()
        return await dispatch(engineCalls, handlers, name, params)
      } catch (error) {
        throw new CallError(failureOf(error), { cause: error })
      }
    },
    on(name, listener) {
      notifications.on(name, listener)
      return () => void notifications.off(name, listener)
    },
    close() {
      stopListening()
      closing.abort()
    },
  }
  return withMethods<EngineCalls, typeof channel>(channel)
}

const handlersFor = (engine: Services, caller: Caller): Handlers<EngineCalls> => ({
  ...connectionHandlers(engine),
  ...changeHandlers(engine),
  ...commitHandlers(engine),
  ...contextHandlers(engine),
  ...draftHandlers(engine, caller),
  ...importHandlers(engine, caller),
  ...parcelHandlers(engine),
  ...runHandlers(engine),
  ...sessionHandlers(engine, caller),
  ...settingsHandlers(engine),
  ...toolHandlers(engine, caller),
  ...mcpHandlers(engine, caller),
})

const connectionHandlers = (engine: Services): Handlers<typeof connectionCalls> => ({
  async initialize({ version }) {
    if (version !== PROTOCOL_VERSION) {
      throw new UserError(
        `This engine speaks version ${PROTOCOL_VERSION} of the protocol, and the client version ${version}: update the older of the two.`,
        { code: 'version_mismatch' },
      )
    }
    await engine.start()
    return { version, userFolder: userFolder(engine.env), toolLabels: TOOL_LABELS }
  },
  getClientState: async ({ key }) => (await engine.store.getValue(key)) ?? null,
  setClientState: ({ key, value }) => engine.store.setValue(key, value),
})
