/** Reads what a server said in refusing a request, whichever shape it gives its errors. */

import { type Fields, isRecord, recordOf } from '../../../../shared/json.ts'
import { withoutKey } from '../../system/secrets.ts'
import type { Endpoint } from '../endpoint.ts'
import type { ServerError } from './api.ts'

const MAX_CLUE_CHARS = 2000
const ID_HEADERS = ['request-id', 'x-request-id', 'x-amzn-requestid', 'apim-request-id', 'cf-ray']

/** An error event inside a stream has a type or a code, and no status. */
const STATUS_OF_NAME = new Map<unknown, number>([
  ['invalid_request_error', 400],
  ['invalid_prompt', 400],
  ['invalid_encrypted_content', 400],
  ['context_length_exceeded', 400],
  ['authentication_error', 401],
  ['invalid_api_key', 401],
  ['billing_error', 402],
  ['permission_error', 403],
  ['not_found_error', 404],
  ['model_not_found', 404],
  ['request_too_large', 413],
  ['rate_limit_error', 429],
  ['rate_limit_exceeded', 429],
  ['insufficient_quota', 429],
  ['overloaded_error', 529],
])

export interface Refusal {
  status: number
  /** The server's message. */
  said: string
  /** The message with the error's code and paths, to match against. */
  clues: string
  /** A gateway's or a firewall's, and so not the API's own word. */
  isPage: boolean
  /** Zero where the error has no field for it. */
  contextWindow: number
  requestId: string | undefined
  headers: Headers
}

const isText = (value: unknown): value is string => typeof value === 'string' && value !== ''
const isStatus = (value: unknown): value is number =>
  typeof value === 'number' && value >= 400 && value <= 599

export function refusalOf(error: ServerError, endpoint: Endpoint): Refusal {
  const { headers } = error
  // Gemini's is in a list. Some servers, and the events of Responses, have no `error` around theirs.
  const body = recordOf([error.body].flat()[0])
  const { message, detail, code, type, param, n_ctx, ...more } = isRecord(body.error)
    ? body.error
    : body
  const own = [message, body.error, detail].find(isText)
  // OpenRouter says "Provider returned error", and has the provider's words here.
  const upstream = recordOf(more.metadata).raw
  const isPage = /<(!doctype|html)/i.test(own ?? error.message)
  const words = isPage ? ['an HTML page'] : [own ?? error.message, upstream]
  const said = withoutKey(words.filter(isText).join(': '), endpoint)
  const { error_code, paths } = recordOf(more.details)
  const statuses = [error.status, STATUS_OF_NAME.get(code), STATUS_OF_NAME.get(type)]
  return {
    status: statuses.find(Boolean) ?? (isStatus(code) ? code : 500),
    said,
    clues: [said.slice(0, MAX_CLUE_CHARS), error_code, code, type, param, [paths].flat()[0]]
      .filter(isText)
      .join(' '),
    isPage,
    contextWindow: Number.isSafeInteger(n_ctx) ? Math.max(0, Number(n_ctx)) : 0,
    requestId: requestIdOf(headers, body),
    headers,
  }
}

/** What the provider's support asks for. */
export const requestIdOf = (headers: Headers, body: Fields = {}): string | undefined =>
  [body.request_id, ...ID_HEADERS.map((name) => headers.get(name))]
    .filter(isText)
    .find((id) => /^[\w.:=+/-]{1,128}$/.test(id))
