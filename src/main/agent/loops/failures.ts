/** Notices attempts that differ and yet keep meeting one failure. */

import { head } from '../../../shared/text.ts'
import { fieldOf, type Effect, type FinishedCall } from './call-identity.ts'
import { outcomeOf, type Outcome } from './outcomes.ts'
import { remember } from './recent.ts'

/**
 * How many attempts a failure may outlast, by the most promising thing done before each. Work that
 * keeps reaching new files is a sweep, which a check may rightly fail until the end.
 */
const PATIENCE = { nothing: 6, samePlace: 12, sameFile: 20, command: 16, newFile: Infinity }
type Effort = keyof typeof PATIENCE

const REPORTS_FAILURE =
  /^\s*(?:FAIL(?:ED)?\b|Traceback|\w*Error:|error[:[]|fatal:|npm (?:ERR!|error))/m
/** A search or a probe that comes back empty has answered its question. */
const EMPTY_ANSWER = /^\W*(?:no (?:matches|results|files|output)\b.{0,40}|not found)?\W*$/i
const EXIT_STATUS = /\bexit(?:ed)?(?: with)?(?: code| status)?:? \d+/gi

export const hasFailed = (call: FinishedCall, effect: Effect): boolean =>
  call.isError || (effect === 'act' && REPORTS_FAILURE.test(head(call.result, 4000)))

/** Equal for the same failure, whichever call met it. Null for one that says nothing. */
export function failureOf(call: FinishedCall, effect: Effect, outcome: Outcome): string | null {
  const path = fieldOf(call, 'path')
  if (effect === 'edit' && path !== '') return `edit ${path}`
  const isBrief = outcome.text.length < 200
  if (isBrief && EMPTY_ANSWER.test(outcome.text.replace(EXIT_STATUS, ''))) return null
  // Noise that the call itself chose, such as a port, tells one failure from another.
  const asked = JSON.stringify(call.input)?.match(/\d{3,}|\/te?mp\/[\w.-]+/g) ?? []
  const command = fieldOf(call, 'command')
  const quotesCommand = command.includes(' ') && call.result.includes(command)
  const { id } = quotesCommand ? outcomeOf(call.result.replaceAll(command, '')) : outcome
  return [id, ...asked.slice(0, 8).filter((word) => call.result.includes(word))].join(' ')
}

export function watchFailures() {
  const failures = new Map<string, { attempts: number; spent: number; patience: number }>()
  /** What was last written to each file. */
  const written = new Map<string, string>()

  function effortOf(call: FinishedCall): Effort {
    const path = fieldOf(call, 'path')
    if (path === '') return 'command'
    const before = written.get(path)
    const old = head(fieldOf(call, 'old'), 2000)
    remember(written, path, head(fieldOf(call, 'new'), 2000))
    if (before === undefined) return 'newFile'
    const overlaps = old === '' || (before !== '' && (before.includes(old) || old.includes(before)))
    return overlaps ? 'samePlace' : 'sameFile'
  }

  return {
    /** Notes a change that has not been made before. */
    changed(call: FinishedCall) {
      const patience = PATIENCE[effortOf(call)]
      for (const failure of failures.values()) {
        failure.patience = Math.max(failure.patience, patience)
      }
      failures.delete(`edit ${fieldOf(call, 'path')}`)
    },
    /** Returns the number of attempts once they are too many. */
    met(id: string): number | null {
      const { attempts = 0, spent = 0, patience = PATIENCE.nothing } = failures.get(id) ?? {}
      // No work on other files can mend an edit that does not match.
      const share = 1 / (id.startsWith('edit ') ? PATIENCE.nothing : patience)
      const now = { attempts: attempts + 1, spent: spent + share, patience: PATIENCE.nothing }
      remember(failures, id, now, 64)
      return now.spent > 0.999 && now.attempts >= Math.min(patience, 12) ? now.attempts : null
    },
    overcome: (id: string) => failures.delete(id),
    forget: () => failures.clear(),
  }
}
