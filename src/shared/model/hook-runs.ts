/** One run of a hook as it is stored and described. */

import type { Fields } from '../json.ts'
import { oneLine } from '../text.ts'
import type { HookEvent } from './hooks.ts'
import type { Confinement } from './sandbox.ts'

export interface HookStart {
  id: string
  event: HookEvent
  command: string
  /** Names what it runs for, such as one call or one reply. It runs once for each. */
  occasion: string
  /** The call that it is about, and the name by which hooks know that tool. */
  callId?: string
  tool?: string
  confinement?: Confinement
  isAdvisory?: true
}

export interface HookEnd {
  /** After the last four, nobody knows what it would have answered. */
  outcome: 'ok' | 'blocked' | 'failed' | 'cut_off' | 'timed_out' | 'not_run' | 'unreadable'
  exitCode: number | null
  /** All that it said, for the person. */
  message: string
  /** Why it blocked, asked or allowed. */
  reason?: string
  decision?: 'allow' | 'ask'
  /** What the call is to run with, in the tool's own names. */
  input?: Fields
  /** It wants the run to end. */
  stops?: true
  durationMs?: number
}

export type HookResult = HookStart & HookEnd

export const HOOK_ID_PREFIX = 'hook:'
/** The source of the messages that give the model what a hook said. */
export const HOOK_NOTE = 'hook'

export const isHookId = (id: string | undefined): boolean => id?.startsWith(HOOK_ID_PREFIX) ?? false

/** Whether something waited for its answer, and got none. */
export const gaveNoAnswer = ({ outcome, isAdvisory }: HookResult): boolean =>
  !isAdvisory && outcome !== 'ok' && outcome !== 'blocked' && outcome !== 'failed'

/** One that merely ran is not worth a line. */
export const isWorthShowing = ({ outcome, message, decision, input, stops }: HookResult): boolean =>
  outcome !== 'ok' || Boolean(message || decision || input || stops)

export const nameOfHook = ({ event, command }: Pick<HookStart, 'event' | 'command'>): string =>
  `The ${event} hook “${oneLine(command, 80)}”`

/** Completes "The hook …". */
export function describeHookEnd(result: HookResult): string {
  const { outcome, exitCode, decision, input, stops, tool = 'the call' } = result
  switch (outcome) {
    case 'cut_off':
      return 'was cut off'
    case 'timed_out':
      return 'took too long and was ended'
    case 'not_run':
      return 'could not start'
    case 'unreadable':
      return 'gave an answer that cannot be read'
    case 'failed':
      return `failed with exit code ${exitCode}`
    case 'blocked':
      return describeBlock(result)
    case 'ok':
      if (stops) return 'ended the run'
      if (input) return `changed the input of ${tool}`
      return decision ? `${decision === 'ask' ? 'asked about' : 'allowed'} ${tool}` : 'ran'
  }
}

function describeBlock({ event, tool = 'the call' }: HookResult): string {
  if (event === 'PreToolUse' || event === 'PermissionRequest') return `blocked ${tool}`
  if (event === 'UserPromptSubmit') return 'blocked the message'
  return event === 'Stop' || event === 'SubagentStop' ? 'objected to finishing' : 'objected'
}

/** "PreToolUse hook blocked Bash". */
export const describeHook = (result: HookResult): string =>
  `${result.event} hook ${describeHookEnd(result)}`
