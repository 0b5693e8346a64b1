/** A `ModelRequest` as the Messages API takes it. */

import type { MessageCreateParamsStreaming } from '@anthropic-ai/sdk/resources/messages'
import { isTurn, type ModelRequest } from '../../policy/model.ts'
import { type ImageReader, inlineImages, type WireMessage } from '../wire/images.ts'
import { effortOf, maxTokensOf } from '../wire/limits.ts'

const CACHED = { cache_control: { type: 'ephemeral' } } as const
/** Without it, a large input is held back for minutes, in which the stream seems dead. */
const EAGER = { eager_input_streaming: true }

/** Blocks are looser than the SDK's, since those that we do not know go back as they came. */
type RequestBody = Omit<MessageCreateParamsStreaming, 'messages' | 'tools'> & {
  messages: WireMessage[]
  tools?: object[]
}

export async function requestBody(
  request: ModelRequest,
  readImage: ImageReader,
): Promise<RequestBody> {
  const { model, system } = request
  const own = request.eagerInput ? request.tools.map(eager) : request.tools
  const tools = [...own, ...(request.serverTools ?? [])]
  const asTurn = isTurn(request)
  const messages = await inlineImages(request.messages, readImage)
  const effort = effortOf(request)
  return {
    model: model.id,
    max_tokens: maxTokensOf(request),
    stream: true,
    ...(system.trim() && { system: [{ type: 'text', text: system, ...(asTurn && CACHED) }] }),
    ...(tools.length > 0 && { tools }),
    ...(asTurn &&
      model.thinking === 'adaptive' && { thinking: { type: 'adaptive', display: 'summarized' } }),
    ...(effort && { output_config: { effort } }),
    messages: asTurn ? withCacheMarkers(messages) : messages,
  }
}

const eagerTools = new WeakMap<object, object>()

/** Always the same object for a tool, so that it is encoded once. */
function eager(tool: object): object {
  const made = eagerTools.get(tool) ?? { ...tool, ...EAGER }
  eagerTools.set(tool, made)
  return made
}

/** The body as JSON. Its tools and most messages are the same objects as at the last step. */
export function encodeBody({ tools, messages, ...fields }: RequestBody): Buffer {
  return Buffer.concat([
    Buffer.from(JSON.stringify(fields).slice(0, -1)),
    ...(tools ? encodeList('tools', tools) : []),
    ...encodeList('messages', messages),
    Buffer.from('}'),
  ])
}

const encodings = new WeakMap<object, Buffer>()

function encodeList(name: string, items: readonly object[]): Buffer[] {
  const encoded = items.map((item, index) => {
    const bytes = encodings.get(item) ?? Buffer.from(`,${JSON.stringify(item)}`)
    encodings.set(item, bytes)
    return index === 0 ? bytes.subarray(1) : bytes
  })
  return [Buffer.from(`,"${name}":[`), ...encoded, Buffer.from(']')]
}

/**
 * The last user message writes the cache. The one before it reads what the previous request wrote,
 * which the server would not find by itself behind more than 20 new blocks.
 */
function withCacheMarkers(messages: WireMessage[]): WireMessage[] {
  const marked = [...messages]
  for (let index = messages.length - 1, left = 2; index >= 0 && left > 0; index--) {
    const { role, content = [] } = messages[index] ?? {}
    if (role !== 'user') continue
    marked[index] = { role, content: content.with(-1, { ...content.at(-1), ...CACHED }) }
    left--
  }
  return marked
}
