/** The engine's end of a stream. Whatever the peer does ends, at worst, its own connection. */

import { setImmediate as nextTurn, setTimeout as delay } from 'node:timers/promises'
import { type Failure, failureOf } from '../../shared/errors.ts'
import { megabytes } from '../../shared/input-limits.ts'
import { isRecord } from '../../shared/json.ts'
import { type Client, PROTOCOL_VERSION } from '../../shared/protocol/client.ts'
import type { EngineEvent } from '../../shared/protocol/events.ts'
import { createLineWriter, linesOf, type Streams } from './lines.ts'
import { encode, errorMessage, INVALID_REQUEST, MAX_MESSAGE_BYTES, PING } from './messages.ts'
import { BadRequest, parseRequest, type Request } from './requests.ts'
import { paceScreens } from './screens.ts'
import { patienceInWords, startWatchdog, type Watchdog } from './watchdog.ts'

/** Past these, a client's further calls stay unread until there is room. */
const MAX_OPEN_CALLS = 256
const MAX_OPEN_BYTES = 64 * 1024 * 1024
/** The largest message, and what may come while it travels. */
const MAX_BACKLOG_BYTES = MAX_MESSAGE_BYTES + MAX_OPEN_BYTES
/** Past this, terminal output waits, and only its latest is kept. */
const MAX_SCREEN_BACKLOG_BYTES = 64 * 1024
/** Other clients get their turn after this many lines. */
const LINES_A_TURN = 32
const READER_BEAT_MS = 6000
const BEAT_RANGE_MS = { min: 20, max: 60_000 }
/** For the answers to a client that has ended its input, as `echo … | reprise relay` does. */
const LAST_ANSWERS_MS = 2000
/** For a peer to read why it was dismissed. */
const LINGER_MS = 30_000

export interface Served {
  /** Null if the peer left by itself. */
  ended: Promise<Failure | null>
  /** Waits for the calls that are open now, which go on when the peer has left. */
  answered(): Promise<unknown>
  /** Sends an event that is not the engine's own. */
  tell(event: EngineEvent): void
  /** Tells the peer why, and resolves once the streams have closed. */
  end(why: Failure): Promise<void>
}

interface ServeOptions {
  /** `initialize` has been answered, and notifications flow. */
  onGreeted?: () => void
  /** Five of these without taking a byte end a peer that has stopped reading. */
  readerBeatMs?: number
}

