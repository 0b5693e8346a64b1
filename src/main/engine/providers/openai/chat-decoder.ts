/** Turns the chunks of a Chat Completions stream into deltas. */

import { type Fields, isRecord, recordOf, recordsIn } from '../../../../shared/json.ts'
import type { ReplyDelta } from '../../../../shared/model/deltas.ts'
import type { Ending } from '../../../../shared/model/endings.ts'
import { ModelFault, type ReplyEnd } from '../../policy/model.ts'
import { type Decoder, ServerError } from '../wire/api.ts'
import { stringOr } from '../wire/fields.ts'
import { blockWriter, type Writing } from './block-writer.ts'
import { callAssembler } from './chat-calls.ts'
import { usageDelta } from './usage.ts'

/** Any other reason is an ordinary end. Whether there are calls is told from the calls. */
const ENDINGS: [RegExp, Ending][] = [
  [/^(length|max_tokens)$/i, 'output_limit'],
  [/^model_(length|context_window_exceeded)$/, 'window_full'],
  [/malformed_function_call/i, 'unfit'],
  [/^(content_filter|refusal|safety|sensitive|recitation|prohibited_content)/i, 'refused'],
]
const FAILED = /^(error|abort|network_error|insufficient_system_resource)$/

export function chatDecoder(emit: (delta: ReplyDelta) => void): Decoder {
  const write = blockWriter(emit)
  /** What comes on the message itself is kept with this block. */
  let first: Writing | undefined
  let prose: { type: 'text' | 'thinking'; writing: Writing } | undefined
  const details: Fields[] = []
  let messageExtra: Fields | undefined
  let finishReason = ''
  let [hasUsage, hasRefused] = [false, false]

  function begin(open: () => Writing): Writing {
    prose?.writing.close()
    prose = undefined
    const writing = open()
    first ??= writing
    return writing
  }

  const calls = callAssembler((id, name) => begin(() => write.call(id, name)))

  /** Reasoning goes back in the `field` that it came in. */
  function say(type: 'text' | 'thinking', text: unknown, field?: string) {
    if (typeof text !== 'string' || !text) return
    if (prose?.type !== type) {
      prose = { type, writing: begin(write[type]) }
      if (field) prose.writing.echo({ lasting: { field } })
    }
    prose.writing.append(text)
  }

  function readReasoning(delta: Fields) {
    const added = recordsIn(delta.reasoning_details)
    for (const detail of added) addDetail(details, detail)
    const field = delta.reasoning_content ? 'reasoning_content' : 'reasoning'
    const inDetails = added.map(({ text, summary }) => stringOr(text ?? summary, '')).join('')
    say('thinking', delta[field] || inDetails, details.length > 0 ? undefined : field)
  }

  function readDelta(delta: Fields) {
    readReasoning(delta)
    say('text', delta.content)
    for (const part of recordsIn(delta.content)) {
      say('text', part.text)
      say('thinking', part.thinking, 'content')
      for (const { text } of recordsIn(part.thinking)) say('thinking', text, 'content')
    }
    say('text', delta.refusal)
    hasRefused ||= Boolean(delta.refusal)
    for (const piece of recordsIn(delta.tool_calls)) calls.add(piece)
    if (isRecord(delta.function_call)) calls.add({ index: 0, function: delta.function_call })
    if (isRecord(delta.extra_content)) messageExtra = { ...messageExtra, ...delta.extra_content }
  }

  function finish(): ReplyEnd {
    // Claude's signatures cover the conversation before them.
    const isBound = details.some(
      ({ format, signature }) => signature || stringOr(format, '').startsWith('anthropic'),
    )
    if (details.length > 0) first?.echo({ [isBound ? 'bound' : 'lasting']: { details } })
    if (messageExtra) first?.echo({ lasting: { messageExtra } })
    prose?.writing.close()
    calls.close()
    const stated = ENDINGS.find(([pattern]) => pattern.test(finishReason))?.[1]
    const ending = hasRefused ? 'refused' : (stated ?? 'done')
    const detail = stated === 'refused' && { detail: finishReason }
    return { stopReason: finishReason || '[DONE]', ending, ...detail }
  }

  function onEvent(chunk: Fields): undefined {
    const [choice = {}] = recordsIn(chunk.choices)
    // After deltas, a `message` only says them again.
    readDelta(recordOf(choice.delta ?? (first ? null : choice.message)))
    const usage = chunk.usage ?? choice.usage ?? recordOf(chunk.x_groq).usage
    if (isRecord(usage)) emit(usageDelta(usage))
    hasUsage = isRecord(usage)
    finishReason = stringOr(choice.finish_reason, '') || finishReason
    if (choice.error) {
      throw new ServerError(JSON.stringify(choice.error), {
        body: choice,
        headers: new Headers(),
      })
    }
    if (FAILED.test(finishReason)) {
      const message = `The server gave up in the middle of its reply (${finishReason}).`
      throw new ModelFault(message, { kind: 'transient' })
    }
  }

  return {
    onEvent,
    onWhole(body) {
      if (!isRecord(recordsIn(body.choices)[0]?.message)) return undefined
      onEvent(body)
      return finish()
    },
    // A stream that is cut cleanly just ends. A few servers give no reason, but end in good order.
    onEnd: (isDone) =>
      finishReason || (isDone && (hasUsage || calls.areWhole())) ? finish() : undefined,
  }
}

/** Pieces of one text share an index and a type. Encrypted ones are whole, and never joined. */
function addDetail(details: Fields[], piece: Fields): void {
  const known = details.findLast(({ index, type }) => index === piece.index && type === piece.type)
  if (!known || piece.data !== undefined || (known.signature && piece.text)) {
    details.push({ ...piece })
    return
  }
  for (const [name, value] of Object.entries(piece)) {
    const grows = (name === 'text' || name === 'summary') && typeof value === 'string'
    if (grows) known[name] = stringOr(known[name], '') + value
    else if (value) known[name] = value
  }
}
