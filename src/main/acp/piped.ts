import type { AnyMessage, AnyRequest, JsonRpcId, Stream } from '@agentclientprotocol/sdk'

/**
 * For requests that are piped in all at once. The SDK would refuse those behind an `initialize`
 * that is not yet answered, and drop the answers that are owed when the input ends. A prompt is
 * not waited for: the end of the input is what pauses it.
 */
export function withOwedAnswers({ readable, writable }: Stream): Stream {
  const owed = new Map<JsonRpcId, PromiseWithResolvers<void>>()
  const writer = writable.getWriter()
  const allAnswered = async () => {
    await Promise.all([...owed.values()].map(({ promise }) => promise))
    // The SDK takes note of an answer a moment after it is written.
    await new Promise(setImmediate)
  }

  const incoming = new TransformStream<AnyMessage, AnyMessage>({
    async transform(message, controller) {
      const isRequest = isJsonRpcRequest(message)
      if (isRequest && message.method !== 'session/prompt' && !owed.has(message.id)) {
        owed.set(message.id, Promise.withResolvers())
      }
      controller.enqueue(message)
      if (isRequest && message.method === 'initialize') await allAnswered()
    },
    flush: allAnswered,
  })
  const outgoing = new WritableStream<AnyMessage>({
    async write(message) {
      await writer.write(message)
      if ('method' in message) return
      owed.get(message.id)?.resolve()
      owed.delete(message.id)
    },
  })
  return { readable: readable.pipeThrough(incoming), writable: outgoing }
}

/** Only such a one is sure to be answered under its id. */
const isJsonRpcRequest = (message: AnyMessage): message is AnyRequest =>
  message.jsonrpc === '2.0' &&
  'id' in message &&
  (typeof message.id === 'string' || Number.isFinite(message.id)) &&
  'method' in message &&
  typeof message.method === 'string'
