/** What a script wants of a run: its final answer, and what it cost. */

import { endingOf } from '../../shared/model/endings.ts'
import type { Entry } from '../../shared/model/entries.ts'
import { isModelReply, withoutRewound } from '../../shared/model/history.ts'
import { proseOf } from '../../shared/model/join-parts.ts'
import { callsOf, isDiscarded } from '../../shared/model/replies.ts'
import { EMPTY_TALLY } from '../../shared/model/tally.ts'
import type { FeedMessage, SessionEvent, Update } from '../../shared/model/transcript.ts'

export interface Outcome {
  /** Null unless the run completed with a reply. */
  result: string | null
  /** Of this command's requests, its children's included. Null if one of them had no price. */
  costUsd: number | null
}

const ROUNDING_USD = 1e-9

const costOf = (event: SessionEvent): number =>
  event.type === 'entry' && 'usage' in event.entry ? (event.entry.costUsd ?? 0) : 0

export function trackOutcome() {
  // An answer that this run finishes may have begun in one that was killed.
  let replies: Entry[] = []
  let hasReplied = false
  let costUsd: number | null = 0
  let tally = EMPTY_TALLY

  function add(entry: Entry): void {
    if ('usage' in entry && costUsd !== null) {
      costUsd = entry.costUsd === null ? null : costUsd + entry.costUsd
    }
    hasReplied ||= isModelReply(entry)
    replies = withEntry(replies, entry)
  }

  /** As far as an update moves the tally by more than its own requests, that is a child's. */
  function addDelegated({ events }: Update, elsewhere = false): void {
    const before = tally
    tally = events.findLast((event) => event.type === 'session')?.session.tally ?? tally
    if (elsewhere || costUsd === null) return
    const own = events.reduce((sum, event) => sum + costOf(event), 0)
    const delegated = tally.costUsd - before.costUsd - own
    if (tally.unpriced && !before.unpriced) costUsd = null
    else if (delegated > ROUNDING_USD) costUsd += delegated
  }

  return {
    follow(message: FeedMessage): void {
      if (message.type === 'snapshot') {
        replies = withoutRewound(message.transcript.entries).reduce(withEntry, [])
        tally = message.transcript.session.tally
        return
      }
      addDelegated(message.update, message.elsewhere)
      if (message.elsewhere) return
      for (const event of message.update.events) if (event.type === 'entry') add(event.entry)
    },
    at: ({ reason }: { reason: string }): Outcome => ({
      result: reason === 'completed' && hasReplied ? proseOf(replies) : null,
      costUsd,
    }),
  }
}

/** The latest reply, after those that it goes on from. */
function withEntry(replies: Entry[], entry: Entry): Entry[] {
  if (entry.kind === 'user' && entry.origin !== 'context') return []
  if (!isModelReply(entry) || isDiscarded(entry)) return replies
  if (callsOf(entry).length > 0) return []
  const last = replies.findLast(isModelReply)
  return last?.partial || endingOf(last) === 'paused' ? [...replies, entry] : [entry]
}
