/** When to compact, where to cut, and whether a summary was worth it. */

import type { UserBlock } from '../../../shared/model/blocks.ts'
import { commandStateOf } from '../../../shared/model/commands.ts'
import { isCheckReport } from '../../../shared/model/check-history.ts'
import { endingOf } from '../../../shared/model/endings.ts'
import type { BoundaryChange, Entry } from '../../../shared/model/entries.ts'
import {
  activeCompaction,
  entriesOf,
  type History,
  isModelReply,
  noticesOf,
  RECENT_COMPACTIONS,
  since,
  startsPrompt,
} from '../../../shared/model/history.ts'
import type { CompactionStatus } from '../../../shared/model/notices.ts'
import { promptSize } from '../../../shared/model/usage.ts'
import { boundary, stillSent, withBoundary } from './boundaries.ts'
import { keptBlocks, withPins } from './pins.ts'
import { asPlainText } from './plain-text.ts'
import { contextTokens, entryTokens, estimateTokens } from './tokens.ts'

/** Automatic attempts in a row that may leave the context above its limit. */
export const MAX_FAILURES = RECENT_COMPACTIONS

/** The recent part that stays: at most this share of the window, and of what there is. */
const RECENT_SHARE = { ofWindow: 0.2, ofHistory: 0.3 }
/** The last step stays even beyond that, up to this share, as the model has yet to act on it. */
const LAST_STEP_SHARE = 0.35
/** After an Undo only this share of the window counts as full, whatever the threshold. */
const FULL_SHARE = 0.95
const SUMMARISED_TOOL_CHARS = 6000

export interface CompactionPlan {
  keepFrom: number
  kept: UserBlock[]
  pinnedBlocks: number
  /** The summary in use, which the new one takes in. */
  summary: string
  /** The older part, as plain text. */
  transcript: string
}

/** Context is not: its sources say it again, word for word, after the summary. */
const isSummarised = (entry: Entry) => entry.kind !== 'user' || entry.origin !== 'context'

const tokensOf = (entries: History) =>
  entries.reduce((tokens, entry) => tokens + entryTokens(entry), 0)

const isAttempt = (entry: Entry) =>
  entry.kind === 'notice' && entry.notice.type === 'chat_compressed'

/**
 * The latest attempts that all left the context above `limit`, whatever their status. The recent
 * part does not count against one, since the next can summarise it.
 */
export function failuresInARow(history: History, limit: number): number {
  let failures = 0
  // What the server counted in the next request outranks an estimate that was too low.
  let reported = 0
  for (const entry of history.toReversed()) {
    if (isModelReply(entry)) reported = promptSize(entry.usage)
    if (entry.kind !== 'notice' || entry.notice.type !== 'chat_compressed') continue
    const { status, tokensAfter, tokensRecent = 0 } = entry.notice
    const left = status === 'compressed' ? Math.max(tokensAfter, reported) : tokensAfter
    if (left - tokensRecent <= limit) break
    failures++
    reported = 0
  }
  return failures
}

const isUndo = (entry: Entry) =>
  entry.kind === 'boundary' && entry.change.type === 'undo_compaction'

const isSuccess = (entry: Entry) =>
  entry.kind === 'notice' &&
  entry.notice.type === 'chat_compressed' &&
  entry.notice.status === 'compressed'

/** The size above which the context is compacted without being asked. */
export function compactionLimit(history: History, window: number, threshold: number): number {
  const isUndone =
    entriesOf(history, 'boundary').some(isUndo) && since(history, isSuccess).some(isUndo)
  if (!isUndone) return window * threshold
  // No estimate overrules the person: the server refuses the next request, or says how large it is.
  const isCounted = since(history, isUndo).some(isModelReply)
  return isCounted ? window * Math.max(threshold, FULL_SHARE) : Infinity
}

/** The size of the context in a whole history whose last entry withdraws a compaction. */
export function tokensAfterUndo(history: History): number {
  const latest = noticesOf(history, 'chat_compressed').findLast((it) => it.status === 'compressed')
  const later = since(history, isSuccess)
  if (!latest || later.filter(isUndo).length > 1) return estimateTokens(history)
  // What the server counted before the compaction holds again.
  return latest.tokensBefore + tokensOf(later.filter(isSummarised))
}

