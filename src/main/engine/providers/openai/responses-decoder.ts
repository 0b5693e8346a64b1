/**
 * Turns the events of a Responses stream into deltas. An item's content may come in pieces, with its
 * end, or only with the end of the response: whatever has not come yet is taken from each.
 */

import { type Fields, isRecord, recordOf, recordsIn } from '../../../../shared/json.ts'
import type { ReplyDelta } from '../../../../shared/model/deltas.ts'
import type { Ending } from '../../../../shared/model/endings.ts'
import type { ReplyEnd } from '../../policy/model.ts'
import { type Decoder, ServerError } from '../wire/api.ts'
import { malformed, stringOr } from '../wire/fields.ts'
import { argumentsIn, blockWriter, type Writing } from './block-writer.ts'
import { usageDelta } from './usage.ts'

interface Item {
  type: unknown
  /** Its `output_index`, which some servers leave out. */
  position: unknown
  /** As it was last described. */
  fields: Fields
  writing?: Writing
  /** Which part of the reasoning is being written. */
  part?: string
  isDone?: boolean
  isSealed?: boolean
}

/** The type of item that each piece belongs to. */
const PIECES = new Map<unknown, string>([
  ['response.output_text.delta', 'message'],
  ['response.refusal.delta', 'message'],
  ['response.reasoning_summary_text.delta', 'reasoning'],
  ['response.reasoning_text.delta', 'reasoning'],
  ['response.reasoning.delta', 'reasoning'],
  ['response.function_call_arguments.delta', 'function_call'],
])

const UNDER_WAY = ['queued', 'in_progress']
const EXPECTED = /^(response\.|keep.?alive$|ping$)/

