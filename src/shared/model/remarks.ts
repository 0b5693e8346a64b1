/** What happens around a conversation, in a line of plain text, for a terminal or an editor. */

import { headAndTail, oneLine } from '../text.ts'
import { textOf } from './blocks.ts'
import { isCheckReport } from './check-history.ts'
import { describeChildEnd } from './children.ts'
import { commandStateOf } from './commands.ts'
import type { Entry } from './entries.ts'
import { isShownElsewhere } from './find.ts'
import { describeHook, type HookResult, isWorthShowing } from './hook-runs.ts'
import { describeEndedJob } from './jobs.ts'
import { describeChanges } from './ledger.ts'
import type { Notice } from './notices.ts'
import { formatDelay, formatDue, headlineOf } from './waits.ts'

const MAX_HOOK_CHARS = 1000

export function remarkOn(entry: Entry): string | null {
  if (entry.kind === 'notice') return describeNotice(entry.notice)
  if (entry.kind === 'boundary') return entry.message
  if (commandStateOf(entry)) return null
  return entry.kind === 'user' &&
    entry.origin === 'nudge' &&
    !isCheckReport(entry) &&
    !isShownElsewhere(entry)
    ? `Automatic: ${oneLine(textOf(entry.content), 200)}`
    : null
}

/** Null for one that needs no words, or that the run's end repeats. */
export function describeNotice(notice: Notice): string | null {
  switch (notice.type) {
    case 'retry':
      return `${notice.message} Retry ${notice.attempt} of ${notice.maxAttempts} in ${(notice.delayMs / 1000).toFixed(1)} s.`
    case 'waiting': {
      const until = Date.parse(notice.until)
      const left = formatDelay(Math.max(0, until - Date.now()))
      return `${notice.message} ${headlineOf(notice.cause)}: going on at ${formatDue(until)}, in ${left}.`
    }
    case 'loop_detected':
      return notice.action === 'paused' ? notice.sample : null
    case 'chat_compressed': {
      const { status, tokensBefore, tokensAfter, message = '' } = notice
      return `Compaction: ${status.replace('_', ' ')} (${tokensBefore} to ${tokensAfter} tokens). ${message}`.trim()
    }
    case 'model_switched':
      return `Switched from ${notice.from} to ${notice.to}.`
    case 'files_changed':
      return `  ${describeChanges(notice)}`
    case 'run_changes':
      return `Changed ${describeChanges(notice)}.`
    case 'shell':
      return notice.outcome === 'passed'
        ? null
        : `  It did not succeed. ${oneLine(notice.output, 200)}`
    case 'job_ended':
      return describeEndedJob(notice)
    case 'child_ended': {
      const { title, reason, branch, message = '' } = notice
      const where = branch ? `, on the branch ${branch}` : ''
      return `The sub-agent "${title}" ${describeChildEnd(reason)}${where}. ${oneLine(message, 300)}`.trim()
    }
    case 'hook':
      return isWorthShowing(notice) ? describeHookRun(notice) : null
    case 'elicitation':
      return notice.message
    case 'warning':
      return notice.hookId ? null : notice.message
    default:
      return null
  }
}

function describeHookRun(result: HookResult): string {
  const lines = result.message ? headAndTail(result.message, MAX_HOOK_CHARS).split('\n') : []
  return [`${describeHook(result)}: ${oneLine(result.command, 100)}`, ...lines].join('\n  ')
}
