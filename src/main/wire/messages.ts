/** JSON-RPC 2.0 as both ends write it, one message a line. */

import { type ErrorCode, type Failure, UserError } from '../../shared/errors.ts'
import { megabytes } from '../../shared/input-limits.ts'

/** Several files of the largest size in base64, and half of the longest string that V8 can hold. */
export const MAX_MESSAGE_BYTES = 256 * 1024 * 1024

/** The one notification that both ends send. It says only that its sender is alive. As a call, it is answered at once. */
export const PING = 'ping'

export type Id = string | number

export const PARSE_ERROR = -32_700
export const INVALID_REQUEST = -32_600
const SERVER_ERROR = -32_000

const NUMBERS: Partial<Record<ErrorCode, number>> = {
  unknown_call: -32_601,
  invalid_params: -32_602,
  internal: -32_603,
}

/** With an id of null, it is the last message and says why. */
export const errorMessage = (
  id: Id | null,
  { code, message }: Failure,
  number = NUMBERS[code] ?? SERVER_ERROR,
) => ({ id, error: { code: number, message, data: { code } } })

export const tooLarge = () =>
  new UserError(`A message of more than ${megabytes(MAX_MESSAGE_BYTES)} is too large to travel.`, {
    code: 'invalid_params',
  })

/** Throws for a message that the other end would refuse for its size. */
export function encode(message: object): Buffer {
  try {
    const line = Buffer.from(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`)
    if (line.length - 1 <= MAX_MESSAGE_BYTES) return line
  } catch (error) {
    if (!(error instanceof RangeError)) throw error
  }
  throw tooLarge()
}