export function responsesDecoder(emit: (delta: ReplyDelta) => void): Decoder {
  const write = blockWriter(emit)
  const items: Item[] = []
  let hasRefused = false

  function add(type: unknown, position: unknown, fields: Fields): Item {
    const item = { type, position, fields }
    items.push(item)
    return item
  }

  /** Some gateways give an item another id in every event, so an id that is unknown proves nothing. */
  function itemFor(type: unknown, position: unknown, ...ids: unknown[]): Item {
    const open = items.filter((item) => item.type === type && !item.isDone)
    const byName = items.findLast(isNamed(type, ids))
    const placed = open.findLast((item) => position === undefined || item.position === position)
    const isRepeated = byName?.position === position
    const found = byName?.isDone ? (placed ?? (isRepeated ? byName : null)) : (byName ?? placed)
    return found ?? add(type, position, { id: ids[0] })
  }

  function writingOf(item: Item): Writing {
    if (item.writing) return item.writing
    const { type, fields } = item
    const { id, call_id: callId, name, phase } = fields
    if (type === 'reasoning') return (item.writing = write.thinking())
    if (type === 'message') item.writing = write.text()
    else if (typeof name === 'string' && name) item.writing = write.call(stringOr(callId, ''), name)
    else throw malformed('a tool call without a name')
    if (id || phase) item.writing.echo({ bound: { id }, ...(phase ? { lasting: { phase } } : {}) })
    return item.writing
  }

  function extend(type: string, event: Fields) {
    const text = stringOr(event.delta, '')
    if (!text) return
    hasRefused ||= event.type === 'response.refusal.delta'
    const item = itemFor(type, event.output_index, event.item_id)
    // Its name may come only with its end, which has the arguments too.
    if (type === 'function_call' && !item.fields.name) return
    const writing = writingOf(item)
    if (type === 'reasoning') {
      const part = `${event.type} ${event.summary_index ?? event.content_index}`
      if (writing.text && part !== item.part) writing.append('\n\n')
      item.part = part
    }
    writing.append(text)
  }

  function catchUp(item: Item, whole: string) {
    const written = item.writing?.text ?? ''
    if (whole.length > written.length && whole.startsWith(written)) {
      writingOf(item).append(whole.slice(written.length))
    }
  }

  function complete(item: Item, fields: Fields) {
    item.fields = { ...item.fields, ...fields }
    const parts = recordsIn(fields.content)
    if (item.type === 'reasoning') {
      const summary = recordsIn(fields.summary)
      catchUp(item, textIn(summary.length > 0 ? summary : parts, '\n\n'))
      seal(item, fields)
    } else if (item.type === 'message') {
      hasRefused ||= parts.some(({ type }) => type === 'refusal')
      catchUp(item, textIn(parts, ''))
      if (fields.phase && !item.isDone) item.writing?.echo({ lasting: { phase: fields.phase } })
    } else if (item.type === 'function_call') {
      writingOf(item)
      catchUp(item, argumentsIn(fields.arguments))
    } else {
      item.writing ??= write.other({ ...fields, type: stringOr(item.type, 'item') })
    }
    item.isDone = true
    if (fields.status !== 'incomplete') item.writing?.close()
  }

  /** The first whole `encrypted_content` counts: it differs each time, and at the start is a stub. */
  function seal(item: Item, { status: _status, ...fields }: Fields) {
    const writing = writingOf(item)
    // Without content it only points to what the server was told not to store.
    const hasContent = fields.encrypted_content || textIn(recordsIn(fields.content), '')
    if (item.isSealed || !hasContent) return
    item.isSealed = Boolean(fields.encrypted_content)
    writing.echo({ bound: { item: fields } })
  }

  function finish(response: Fields, status: string): ReplyEnd {
    if (isRecord(response.usage)) emit(usageDelta(response.usage))
    if (status === 'failed' || status === 'cancelled') {
      const said = `The response has ${status === 'failed' ? status : 'been cancelled'}`
      throw new ServerError(said, { body: { error: response.error }, headers: new Headers() })
    }
    const unmatched = new Set(items)
    for (const fields of recordsIn(response.output)) {
      const { type, id, call_id: callId } = fields
      const ofType = [...unmatched].filter((item) => item.type === type)
      const item = ofType.find(isNamed(type, [id, callId])) ?? ofType[0] ?? add(type, undefined, {})
      unmatched.delete(item)
      complete(item, fields)
    }
    if (status === 'incomplete') {
      const reason = stringOr(recordOf(response.incomplete_details).reason, status)
      return reason === 'content_filter'
        ? { stopReason: reason, ending: 'refused', detail: reason }
        : { stopReason: reason, ending: 'output_limit' }
    }
    for (const { isDone, writing } of items) if (!isDone) writing?.close()
    const ending: Ending = hasRefused ? 'refused' : 'done'
    return { stopReason: status, ending }
  }

  return {
    onEvent(event) {
      const piece = PIECES.get(event.type)
      if (piece) return void extend(piece, event)
      const fields = recordOf(event.item)
      const position = event.output_index
      switch (event.type) {
        case 'response.output_item.added': {
          const item = add(fields.type, position, fields)
          if (item.type === 'reasoning' || (item.type === 'function_call' && fields.name)) {
            writingOf(item)
          }
          break
        }
        case 'response.function_call_arguments.done': {
          const item = itemFor('function_call', position, event.item_id)
          if (item.writing) catchUp(item, argumentsIn(event.arguments))
          break
        }
        case 'response.output_text.done':
          catchUp(itemFor('message', position, event.item_id), stringOr(event.text, ''))
          break
        case 'response.output_item.done':
          complete(itemFor(fields.type, position, fields.id, fields.call_id), fields)
          break
        case 'response.completed':
        case 'response.done':
        case 'response.incomplete':
        case 'response.failed':
          return finish(recordOf(event.response), statusOf(event))
        default:
          if (!EXPECTED.test(stringOr(event.type, ''))) emit({ type: 'unknown', event })
      }
      return undefined
    },
    onWhole(response) {
      const status = stringOr(response.status, 'completed')
      const isOver = Array.isArray(response.output) && !UNDER_WAY.includes(status)
      return isOver ? finish(response, status) : undefined
    },
  }
}

const isNamed =
  (type: unknown, ids: unknown[]) =>
  ({ type: its, fields }: Item) =>
    its === type && ids.some((id) => id && (id === fields.id || id === fields.call_id))

/** Some servers end every response with `response.completed`, whatever its status. */
function statusOf({ type, response }: Fields): string {
  if (type === 'response.failed') return 'failed'
  if (type === 'response.incomplete') return 'incomplete'
  return stringOr(recordOf(response).status, 'completed')
}

const textIn = (parts: Fields[], separator: string) =>
  parts.map(({ text, refusal }) => stringOr(text ?? refusal, '')).join(separator)
