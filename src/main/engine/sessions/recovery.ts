/** Finding a session whose owner has died, and closing what a run leaves open. */

import { UserError } from '../../../shared/errors.ts'
import { headOf } from '../../../shared/model/children.ts'
import type { OpenReply } from '../../../shared/model/deltas.ts'
import type { Stop } from '../../../shared/model/endings.ts'
import type { NewEntry } from '../../../shared/model/entries.ts'
import { abandonCallsOf } from '../../../shared/model/open-calls.ts'
import { abandonOpenWork } from '../../../shared/model/open-work.ts'
import { isDiscarded, sealReply } from '../../../shared/model/replies.ts'
import {
  interruption,
  isActive,
  isWorking,
  type Pause,
} from '../../../shared/model/session-state.ts'
import { isAwaited, type Session } from '../../../shared/model/session.ts'
import type { Settings } from '../../../shared/model/settings.ts'
import { settingsOrDefaults } from '../core/core.ts'
import { recoverSandbox } from '../permissions/sandbox/sandbox.ts'
import { costOfReply } from '../providers/prices.ts'
import { latestMarked, markedSessions, marksOf } from '../store/effect-marks.ts'
import type { Change } from '../store/queries/commit.ts'
import { endOrphans } from '../system/process-trees.ts'
import { sweepTemporaryFiles } from '../system/temporary-files.ts'
import { giveUpChildren, planChanges } from './family.ts'
import { lostEffects, ownUpTo, reportIfGone } from './lost-effects.ts'
import { runsOf, tryLease } from './ownership.ts'
import type { SessionServices } from './services.ts'

/**
 * Runs a transition on a session as it really is: `running` there means that its owner is alive,
 * and any other state that nobody else can start it meanwhile.
 */
export async function withSession<Result>(
  engine: SessionServices,
  sessionId: string,
  work: (session: Session) => Promise<Result>,
): Promise<Result> {
  return engine.gates.run(sessionId, async () => work(await recover(engine, sessionId)))
}

/** For a change that needs the session to itself, such as a rewind. */
export function whileIdle<Result>(
  engine: SessionServices,
  sessionId: string,
  work: (session: Session) => Promise<Result>,
): Promise<Result> {
  return withSession(engine, sessionId, (session) => {
    requireIdle(engine, session)
    return work(session)
  })
}

export function requireIdle({ runs }: SessionServices, { id, state }: Session): void {
  if (!isWorking(state)) return
  const where = runsOf(runs, headOf(id)).length > 0 ? '' : ' in another Reprise process'
  throw new UserError(`This session is already running${where}: wait for it, or stop it first.`, {
    code: 'busy',
  })
}

/** Pauses every session whose owner has died. Returns how many are running in other processes. */
export async function recoverAll(engine: SessionServices): Promise<number> {
  const stored = await engine.store.activeSessionIds()
  const foreign = stored.filter((id) => !engine.runs.has(id))
  // One that cannot be recovered now, as on a full disk, is tried again by the watcher.
  const outcomes = await Promise.allSettled(
    foreign.map((id) => withSession(engine, id, async (session) => isActive(session.state))),
  )
  return outcomes.filter((outcome) => outcome.status === 'rejected' || outcome.value).length
}

/**
 * Finds at launch that the database has gone back in time, by one look where all is well. This is
 * only to say so early: every transition of a session makes the same check for itself.
 */
export async function recoverLostEffects(engine: SessionServices): Promise<void> {
  const latest = latestMarked(engine.home)
  if (latest === '') return
  const [newest] = marksOf(engine.home, latest)
  const isCurrent = newest && (await engine.store.hasEntry(latest, newest.position, newest.entryId))
  if (isCurrent || (await engine.store.wasRemoved(latest))) return
  for (const id of await markedSessions(engine.home)) {
    if ((await lostEffects(engine, id)).length === 0) continue
    await engine.store.getSession(id).then(
      () => withSession(engine, id, async () => {}),
      (error: unknown) => reportIfGone(engine, id, error),
    )
  }
}

/** A parent that awaits children has no lease of its own: it has lost its owner when they have. */
async function recover(engine: SessionServices, sessionId: string): Promise<Session> {
  const { store } = engine
  const session = await store.getSession(sessionId)
  const isAlone = session.state.status === 'idle' && !session.child
  const family = isAlone ? [] : await store.familyOf(sessionId)
  const relatives = family.filter(({ id }) => id !== sessionId && !engine.runs.has(id))
  for (const relative of relatives) await recoverOne(engine, relative)
  return recoverOne(engine, relatives.length > 0 ? await store.getSession(sessionId) : session)
}

async function recoverOne(engine: SessionServices, session: Session): Promise<Session> {
  const { id: sessionId, state } = session
  if (isActive(state)) {
    const lease = tryLease(engine.home, sessionId)
    if (!lease) return session
    lease.release()
  }
  const lost = await lostEffects(engine, sessionId)
  if (!isActive(state) && lost.length === 0) return session

  await endOrphans(engine.home)
  await recoverSandbox(engine)
  await sweepTemporaryFiles(engine.home)
  const entries = await closingEntries(engine, session)
  if (isActive(state) && lost.length === 0) {
    const { runId } = state
    const end = interruption('crash')
    const transition = { type: 'end', runId, end, silent: state.returnsTo !== undefined } as const
    await leaveOff(engine, session, { runId, entries, transition }, end)
  } else {
    const pause = await ownUpTo(engine, session, lost, entries)
    if (session.child) await leaveOff(engine, session, {}, pause)
  }
  return engine.store.getSession(sessionId)
}

/** Starts no run, since whoever finds a dead owner's session may have nothing to do with it. */
async function leaveOff(engine: SessionServices, session: Session, change: Change, leaving: Pause) {
  const { id } = session
  if (!isAwaited(session)) return void (await engine.commit(id, change))
  const { writes } = await planChanges(engine, id, new Map([[id, change]]), { leaving })
  await engine.transaction(...writes)
}

/** A reply's entry, and "not run" for its calls where it broke off or is not to be acted on. */
export function replyEntries(
  open: OpenReply,
  stop: Stop | null,
  session: Session,
  settings: Settings,
): NewEntry[] {
  const reply = sealReply(open, stop, {
    provider: open.provider === undefined ? session.options.provider : open.provider,
    costUsd: costOfReply(open, settings.prices),
  })
  return stop === null || isDiscarded(reply) ? [reply, ...abandonCallsOf(reply)] : [reply]
}

/**
 * The entries that close whatever a session has open: its journalled reply, its unanswered
 * calls, a check or a hook. They come from the store alone, so Stop, a failed write and a crash all end the same way.
 */
export async function closingEntries(
  engine: SessionServices,
  session: Session,
): Promise<NewEntry[]> {
  const live = await engine.store.foldJournal(session.id)
  if (live.reply) return replyEntries(live.reply, null, session, settingsOrDefaults(engine))
  const history = await engine.store.loadHistory(session.id)
  // A child's call stays open, since the child goes on when its parent does.
  return abandonOpenWork(history, live).filter((it) => it.kind === 'notice' || !it.details?.child)
}

/** For a conversation that goes on with something else, and so without its children too. */
export async function abandoningEntries(
  engine: SessionServices,
  session: Session,
): Promise<NewEntry[]> {
  return [...(await giveUpChildren(engine, session.id)), ...(await closingEntries(engine, session))]
}
