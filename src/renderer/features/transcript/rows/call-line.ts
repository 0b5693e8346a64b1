/** The words of a tool call's one line. */

import { isRecord } from '../../../../shared/json.ts'
import type { FilePlace } from '../../../../shared/model/context.ts'
import { countLines } from '../../../../shared/model/ledger.ts'
import { namesOf } from '../../../../shared/model/tool-aliases.ts'
import { labelOf, mainArgument, type ToolLabels } from '../../../../shared/model/tools.ts'
import { oneLine } from '../../../../shared/text.ts'
import { firstChangeOf, parseDiff } from '../../../ui/diff-lines.ts'
import { mentionsIn } from '../../../ui/paths-in-text.ts'
import type { Call } from './row.ts'

const MAX_ARGUMENT = 160
const MAX_PLACES = 20
/** Enough of a diff to reach its first change. */
const DIFF_START = 4000

/** A string field, under any of its names, of JSON that may stop anywhere. */
function fieldOfFragment(json: string, names: string[]): string {
  const start = names.map((name) => json.indexOf(`"${name}"`)).find((at) => at >= 0) ?? -1
  const pattern = /^"\w*"\s*:\s*"((?:[^"\\]|\\u[\da-f]{4}|\\[^u])*)/i
  const value = start < 0 ? '' : pattern.exec(json.slice(start, start + 4000))?.[1]
  try {
    return String(JSON.parse(`"${value ?? ''}"`))
  } catch {
    return value ?? ''
  }
}

export interface CallLine {
  verb: string
  /** The main argument, whole and on one line. */
  argument: string
  line: string
  /** Whether that line leaves out some of the input. */
  abridged: boolean
}

/** For a call whose main argument is not what its line should say. */
function gistOf(name: string, input: unknown, argument: string): string | undefined {
  if (name === 'present_plan') return /[^#\s].*/.exec(argument)?.[0]
  if (name !== 'job' || !isRecord(input)) return undefined
  const { id = '', pattern } = input
  return `${String(id)}: ${argument}${typeof pattern === 'string' && pattern ? ` for ${pattern}` : ''}`
}

export function callLineOf({ name, input }: Call['use'], labels: ToolLabels): CallLine {
  const label = labelOf(labels, name)
  const verb = label?.verb ?? name.replace(/^mcp__(.+?)__/, '$1: ')
  const main = mainArgument(input, label)
  const fields = typeof input === 'object' ? Object.keys(input ?? {}) : []
  const argument =
    typeof input === 'string'
      ? fieldOfFragment(input, namesOf(name, label?.mainField ?? ''))
      : (main ?? '')
  const line = oneLine(gistOf(name, input, argument) ?? argument, MAX_ARGUMENT)
  const abridged =
    typeof input === 'string' || fields.length > (main === undefined ? 0 : 1) || line !== argument
  return { verb, argument, line, abridged }
}

/** What a call names that may be a file: a file tool's at the line that it read or changed. */
export function placesOfCall(
  { use, result }: Pick<Call, 'use' | 'result'>,
  argument: string,
): FilePlace[] {
  const { path, offset }: Record<string, unknown> = Object(use.input)
  if (typeof path !== 'string' || path === '' || path.length > 4096) {
    const byPath = new Map(mentionsIn(argument).map((it) => [it.path, it]))
    return [...byPath.values()].slice(0, MAX_PLACES)
  }
  const [hunk] = parseDiff(result?.details?.diff?.slice(0, DIFF_START) ?? '')
  const line = hunk ? firstChangeOf(hunk) : Number(offset)
  return [{ path, ...(Number.isSafeInteger(line) && line > 0 && { line }) }]
}

/** An edit that the ledger does not hold, such as one outside the checkout, still has its diff. */
export const linesChangedBy = ({ changes, result }: Call) =>
  changes ?? (result?.details?.diff ? countLines(result.details.diff) : undefined)

export interface Status {
  label: string
  tone: 'busy' | 'done' | 'success' | 'quiet' | 'warning' | 'danger'
}

const OUTCOMES = {
  ok: { label: 'Done', tone: 'done' },
  error: { label: 'Failed', tone: 'danger' },
  denied: { label: 'Denied', tone: 'quiet' },
  not_run: { label: 'Not run', tone: 'quiet' },
  unknown: { label: 'Outcome unknown', tone: 'warning' },
} as const

const CHECK_OUTCOMES = {
  passed: { label: 'Passed', tone: 'success' },
  failed: OUTCOMES.error,
  timed_out: { label: 'Timed out', tone: 'danger' },
  cut_off: { label: 'Cut off, not passed', tone: 'warning' },
  not_run: OUTCOMES.not_run,
} as const

/** `needsPerson`: the session is paused for an answer to this very call. */
export function statusOf({ stage, startedAt, result, check }: Call, needsPerson: boolean): Status {
  const exitCode = result?.details?.exitCode
  if (exitCode && result.outcome !== 'unknown') return { label: `Exit ${exitCode}`, tone: 'danger' }
  if (check?.outcome) return CHECK_OUTCOMES[check.outcome]
  if (result) return OUTCOMES[result.outcome]
  if (stage === 'cut_off') return { label: 'Cut off, not run', tone: 'quiet' }
  if (stage === 'writing') return { label: 'Preparing', tone: 'busy' }
  if (startedAt !== undefined) return { label: 'Running', tone: 'busy' }
  return needsPerson ? { label: 'Needs you', tone: 'warning' } : { label: 'Waiting', tone: 'quiet' }
}