export function compactionDue(history: History, limit: number): boolean {
  const overflowed = endingOf(history.findLast(isModelReply)) === 'window_full'
  if (!overflowed && contextTokens(history) <= limit) return false
  const triedThisStep = since(history, isModelReply).some(isAttempt)
  return !triedThisStep && failuresInARow(history, limit) < MAX_FAILURES
}

/** Null when nothing is old enough to summarise. */
export function planCompaction(
  history: History,
  pinned: History,
  window: number,
): CompactionPlan | null {
  const sent = stillSent(history)
  const keepFrom = cutPosition(sent, window)
  const older = sent.filter((entry) => entry.position < keepFrom)
  const transcript = older
    .filter(isSummarised)
    .map((entry) => asPlainText(entry, SUMMARISED_TOOL_CHARS))
    .filter(Boolean)
    .join('\n\n')
  const latest = latestRequest(history)
  const isNew = (entry: Entry) =>
    isSummarised(entry) && entryTokens(entry) > 0 && !latest.includes(entry)
  if (transcript === '' || !older.some(isNew)) return null

  const request = latest.filter((entry) => entry.position < keepFrom).flatMap(keptBlocks)
  return {
    keepFrom,
    ...withPins(request, pinned, keepFrom),
    summary: activeCompaction(history)?.summary ?? '',
    transcript,
  }
}

/** The last message of the person or program, with those that came in one go with it, or the commands that it called. */
function latestRequest(history: History): History {
  const upToIt = history.slice(0, history.findLastIndex(startsPrompt) + 1)
  const last = upToIt.at(-1)
  const commands = history.slice(upToIt.length).filter(commandStateOf)
  if (last?.kind !== 'user' || last.origin !== 'program') return last ? [last, ...commands] : []
  return since(upToIt, isModelReply).filter(startsPrompt)
}

/** A cut falls just before a reply or a prompt, so never between a call and its result. */
function cutPosition(sent: History, window: number): number {
  const budget = Math.min(window * RECENT_SHARE.ofWindow, tokensOf(sent) * RECENT_SHARE.ofHistory)
  const firstReply = sent.find(isModelReply)?.position ?? 0
  const end = (sent.at(-1)?.position ?? 0) + 1
  let cut = end
  let recent = 0
  for (const entry of sent.toReversed()) {
    recent += entryTokens(entry)
    if (entry.kind !== 'assistant' && !startsPrompt(entry)) continue
    const room = cut < end ? budget : startsPrompt(entry) ? Infinity : window * LAST_STEP_SHARE
    if (recent > room || entry.position <= firstReply) break
    cut = entry.position
  }
  return cut
}

export function judgeSummary(
  history: History,
  change: Extract<BoundaryChange, { type: 'compaction' }>,
  tokensBefore: number,
): { status: CompactionStatus; tokensAfter: number; tokensRecent?: number } {
  if (change.summary.trim() === '') return { status: 'failed_empty', tokensAfter: tokensBefore }
  // Where the estimate runs higher than the server's count, it does so before and after alike.
  const scale = Math.min(1, tokensBefore / estimateTokens(history))
  const tokensAfter = Math.floor(
    (estimateTokens(withBoundary(history, boundary(change, ''))) +
      returningTokens(history, change.keepFrom)) *
      scale,
  )
  if (tokensAfter >= tokensBefore) return { status: 'failed_larger', tokensAfter: tokensBefore }
  const recent = history.filter((entry) => entry.position >= change.keepFrom && isSummarised(entry))
  return { status: 'compressed', tokensAfter, tokensRecent: Math.floor(tokensOf(recent) * scale) }
}

/** Context that is cut comes straight back: the last word of each source on each subject. */
function returningTokens(history: History, keepFrom: number): number {
  const latest = new Map<string, Entry>()
  for (const entry of stillSent(history)) {
    if (entry.kind === 'user' && entry.source && !isCheckReport(entry)) {
      latest.set(`${entry.source.name} ${entry.source.subject}`, entry)
    }
  }
  return tokensOf([...latest.values()].filter((entry) => entry.position < keepFrom))
}
