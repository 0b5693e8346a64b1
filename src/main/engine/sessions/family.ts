/**
 * A transition in a family, as the writes of one transaction: the change itself and all that follows
 * from it. So no kill finds a child over without its result, or a parent that awaits nobody.
 */

import { UserError } from '../../../shared/errors.ts'
import { headOf } from '../../../shared/model/children.ts'
import { type NewEntry, noticeEntry } from '../../../shared/model/entries.ts'
import { extended, noticesOf } from '../../../shared/model/history.ts'
import { lastWordsOf } from '../../../shared/model/join-parts.ts'
import {
  interruption,
  type Pause,
  type RunEnd,
  transition,
} from '../../../shared/model/session-state.ts'
import { isChild, type Session } from '../../../shared/model/session.ts'
import { countEntry } from '../../../shared/model/tally.ts'
import { tagged } from '../context/context-message.ts'
import { settingsOrDefaults } from '../core/core.ts'
import { redactorFor } from '../permissions/secrets.ts'
import { returnEntries, shortenReport } from '../policy/delegation.ts'
import { type Move, nextMoves, type Occasion } from '../policy/family.ts'
import { limitPause } from '../policy/limits.ts'
import type { Change } from '../store/queries/commit.ts'
import { write, type Write } from '../store/store.ts'
import type { SessionServices } from './services.ts'

/** The line on what a prompt changed is among a session's last few entries. */
const CLOSING_ENTRIES = 3

/** By the id of each member that changes. */
export type Changes = ReadonlyMap<string, Change>

/** A run that is to begin in the same transaction, after the writes. */
export interface DueRun {
  sessionId: string
  resumedFrom: Pause | null
  /** Stored with its start. */
  change: Change
  /** It begins only to end as stopped, which lets in the message that was sent to interrupt it. */
  stops?: boolean
}

export function refuseChild({ id, child }: Session): void {
  if (!child) return
  throw new UserError(
    `This is a sub-agent, which goes on only with its parent. Resume or write to ${headOf(id)}, or fork this one.`,
  )
}

/** Call it behind the gate, with any member's id. With `leaving`, no run is due. */
export async function planChanges(
  engine: SessionServices,
  sessionId: string,
  changes: Changes,
  occasion: Occasion = {},
): Promise<{ writes: Write[]; due: DueRun[] }> {
  const stored = await engine.store.familyOf(sessionId)
  const members = stored.map((member) => asChanged(member, changes.get(member.id)))
  const writes: Write[] = [...changes].map(([id, change]) => write.commit(id, change))
  const due: DueRun[] = []
  const headMs = members[0]?.tally.runningMs ?? 0
  const endsWaits = engine.terms.of(sessionId).waits === 'never'
  const unattended = engine.attendance.isUnattended(sessionId)

  for (const move of nextMoves(members, { ...occasion, endsWaits, unattended })) {
    const { session } = move
    const { id, child } = session
    if (move.type === 'return' && child) {
      const entries = await entriesForParent(engine, session, move.end, changes.get(id)?.entries)
      const below = await giveUp(engine, move.abandoned)
      if (below.length > 0) writes.push(write.commit(id, { entries: below }))
      writes.push(write.commit(child.parentId, { entries }))
    } else if (move.type === 'start') {
      if (child && child.clockOffsetMs === undefined) writes.push(announce(session, child))
      const clockOffsetMs = headMs - session.tally.runningMs
      const change = child ? { patch: { child: { clockOffsetMs } } } : {}
      due.push({ sessionId: id, resumedFrom: move.resumedFrom, change })
    } else if (move.type === 'rest') {
      const stops = !occasion.leaving && (await isInterruptedByMessage(engine, move, changes))
      if (stops) due.push({ sessionId: id, resumedFrom: null, change: {}, stops })
      else writes.push(write.commit(id, restingChange(move)))
    }
  }
  return { writes, due }
}

/** As far as the next moves depend on it. */
function asChanged(session: Session, change: Change = {}): Session {
  const { state, tally, child } = session
  const runningMs = tally.runningMs + (change.elapsedMs ?? 0)
  return {
    ...session,
    state: change.transition ? transition(state, change.transition) : state,
    tally: extended([], change.entries ?? []).reduce(countEntry, { ...tally, runningMs }),
    ...(child && { child: { ...child, ...change.patch?.child } }),
  }
}

function announce({ id, title }: Session, child: NonNullable<Session['child']>): Write {
  const { parentId, callId, type: agentType } = child
  const notice = noticeEntry({ type: 'child_started', id, callId, title, agentType })
  return write.commit(parentId, { entries: [notice] })
}

type Rest = Extract<Move, { type: 'rest' }>

function restingChange({ session, pause }: Rest): Change {
  const notice = 'limit' in pause && !session.child && limitPause(pause.limit, pause.value).notice
  return { transition: { type: 'rest', end: pause }, entries: notice ? [noticeEntry(notice)] : [] }
}

async function isInterruptedByMessage(
  { store }: SessionServices,
  { session: { id, child }, pause }: Rest,
  changes: Changes,
): Promise<boolean> {
  if (child || pause.reason !== 'interrupted' || pause.cause !== 'stop') return false
  const queue = changes.get(id)?.queue ?? (await store.listQueue(id))
  return queue.some(({ delivery }) => delivery === 'interrupt')
}

/** The results of the children that a session still awaits, for going on without them. */
export async function giveUpChildren(
  engine: SessionServices,
  parentId: string,
): Promise<NewEntry[]> {
  const family = await engine.store.familyOf(parentId)
  return giveUp(
    engine,
    family.filter(({ child }) => child?.parentId === parentId),
  )
}

async function giveUp(engine: SessionServices, children: readonly Session[]): Promise<NewEntry[]> {
  const results = children.map((each) => entriesForParent(engine, each, interruption('stop')))
  return (await Promise.all(results)).flat()
}

/** `closing` are the child's entries that are not stored yet. */
async function entriesForParent(
  engine: SessionServices,
  session: Session,
  end: RunEnd,
  closing: readonly NewEntry[] = [],
): Promise<NewEntry[]> {
  if (!isChild(session)) return []
  const { store } = engine
  const [said, latest, parent] = await Promise.all([
    store.promptEntries(session),
    store.entriesBefore(session.id, Number.MAX_SAFE_INTEGER, CLOSING_ENTRIES),
    store.getSession(session.child.parentId),
  ])
  const hasOwnFolder = session.folder !== parent.folder && session.folder !== session.workspace
  const worktree = hasOwnFolder ? await store.worktreeAround(session.folder) : null
  const redact = redactorFor(engine, settingsOrDefaults(engine))
  const words = shortenReport(redact(lastWordsOf([...said, ...closing])))
  const report = words && tagged('agent_report', words)
  const [changes] = noticesOf(latest, 'run_changes')
  return returnEntries({ session, end, report, changes, worktree })
}
