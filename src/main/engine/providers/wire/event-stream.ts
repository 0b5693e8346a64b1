/**
 * Reads a reply's events from the raw response. An SDK's own iterator hides pings, has no
 * limit on an event, loses a last event without its blank line and costs promises for every token.
 */

import { createParser, type EventSourceMessage } from 'eventsource-parser'
import { isRecord, parseJson, recordOf } from '../../../../shared/json.ts'
import { ModelFault, type ReplyEnd } from '../../policy/model.ts'
import { type Decoder, ServerError } from './api.ts'
import { malformed } from './fields.ts'

const MEGABYTE = 1024 * 1024
const MAX_EVENT_MB = 16
const MAX_STREAM_MB = 256
const LINGER_MS = 250

interface Listener extends Decoder {
  /** Any bytes, pings and comments too, show that the server is alive. */
  onBytes(): void
}

export async function readEvents(response: Response, listener: Listener): Promise<ReplyEnd> {
  const reader = response.body?.getReader()
  const decoder = new TextDecoder()
  let end: ReplyEnd | undefined
  let [events, bytes] = [0, 0]
  let isFlushing = false
  /** What has come while there is no event, as it may be a whole reply in plain JSON. */
  let unframed = ''

  const parser = createParser({
    maxBufferSize: MAX_EVENT_MB * MEGABYTE,
    onError(error) {
      if (error.type === 'max-buffer-size-exceeded') throw oversized('event', MAX_EVENT_MB)
      // Older builds of llama.cpp send an error in a field of that name.
      if (error.field === 'error' && !end) {
        parseEvent({ event: 'error', data: error.value ?? '' }, response.headers)
      }
    },
    onEvent(message) {
      if (end || !message.data) return
      if (message.data.trimEnd() === '[DONE]') {
        end = listener.onEnd?.(true)
        return
      }
      events += 1
      const event = parseEvent(message, response.headers)
      if (event) end = listener.onEvent(event)
      else if (!isFlushing) throw malformed('an event that is not JSON')
    },
  })

  while (reader && !end) {
    const { value } = await reader.read()
    if (!value) break
    listener.onBytes()
    bytes += value.length
    if (bytes > MAX_STREAM_MB * MEGABYTE) throw oversized('reply', MAX_STREAM_MB)
    const text = decoder.decode(value, { stream: true })
    parser.feed(text)
    unframed = events > 0 ? '' : unframed + text
    if (unframed.length > MAX_EVENT_MB * MEGABYTE) throw oversized('event', MAX_EVENT_MB)
  }
  isFlushing = true
  if (!end) parser.feed('\n\n')
  end ??= events > 0 ? listener.onEnd?.(false) : readWhole(unframed, response.headers, listener)
  if (!end) throw unfinished(events)
  if (reader) void release(reader)
  return end
}

function parseEvent({ event: name, data }: EventSourceMessage, headers: Headers) {
  const event = parseJson(data)
  if (isRecord(event) && name !== 'error' && event.type !== 'error' && !event.error) {
    return event.type === undefined && name ? { type: name, ...event } : event
  }
  if (name === 'error' || isRecord(event)) {
    throw new ServerError(data, { body: event, headers })
  }
  return name === 'ping' ? { type: name } : undefined
}

function readWhole(text: string, headers: Headers, decoder: Decoder): ReplyEnd | undefined {
  const body = recordOf([parseJson(text)].flat()[0])
  // An `error` that is only a string is LM Studio's answer to a wrong path.
  if (isRecord(body.error)) throw new ServerError(text, { body, headers })
  return decoder.onWhole(body)
}

/** A response that is read to its end leaves its connection free for the next request. */
async function release(reader: ReadableStreamDefaultReader): Promise<void> {
  const giveUp = setTimeout(() => void reader.cancel().catch(() => {}), LINGER_MS).unref()
  try {
    while (!(await reader.read()).done);
  } catch {
    // The reply is complete, whatever becomes of the connection.
  }
  clearTimeout(giveUp)
}

const unfinished = (events: number) =>
  events > 0
    ? new ModelFault('The reply broke off before its end.', { kind: 'transient' })
    : new ModelFault(
        'The server answered with something other than a reply: check its address, and any gateway in between.',
        { kind: 'transient' },
        { doubtsAddress: true },
      )

const oversized = (what: string, megabytes: number) =>
  new ModelFault(
    `The server sent more than ${megabytes} MB in one ${what}, which is the limit: check that it is a model server.`,
    { kind: 'invalid' },
  )
