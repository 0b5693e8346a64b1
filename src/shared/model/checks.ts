/** A check is a command that Reprise itself runs, and whose exit status says whether the work is done. */

import * as z from 'zod'
import { plural } from '../text.ts'
import type { Timestamp } from './bounded.ts'
import type { Confinement } from './sandbox.ts'

export const MAX_CHECK_CHARS = 10_000

export const checkCommand = z
  .string()
  .trim()
  .min(1)
  .max(MAX_CHECK_CHARS)
  .refine((text) => !text.includes('\0'), 'must not contain a NUL character')

/** A check's id stands where a call's does, in the journal and the ledger. */
export const CHECK_ID_PREFIX = 'check:'

export const isCheckId = (id: string | undefined): boolean =>
  id?.startsWith(CHECK_ID_PREFIX) ?? false

export interface Check {
  id: string
  command: string
  /** Which of a run's checks it is, from 1. One that the person started by hand has neither. */
  attempt?: number
  maxAttempts?: number
}

export interface CheckStart extends Check {
  confinement?: Confinement
}

export interface CheckEnd {
  /** `cut_off` is by Stop, the session's time limit, a quit or a crash. */
  outcome: 'passed' | 'failed' | 'timed_out' | 'cut_off' | 'not_run'
  exitCode: number | null
  /** Its head and tail, followed by Reprise's own remarks in brackets. */
  output: string
  /** Where all of it is, if it was longer. */
  outputFile?: string
  durationMs?: number
}

export type CheckResult = Check & CheckEnd

const OUTCOMES: Record<CheckEnd['outcome'], string> = {
  passed: 'passed',
  failed: 'failed',
  timed_out: 'timed out',
  cut_off: 'was cut off',
  not_run: 'could not start',
}

/** What follows "The check". */
export const describeOutcome = ({ outcome, exitCode }: Pick<CheckEnd, 'outcome' | 'exitCode'>) =>
  OUTCOMES[outcome] + (exitCode ? ` with exit code ${exitCode}` : '')

/** "Check 2 of 10". */
export const nameOfCheck = ({ attempt, maxAttempts }: Check): string =>
  attempt ? `Check ${attempt} of ${maxAttempts}` : 'Check'

/** How some files differ from those that a check ran on. Each file counts once. */
export interface CheckDrift {
  /** The first few of all kinds. */
  paths: string[]
  changed: number
  /** Of `changed`, those that changed during the check, by its own doing or anyone's. */
  whileRunning: number
  /** For a merge: there when it ran, but not committed as they were. */
  leftOut: number
  /** For a merge: changed on the base meanwhile. */
  fromBase: number
}

/** What a session's checks say of its files as they are now, or as a merge would land them. */
export interface CheckStanding extends Pick<CheckResult, 'command' | 'outcome' | 'exitCode'> {
  at: Timestamp
  /** Null where there is no checkpoint to compare with. */
  drift: CheckDrift | null
}

export const isProven = ({ outcome, drift }: CheckStanding): boolean =>
  outcome === 'passed' && drift?.paths.length === 0

/** What follows "Check:". */
export function describeStanding({ outcome, drift }: CheckStanding): string {
  const verdict = OUTCOMES[outcome]
  if (outcome !== 'passed' && outcome !== 'failed') return `${verdict}, so it has not passed`
  if (!drift) return `${verdict}, but no checkpoint shows on which files`
  const { changed, whileRunning, leftOut, fromBase } = drift
  const since = changed > whileRunning && `${plural(changed, 'file')} changed since it ${verdict}`
  const caveats = [
    !since && changed > 0 && `${plural(changed, 'file')} changed while it ran`,
    leftOut > 0 && `this leaves out ${plural(leftOut, 'change')} that it ran with`,
    fromBase > 0 && `it ran without ${plural(fromBase, 'change')} from the base`,
  ].filter(Boolean)
  if (since) return [since, ...caveats].join(', and ')
  return caveats.length > 0
    ? `${verdict}, but ${caveats.join(', and ')}`
    : `${verdict} on exactly these files`
}

export interface CheckStatus {
  /** What `runCheck` takes: the `check` setting first, then the session's latest `until`. */
  commands: string[]
  /** The workspace's check, where that is off until the person has trusted it. */
  untrusted: string | null
  standing: CheckStanding | null
}
