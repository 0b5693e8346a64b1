/** Turns the events of a Messages stream into deltas. */

import { type Fields, isRecord, recordOf, recordsIn } from '../../../../shared/json.ts'
import type { OpaqueBlock, ReplyBlock } from '../../../../shared/model/blocks.ts'
import type { ReplyDelta } from '../../../../shared/model/deltas.ts'
import type { Usage } from '../../../../shared/model/usage.ts'
import type { ReplyEnd } from '../../policy/model.ts'
import type { Decoder } from '../wire/api.ts'
import { countsIn, malformed, stringOr } from '../wire/fields.ts'

/** The kind of delta that each kind of piece becomes, and the field that holds its text. */
const PIECES = new Map<
  unknown,
  { type: 'text' | 'thinking' | 'signature' | 'input'; field: string }
>([
  ['text_delta', { type: 'text', field: 'text' }],
  ['thinking_delta', { type: 'thinking', field: 'thinking' }],
  ['signature_delta', { type: 'signature', field: 'signature' }],
  ['input_json_delta', { type: 'input', field: 'partial_json' }],
])

/** A field that we made up on one of these would get the block refused when it goes back. */
const CLOSED_SHAPES = ['text', 'thinking', 'tool_use']

export function replyDecoder(emit: (delta: ReplyDelta) => void): Decoder {
  const blockTypes = new Map<number, string>()
  let started = false
  let end: ReplyEnd | undefined

  function open(index: number, block: unknown) {
    const checked = checkedBlock(block)
    blockTypes.set(index, checked.type)
    emit({ type: 'block', index, block: checked })
  }

  function extend(event: Fields) {
    const index = indexOf(event)
    const delta = recordOf(event.delta)
    const piece = PIECES.get(delta.type)
    if (!blockTypes.has(index)) {
      if (piece?.type !== 'text' && piece?.type !== 'thinking') throw malformed('a stray delta')
      open(index, { type: piece.type })
    }
    const blockType = blockTypes.get(index) ?? ''
    if (piece && (piece.type === blockType || fits(piece.type, blockType))) {
      const text = delta[piece.field]
      if (typeof text !== 'string') throw malformed('a delta without text')
      if (text) emit({ type: piece.type, index, text })
    } else if (delta.type === 'citations_delta' && blockType === 'text') {
      emit({ type: 'citation', index, citation: delta.citation })
    } else if (CLOSED_SHAPES.includes(blockType)) {
      emit({ type: 'unknown', event })
    } else {
      const { type: _type, ...fields } = delta
      emit({ type: 'fields', index, fields })
    }
  }

  function report(reported: unknown) {
    if (isRecord(reported)) emit({ type: 'usage', usage: usageOf(reported) })
  }

  function onEvent(event: Fields): ReplyEnd | undefined {
    switch (event.type) {
      case 'content_block_delta':
        extend(event)
        break
      case 'message_start':
        if (started && blockTypes.size > 0) throw malformed('a second message')
        started = true
        report(recordOf(event.message).usage)
        break
      case 'content_block_start':
        open(indexOf(event), event.content_block)
        break
      case 'content_block_stop':
        if (event.incomplete !== true) emit({ type: 'close', index: indexOf(event) })
        break
      case 'message_delta':
        end = endOf(recordOf(event.delta)) ?? end
        report(event.usage)
        break
      case 'message_stop':
        return end ?? { stopReason: 'end_turn' }
      case 'ping':
        break
      default:
        emit({ type: 'unknown', event })
    }
    return undefined
  }

  function onWhole(message: Fields): ReplyEnd | undefined {
    if (!Array.isArray(message.content)) return undefined
    report(message.usage)
    for (const [index, block] of recordsIn(message.content).entries()) {
      const { type } = block
      // Words are shown and watched as deltas.
      const isProse = type === 'text' || type === 'thinking'
      open(index, isProse ? { ...block, [type]: '' } : block)
      if (isProse) emit({ type, index, text: stringOr(block[type], '') })
      emit({ type: 'close', index })
    }
    return endOf(message) ?? { stopReason: 'end_turn' }
  }

  // Some gateways end after the stop reason, without `message_stop`.
  return { onEvent, onEnd: () => end, onWhole }
}

const fits = (piece: string, blockType: string) =>
  piece === 'signature'
    ? blockType === 'thinking'
    : piece === 'input' && blockType !== 'text' && blockType !== 'thinking'

function indexOf({ index }: Fields): number {
  if (typeof index === 'number' && Number.isInteger(index)) return index
  throw malformed('a block without an index')
}

function checkedBlock(value: unknown): ReplyBlock {
  const { type, ...fields } = recordOf(value)
  if (typeof type !== 'string') throw malformed('a block without a type')
  const block: OpaqueBlock = { type, ...fields }
  if (type === 'text' || type === 'thinking') return { ...block, [type]: stringOr(block[type], '') }
  if (type !== 'tool_use') return block
  if (typeof block.name !== 'string' || !block.name) throw malformed('a tool call without a name')
  return { ...block, id: stringOr(block.id, ''), input: block.input ?? {} }
}

function endOf({ stop_reason: stopReason, stop_details: details }: Fields): ReplyEnd | undefined {
  if (typeof stopReason !== 'string') return undefined
  const { explanation, category } = recordOf(details)
  const detail = stringOr(explanation, stringOr(category, ''))
  return detail ? { stopReason, detail } : { stopReason }
}

function usageOf(reported: Fields): Partial<Usage> {
  return countsIn({
    input: reported.input_tokens,
    cacheRead: reported.cache_read_input_tokens,
    cacheWrite: reported.cache_creation_input_tokens,
    output: reported.output_tokens,
    reasoning: recordOf(reported.output_tokens_details).thinking_tokens,
    webSearches: recordOf(reported.server_tool_use).web_search_requests || undefined,
  })
}
