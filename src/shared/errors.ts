const ERROR_CODES = [
  /** Understood, and not possible as things stand. */
  'refused',
  'not_found',
  /** The session is running, or another process holds it. */
  'busy',
  /** The disk refused a read or a write. Nothing of the call that met it was stored. */
  'storage',
  'invalid_params',
  'unknown_call',
  'version_mismatch',
  /** There is no connection to that engine, so nothing was sent. */
  'unreachable',
  /** The connection ended after the call was sent, so it may or may not have been carried out. */
  'link_lost',
  /** A fault of Reprise's own. */
  'internal',
] as const

/** What a client can tell failures apart by. The sentence beside it is for the person. */
export type ErrorCode = (typeof ERROR_CODES)[number]

export const isErrorCode = (value: unknown): value is ErrorCode =>
  ERROR_CODES.some((code) => code === value)

export interface Failure {
  code: ErrorCode
  message: string
}

/** A failure that the person can mend. Its message gives the cause and the cure, and is all they see. */
export class UserError extends Error {
  override name = 'UserError'
  readonly code: ErrorCode

  constructor(message: string, options: ErrorOptions & { code?: ErrorCode } = {}) {
    super(message, options)
    this.code = options.code ?? 'refused'
  }
}

/** What every failed call of a client rejects with. */
export class CallError extends Error {
  override name = 'CallError'
  readonly code: ErrorCode

  constructor({ code, message }: Failure, options?: ErrorOptions) {
    super(message, options)
    this.code = code
  }
}

export const messageOf = (error: unknown): string =>
  error instanceof Error ? error.message : String(error)

export const failureOf = (error: unknown): Failure => ({
  code: error instanceof UserError || error instanceof CallError ? error.code : 'internal',
  message: messageOf(error),
})

/** Whether a call failed for want of a connection, whether or not it was carried out. */
export const isLinkFailure = (error: unknown): boolean =>
  ['unreachable', 'link_lost'].includes(failureOf(error).code)

/** The `code` of a system or SQLite error. */
export function codeOf(error: unknown): string | undefined {
  if (!(error instanceof Error) || error instanceof UserError) return undefined
  return 'code' in error && typeof error.code === 'string' ? error.code : undefined
}
