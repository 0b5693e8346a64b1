/** A failure that the person can mend. Its message gives the cause and the cure, and is all they see. */
export class UserError extends Error {
  override name = 'UserError'
}

export const messageOf = (error: unknown): string =>
  error instanceof Error ? error.message : String(error)

/** The `code` of a system or SQLite error. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string'
    ? error.code
    : undefined
}
