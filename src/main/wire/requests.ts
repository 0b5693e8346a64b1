/** Reads the envelope of a call. The engine checks what is in it. */

import { isUtf8 } from 'node:buffer'
import { UserError } from '../../shared/errors.ts'
import { isRecord, parseJson } from '../../shared/json.ts'
import { type Id, INVALID_REQUEST, PARSE_ERROR } from './messages.ts'

const MAX_ID_CHARS = 200

export interface Request {
  /** Without one, it gets no answer. */
  id: Id | undefined
  method: string
  params: unknown
}

/** A breach of the protocol, after which nothing else from that peer can be trusted. */
export class BadRequest extends UserError {
  readonly number: number
  readonly id: Id | undefined

  constructor(message: string, number = INVALID_REQUEST, id?: Id) {
    super(message, { code: 'invalid_params' })
    this.number = number
    this.id = id
  }
}

const isId = (id: unknown): id is Id =>
  Number.isFinite(id) || (typeof id === 'string' && id.length <= MAX_ID_CHARS)

/** Null for an empty line. */
export function parseRequest(line: Buffer): Request | null {
  if (!isUtf8(line)) throw new BadRequest('That line is not UTF-8.', PARSE_ERROR)
  // This also takes off a byte order mark and a carriage return.
  const text = line.toString().trim()
  if (text === '') return null
  const message = parseJson(text)
  if (message === undefined) {
    throw new BadRequest('That line is not JSON: send one whole message a line.', PARSE_ERROR)
  }
  if (Array.isArray(message)) throw new BadRequest('Batches are not taken: send one call a line.')
  const { jsonrpc, id, method, params } = isRecord(message) ? message : {}
  if (id !== undefined && !isId(id)) {
    throw new BadRequest(`An id is a number, or a string of up to ${MAX_ID_CHARS} characters.`)
  }
  if (jsonrpc !== '2.0' || typeof method !== 'string') {
    throw new BadRequest('A call needs "jsonrpc": "2.0" and a "method".', INVALID_REQUEST, id)
  }
  return { id, method, params: params ?? undefined }
}
