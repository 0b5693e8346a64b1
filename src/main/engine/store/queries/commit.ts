/** The one way in which a session changes: a `Change` goes in whole, and an `Update` comes out. */

import { UserError } from '../../../../shared/errors.ts'
import type { Rule } from '../../../../shared/model/approvals.ts'
import type { Child } from '../../../../shared/model/children.ts'
import type { Entry, NewEntry } from '../../../../shared/model/entries.ts'
import { isActive, type Transition, transition } from '../../../../shared/model/session-state.ts'
import type {
  QueuedMessage,
  Session,
  SessionOptions,
  Tally,
} from '../../../../shared/model/session.ts'
import { countEntry } from '../../../../shared/model/tally.ts'
import type { SessionEvent, Update } from '../../../../shared/model/transcript.ts'
import { indexNewEntries } from '../search/indexing.ts'
import type { Db } from '../sql.ts'
import { type SentDrafts, takeSentDrafts } from './draft-parts.ts'
import { appendEntry, lastPosition } from './entries.ts'
import { consequencesOf } from './family.ts'
import { removeNotes } from './files.ts'
import { changeJob } from './jobs.ts'
import { appendJournal, type JournalBatch, settleJournal } from './journal.ts'
import { asMostRecent, readSession, replaceQueue, saveSeq, saveSession } from './sessions.ts'
import { addSpending } from './spending.ts'
import { setTypedWords } from './typed-words.ts'
import { addRules } from './workspaces.ts'

export type SessionPatch = Partial<
  Pick<
    Session,
    | 'title'
    | 'titleSource'
    | 'folder'
    | 'activity'
    | 'pinned'
    | 'summaryEdit'
    | 'imported'
    | 'provisional'
    | 'archived'
    | 'unread'
  >
> & { options?: Partial<SessionOptions>; child?: Partial<Child> }

export interface Change {
  /** The run that makes the change. It is refused once that run has ended. */
  runId?: string
  journal?: JournalBatch
  entries?: NewEntry[]
  /** The position that `entries` count on following. It is refused if others have come since. */
  after?: number
  transition?: Transition
  patch?: SessionPatch
  /** The whole new queue. */
  queue?: QueuedMessage[]
  /** The drafts that this change stores as a message. */
  drafts?: SentDrafts
  /** The fields whose typed words this change uses up. */
  typed?: string[]
  /** Standing permissions for the session's workspace. */
  rules?: Rule[]
  /** Running time to add. */
  elapsedMs?: number
  restartTurnCount?: boolean
  /** What replaces the counts, where a rewind or a fork has cut the conversation short. */
  tally?: Partial<Tally>
  /** The id of the last waiting note that `entries` delivers. */
  deliveredNotes?: number
  /** The jobs whose end the model knows of, with `entries`. */
  toldJobs?: number[]
}

export interface Committed extends Update {
  /** What it changed in other sessions of the family, oldest first. */
  others: Update[]
}

function commit(db: Db, sessionId: string, change: Change): Committed {
  const { session: before, seq: after } = readSession(db, sessionId)
  checkOwner(before, change)
  if (change.after !== undefined && change.after !== lastPosition(db, sessionId)) {
    throw new UserError('This session has gone on meanwhile, so the rest was not added.', {
      code: 'busy',
    })
  }
  const seq = after + 1
  const events: SessionEvent[] = []
  let consequences: (readonly [string, Change])[] = []

  if (change.journal) {
    appendJournal(db, sessionId, seq, change.journal, change.entries)
    events.push({ type: 'deltas', deltas: change.journal.deltas })
  }
  const entries = (change.entries ?? []).map((draft) => appendEntry(db, sessionId, seq, draft))
  for (const entry of entries) {
    settleJournal(db, sessionId, entry)
    if (isSpent(change)) addSpending(db, before, entry)
    events.push({ type: 'entry', entry })
  }
  if (change.queue) {
    replaceQueue(db, sessionId, change.queue)
    events.push({ type: 'queue', queue: change.queue })
  }
  if (change.drafts) takeSentDrafts(db, sessionId, change.drafts)
  for (const field of change.typed ?? []) setTypedWords(db, sessionId, field, null)
  if (change.deliveredNotes) removeNotes(db, sessionId, change.deliveredNotes)
  for (const id of change.toldJobs ?? []) changeJob(db, sessionId, id, { told: true })
  if (change.rules) addRules(db, before.workspace, change.rules)
  if (entries.length > 0 || change.transition || change.patch || change.elapsedMs || change.tally) {
    const next = changed(before, change, entries)
    const session = change.transition ? asMostRecent(db, next) : next
    saveSession(db, session)
    const hasOptions = change.patch?.options !== undefined
    consequences = consequencesOf(db, { before, after: session, entries, hasOptions })
    events.push({ type: 'session', session })
  }
  if (!isBetweenRequests(change)) indexNewEntries(db)
  saveSeq(db, sessionId, seq)
  const others = consequences.flatMap(([id, consequence]) => {
    const { others: further, ...update } = commit(db, id, consequence)
    return [update, ...further]
  })
  return { sessionId, after, seq, events, others }
}

/** The next request waits for such a commit, so work that can wait is left to a later one. */
const isBetweenRequests = ({ runId, entries, transition: ending }: Change) =>
  runId !== undefined && entries !== undefined && !ending

/** Outside a run only a side request costs anything: other entries are copies, as in a fork. */
const isSpent = ({ runId, entries = [] }: Change) =>
  runId !== undefined || entries.every(({ kind }) => kind === 'side_request')

/** While a run is under way, it alone adds to what the model is sent. */
function checkOwner({ state }: Session, { runId, entries = [] }: Change): void {
  const owner = isActive(state) ? state.runId : undefined
  if (runId === owner) return
  if (runId !== undefined) throw new Error('This run has already ended.')
  if (entries.some(({ kind }) => kind !== 'notice' && kind !== 'side_request')) {
    throw new UserError('This session is running: stop it or wait for it first.', { code: 'busy' })
  }
}

function changed(before: Session, change: Change, entries: readonly Entry[]): Session {
  const { options, child, ...fields } = change.patch ?? {}
  const state = change.transition ? transition(before.state, change.transition) : before.state
  const counted = entries.reduce(countEntry, {
    ...before.tally,
    runningMs: before.tally.runningMs + (change.elapsedMs ?? 0),
    promptTurns: change.restartTurnCount ? 0 : before.tally.promptTurns,
  })
  const tally = { ...counted, ...change.tally }
  const session = { ...before, ...fields, options: { ...before.options, ...options }, state, tally }
  if (before.child && child) session.child = { ...before.child, ...child }
  // The person's title stands, even against a model's that was already on its way.
  if (before.titleSource === 'person' && session.titleSource !== 'person') {
    Object.assign(session, { title: before.title, titleSource: before.titleSource })
  }
  if (!isActive(state)) session.activity = null
  return session
}

export const writes = { commit }
