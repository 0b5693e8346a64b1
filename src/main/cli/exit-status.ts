import { failureOf } from '../../shared/errors.ts'
import type { RunEnd } from '../../shared/model/session-state.ts'

export const EXIT = { completed: 0, error: 1, usage: 2, paused: 3, interrupted: 130 } as const

export function exitStatusOf(end: RunEnd): number {
  switch (end.reason) {
    case 'completed':
    case 'interrupted':
      return EXIT[end.reason]
    case 'error':
      return end.remedy === 'settings' || end.remedy === 'folder' ? EXIT.usage : EXIT.error
    case 'refusal':
      return EXIT.error
    default:
      return EXIT.paused
  }
}

/** What the person can mend by giving another command is a fault of usage. */
export function exitStatusOfError(error: unknown): number {
  const { code } = failureOf(error)
  return ['storage', 'internal', 'unreachable', 'link_lost'].includes(code)
    ? EXIT.error
    : EXIT.usage
}
