/** What a subscriber holds of one session, and the one reducer that keeps it current. */

import type { SessionId } from './bounded.ts'
import { endedIdOf } from './check-history.ts'
import { applyDelta, type Delta, type Live } from './deltas.ts'
import type { Entry, Rewind } from './entries.ts'
import type { QueuedMessage, Session } from './session.ts'

export interface Transcript {
  /** The sequence number of the last change that this holds. */
  seq: number
  session: Session
  /** The newest entries, oldest first. Earlier pages load by position. */
  entries: readonly Entry[]
  /** All of the session's rewinds, whichever page they are on. */
  rewinds: readonly Entry<Rewind>[]
  live: Live
  queue: readonly QueuedMessage[]
}

export type SessionEvent =
  | { type: 'entry'; entry: Entry }
  | { type: 'deltas'; deltas: Delta[] }
  | { type: 'session'; session: Session }
  | { type: 'queue'; queue: QueuedMessage[] }

/** The committed changes that lead from sequence number `after` to `seq`. */
export interface Update {
  sessionId: SessionId
  after: number
  seq: number
  events: SessionEvent[]
}

/** A subscription opens with one snapshot, and each update then follows on from the last. */
export type FeedMessage =
  | { type: 'snapshot'; transcript: Transcript }
  /** One from `elsewhere` is read back from the store, so it lacks deltas that an entry has replaced. */
  | { type: 'update'; update: Update; elsewhere?: true }

/** Returns null where the update does not follow on: subscribe again. */
export function applyUpdate(transcript: Transcript, update: Update): Transcript | null {
  if (update.seq <= transcript.seq) return transcript
  if (update.after !== transcript.seq) return null
  return { ...update.events.reduce(applyEvent, transcript), seq: update.seq }
}

function applyEvent(transcript: Transcript, event: SessionEvent): Transcript {
  switch (event.type) {
    case 'deltas':
      return { ...transcript, live: event.deltas.reduce(applyDelta, transcript.live) }
    case 'session':
      return { ...transcript, session: event.session }
    case 'queue':
      return { ...transcript, queue: event.queue }
    case 'entry': {
      const { entry } = event
      return {
        ...transcript,
        entries: [...transcript.entries, entry],
        rewinds: entry.kind === 'rewind' ? [...transcript.rewinds, entry] : transcript.rewinds,
        live: settle(transcript.live, entry),
      }
    }
  }
}

/** Drops the live state that an entry takes the place of. */
function settle(live: Live, entry: Entry): Live {
  if (entry.id === live.reply?.id) return { ...live, reply: null }
  const ended = endedIdOf(entry)
  if (ended === undefined || !Object.hasOwn(live.output, ended)) return live
  const { [ended]: _settled, ...output } = live.output
  return { ...live, output }
}
