/** The client's end of a stream: a `Client` whose engine is in another process. */

import { EventEmitter } from 'node:events'
import { setImmediate as nextTurn } from 'node:timers/promises'
import { CallError, type Failure, failureOf, isErrorCode, messageOf } from '../../shared/errors.ts'
import { isRecord, parseJson } from '../../shared/json.ts'
import { type Channel, type Client, withMethods } from '../../shared/protocol/client.ts'
import type { EngineCalls } from '../../shared/protocol/index.ts'
import { watchLag } from './lag.ts'
import { createLineWriter, linesOf, type Streams } from './lines.ts'
import { encode, PING } from './messages.ts'
import { patienceInWords, startWatchdog } from './watchdog.ts'

const BEAT_MS = 4000
const FIRST_WORDS = '{"jsonrpc"'
const NOTIFICATIONS = new Set(['engine', 'feed', 'terminal'])

/** Each gives the value to pass on, or throws. */
interface Check {
  /** A refusal fails that call. */
  checkResult(name: string, value: unknown): unknown
  /** A refusal ends the connection, as what follows would have a gap. Undefined skips the message. */
  checkNotification(name: string, value: unknown): unknown
}

export interface ConnectOptions {
  check?: Check | undefined
  /** How often each end says that it is alive. Five beats of silence end the connection. */
  beatMs?: number | undefined
  /** A call has waited for about two seconds because of the link, or that is over. */
  onLag?: ((isLagging: boolean) => void) | undefined
}

export type RemoteClient = Client & {
  /** Why the connection ended. Its open calls then fail with `link_lost`, and later ones with `unreachable`. */
  ended: Promise<Failure>
}

interface OpenCall {
  name: string
  resolve(result: unknown): void
  reject(error: CallError): void
}

/** The caller makes `initialize` first. The end of the connection ends `output`. */
export function connectOver(
  { input, output }: Streams,
  { check, beatMs = BEAT_MS, onLag }: ConnectOptions = {},
): RemoteClient {
  const notifications = new EventEmitter().setMaxListeners(0)
  const writer = createLineWriter(output)
  const open = new Map<unknown, OpenCall>()
  const ended = Promise.withResolvers<Failure>()
  let why: Failure | undefined
  let lastId = 0

  const ping = () => writer.write(encode({ method: PING, params: { beatMs } }))
  const watchdog = startWatchdog({
    beatMs,
    onBeat: ping,
    onSilence: () => end(lost(`The server has said nothing for ${patienceInWords(beatMs)}.`)),
  })

  function end(failure: Failure): void {
    if (why) return
    why = failure
    watchdog.stop()
    writer.end()
    ended.resolve(failure)
    for (const call of open.values()) call.reject(new CallError(lost(failure.message)))
    open.clear()
  }

  async function settle(call: OpenCall, message: Record<string, unknown>): Promise<void> {
    try {
      if ('error' in message) throw new CallError(failureIn(message.error))
      const { result } = message
      call.resolve(check ? await check.checkResult(call.name, result) : result)
    } catch (error) {
      call.reject(new CallError(failureOf(error), { cause: error }))
    }
    // As within one process, whoever awaits a result goes on before the next message is heard.
    await nextTurn()
  }

  async function notify(name: string, params: unknown): Promise<void> {
    const data = check ? await check.checkNotification(name, params) : params
    if (data === undefined || why) return
    try {
      notifications.emit(name, data)
    } catch (error) {
      // A listener's fault is not the connection's.
      process.nextTick(() => {
        throw error
      })
    }
  }

  async function receive(message: Record<string, unknown>): Promise<void> {
    const { id, method } = message
    if (typeof method === 'string') {
      // A later release may know more of them.
      if (NOTIFICATIONS.has(method)) await notify(method, message.params)
      return
    }
    if (id === null) return end(failureIn(message.error))
    const call = open.get(id)
    if (!call) throw new Error('The server answered a call that was not made.')
    open.delete(id)
    await settle(call, message)
  }

  async function read(): Promise<void> {
    let hasBegun = false
    for await (const line of linesOf(input, watchdog.feed)) {
      if (why) return
      // A login script may print anything first, with or without a newline at its end.
      const start = hasBegun ? 0 : Math.max(0, line.indexOf(FIRST_WORDS))
      const message = parseJson(line.toString('utf8', start))
      if (isRecord(message) && message.jsonrpc === '2.0') {
        hasBegun = true
        await receive(message)
      } else if (hasBegun) throw new Error('The server sent a line that is not JSON-RPC.')
    }
  }

  // What was said before a write failed is still to be read, and may give the reason.
  output.on('error', () => {})
  input.on('error', () => {})
  ping()
  read()
    .then(
      () => end(lost('The connection to the server ended.')),
      (error: unknown) => end({ code: 'internal', message: messageOf(error) }),
    )
    .finally(() => input.resume())

  async function request(name: string, params?: unknown): Promise<unknown> {
    if (why) throw new CallError({ code: 'unreachable', message: why.message })
    const id = ++lastId
    try {
      writer.write(encode({ id, method: name, params }))
    } catch (error) {
      throw new CallError(failureOf(error), { cause: error })
    }
    return new Promise((resolve, reject) => open.set(id, { name, resolve, reject }))
  }

  const watch = onLag && watchLag(() => request(PING), onLag)
  const channel: Channel & Pick<RemoteClient, 'close' | 'ended'> = {
    call: (name, params) =>
      watch && name !== 'initialize' ? watch(request(name, params)) : request(name, params),
    on(name, listener) {
      notifications.on(name, listener)
      return () => void notifications.off(name, listener)
    },
    close: () => end(lost('The connection was closed.')),
    ended: ended.promise,
  }
  return withMethods<EngineCalls, typeof channel>(channel)
}

const lost = (message: string): Failure => ({ code: 'link_lost', message })

function failureIn(error: unknown): Failure {
  const { message, data } = isRecord(error) ? error : {}
  const code = isRecord(data) ? data.code : undefined
  return {
    code: isErrorCode(code) ? code : 'internal',
    message: typeof message === 'string' ? message : 'The server failed and gave no reason.',
  }
}