/** Closes `client` when the connection ends. */
export function serveOver(
  { input, output }: Streams,
  client: Client,
  { onGreeted, readerBeatMs = READER_BEAT_MS }: ServeOptions = {},
): Served {
  const ended = Promise.withResolvers<Failure | null>()
  const closed = new Promise<void>((resolve) => output.once('close', resolve))
  const open = new Set<Promise<unknown>>()
  let openBytes = 0
  let isOver = false
  let isGreeted = false
  /** While its lines are left unread, a peer's silence means nothing. */
  let isHeldBack = false
  let onRoom: (() => void) | undefined
  let pulse: Watchdog | undefined

  const reader: Watchdog = startWatchdog({
    beatMs: readerBeatMs,
    onBeat: () => writer.backlog === 0 && reader.feed(),
    onSilence: () => drop(`This client has read nothing for ${patienceInWords(readerBeatMs)}.`),
  })
  const writer = createLineWriter(output, () => {
    reader.feed()
    screens.drain()
    onRoom?.()
  })
  const screens = paceScreens(
    () => writer.backlog <= MAX_SCREEN_BACKLOG_BYTES,
    (data) => notify('terminal', data),
  )

  function end(why: Failure | null, last = why && errorMessage(null, why)): void {
    if (isOver) return
    isOver = true
    client.close()
    reader.stop()
    pulse?.stop()
    if (last) writer.write(encode(last))
    writer.end()
    onRoom?.()
    const linger = setTimeout(() => [input, output].forEach((it) => it.destroy()), LINGER_MS)
    void closed.then(() => clearTimeout(linger))
    linger.unref()
    ended.resolve(why)
  }

  function drop(message: string): void {
    if (!isOver) writer.discard()
    end({ code: 'link_lost', message })
  }

  /** Throws for a message that is too large. */
  function send(message: object): void {
    if (isOver) return
    writer.write(encode(message))
    if (writer.backlog > MAX_BACKLOG_BYTES) {
      drop(`This client has fallen more than ${megabytes(MAX_BACKLOG_BYTES)} behind.`)
    }
  }

  function notify(method: string, params?: unknown): void {
    try {
      send({ method, params })
    } catch (error) {
      end(failureOf(error))
    }
  }

  /** A peer is held to a beat only once it has asked for one, so a simple script needs none. */
  function keepBeat(params: unknown): void {
    if (pulse || !isRecord(params) || typeof params.beatMs !== 'number') return
    const beatMs = Math.min(Math.max(params.beatMs, BEAT_RANGE_MS.min), BEAT_RANGE_MS.max)
    pulse = startWatchdog({
      beatMs,
      onBeat() {
        if (isHeldBack) pulse?.feed()
        notify(PING)
      },
      onSilence: () => drop(`This client has said nothing for ${patienceInWords(beatMs)}.`),
    })
  }

  async function answer({ id, method, params }: Request): Promise<void> {
    try {
      const result = method === PING ? null : ((await client.call(method, params)) ?? null)
      if (id !== undefined) send({ id, result })
    } catch (error) {
      if (id !== undefined) send(errorMessage(id, failureOf(error)))
    }
  }

  /** Nothing that follows is read until the versions are known to agree. */
  async function greet(request: Request): Promise<void> {
    const { id, method, params } = request
    const version = isRecord(params) ? params.version : undefined
    if (method !== 'initialize' || typeof version !== 'number') {
      const message = `The first call must be "initialize", with { "version": ${PROTOCOL_VERSION} }.`
      throw new BadRequest(message, INVALID_REQUEST, id)
    }
    if (version !== PROTOCOL_VERSION) {
      const message = `This server speaks version ${PROTOCOL_VERSION} of the protocol, and the client version ${version}: update the older of the two. If that is the server, then run \`reprise serve --stop\` on its machine.`
      const why: Failure = { code: 'version_mismatch', message }
      return end(why, errorMessage(id ?? null, why))
    }
    await answer(request)
    if (isOver) return
    isGreeted = true
    for (const name of ['engine', 'feed'] as const) {
      client.on(name, (data) => notify(name, data))
    }
    client.on('terminal', screens.take)
    onGreeted?.()
  }

  async function take(line: Buffer): Promise<void> {
    const request = parseRequest(line)
    if (!request) return
    if (request.method === PING && request.id === undefined) return keepBeat(request.params)
    if (!isGreeted) return greet(request)
    const { length } = line
    const answering = answer(request).finally(() => {
      open.delete(answering)
      openBytes -= length
      onRoom?.()
    })
    open.add(answering)
    openBytes += length
  }

  const isFull = () =>
    !isOver && (open.size >= MAX_OPEN_CALLS || openBytes + writer.backlog > MAX_OPEN_BYTES)

  async function read(): Promise<void> {
    let count = 0
    for await (const line of linesOf(input, () => pulse?.feed())) {
      if (isOver) return
      isHeldBack = true
      await take(line)
      while (isFull()) await new Promise<void>((resolve) => (onRoom = resolve))
      if (++count % LINES_A_TURN === 0) await nextTurn()
      isHeldBack = false
    }
    pulse?.stop()
    await Promise.race([Promise.all(open), delay(LAST_ANSWERS_MS, null, { ref: false })])
  }

  function refuse(error: unknown): void {
    const why = failureOf(error)
    const { id = null, number = INVALID_REQUEST } = error instanceof BadRequest ? error : {}
    end(why, errorMessage(id, why, number))
  }

  input.on('error', () => {})
  output.on('error', () => end(null))
  void closed.then(() => end(null))
  // What a dismissed peer still sends is thrown away: closing on it would lose it the reason.
  void read()
    .then(() => end(null), refuse)
    .finally(() => input.resume())

  return {
    ended: ended.promise,
    answered: () => Promise.all(open),
    tell: (event) => notify('engine', event),
    end(why) {
      end(why)
      return closed
    },
  }
}
