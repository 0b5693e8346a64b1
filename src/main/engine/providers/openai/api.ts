/** Chat Completions and Responses, for OpenAI and any server that speaks one of them. */

import type { Fields } from '../../../../shared/json.ts'
import type { ModelRequest } from '../../policy/model.ts'
import { type Api, type Connection, type Memory, ServerError } from '../wire/api.ts'
import type { ImageReader } from '../wire/images.ts'
import { chatDecoder } from './chat-decoder.ts'
import { chatBody } from './chat-request.ts'
import { clientFor, rethrowRefusal } from './client.ts'
import { type Habits, habitsOf, habitsShownBy } from './habits.ts'
import { responsesDecoder } from './responses-decoder.ts'
import { responsesBody } from './responses-request.ts'

interface Dialect {
  path: string
  bodyOf(request: ModelRequest, habits: Habits, readImage: ImageReader): Promise<Fields>
  decoder: Api['decoder']
}

const CHAT: Dialect = { path: '/chat/completions', bodyOf: chatBody, decoder: chatDecoder }
const RESPONSES: Dialect = { path: '/responses', bodyOf: responsesBody, decoder: responsesDecoder }

export function openAiApi(connection: Connection, memory: Memory): Api {
  const { endpoint, readImage } = connection
  const { path, bodyOf, decoder } = endpoint.api === 'openai-chat' ? CHAT : RESPONSES
  const client = clientFor(connection)

  /** Asks again at once for as long as each refusal shows a habit that changes the request. */
  async function send(request: ModelRequest, signal: AbortSignal): Promise<Response> {
    const { id } = request.model
    const headers = { 'content-type': 'application/json', 'x-reprise-purpose': request.purpose }
    const known = memory.recall(id)
    const encode = async (shown: string[]) =>
      JSON.stringify(await bodyOf(request, habitsOf(endpoint, id, [...known, ...shown]), readImage))

    async function post(body: string, shown: string[]): Promise<Response> {
      try {
        const options = { body, stream: true, headers, signal }
        const response = await client.post(path, options).asResponse().catch(rethrowRefusal)
        // Only what got a request through was really the cause.
        if (shown.length > 0) memory.learn(id, shown)
        return response
      } catch (error) {
        for (const habit of error instanceof ServerError ? habitsShownBy(error) : []) {
          const changed = await encode([...shown, habit])
          if (changed !== body) return post(changed, [...shown, habit])
        }
        throw error
      }
    }

    return post(await encode([]), [])
  }

  return {
    send,
    decoder,
    getModels: (_after, signal) =>
      client.get('/models', { signal }).asResponse().catch(rethrowRefusal),
  }
}
