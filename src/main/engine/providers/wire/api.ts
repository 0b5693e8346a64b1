/** What each model API supplies. The rest of this folder is the same for all of them. */

import type { Fields } from '../../../../shared/json.ts'
import type { ReplyDelta } from '../../../../shared/model/deltas.ts'
import type { ModelRequest, ReplyEnd } from '../../policy/model.ts'
import type { Endpoint } from '../endpoint.ts'
import type { ImageReader } from './images.ts'

export interface Connection {
  endpoint: Endpoint
  fetch: typeof fetch
  readImage: ImageReader
}

/** What a server's refusals have shown of each model's habits, kept for every process. */
export interface Memory {
  recall(model: string): readonly string[]
  learn(model: string, habits: readonly string[]): void
}

/** Its requests reject with a `ServerError` where the server refuses them. */
export interface Api {
  /** Resolves once the headers of the reply's stream are in. */
  send(request: ModelRequest, signal: AbortSignal): Promise<Response>
  decoder(emit: (delta: ReplyDelta) => void, request: ModelRequest): Decoder
  /** One page of the model list. */
  getModels(after: string | undefined, signal: AbortSignal): Promise<Response>
}

export interface Decoder {
  /** Takes each event in turn, and returns the reply's end at the last. */
  onEvent(event: Fields): ReplyEnd | undefined
  /** The stream ended cleanly before that, or said `[DONE]`. Returns the end of a reply that is whole. */
  onEnd?(isDone: boolean): ReplyEnd | undefined
  /** The server ignored `stream`, and answered with this. Returns nothing if it is no reply. */
  onWhole(body: Fields): ReplyEnd | undefined
}

/** A server's refusal: an answer with a bad status, or an error event, which has none. */
export class ServerError extends Error {
  override name = 'ServerError'
  readonly status: number | undefined
  /** Undefined where it is not JSON. */
  readonly body: unknown
  readonly headers: Headers

  constructor(text: string, { status, body, headers }: Refused) {
    super(text)
    this.status = status
    this.body = body
    this.headers = headers
  }
}

interface Refused {
  status?: number | undefined
  body: unknown
  headers: Headers
}
