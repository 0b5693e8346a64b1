/** What a person does to a session. Each resolves once it is stored; the run goes on by itself. */

import { UserError } from '../../../shared/errors.ts'
import { raisedLimit } from '../../../shared/model/limits.ts'
import { isBlank } from '../../../shared/model/replies.ts'
import {
  awaitsChildren,
  canStop,
  endOf,
  interruption,
  type InterruptionCause,
  isWaiting,
  isWorking,
  type Pause,
  type RunEnd,
  type SessionState,
} from '../../../shared/model/session-state.ts'
import {
  type Delivery,
  isBeingEdited,
  type OutgoingMessage,
  type QueuedMessage,
  type SendStatus,
  type Session,
  type SessionOptions,
} from '../../../shared/model/session.ts'
import { isInterrupted } from '../../../shared/model/standing.ts'
import { whyTooLarge } from '../media/compose.ts'
import { providerFor } from '../providers/access.ts'
import type { Change } from '../store/queries/commit.ts'
import { replyWithMessage } from './answers.ts'
import { stopWithChildren, waitForFamily } from './children.ts'
import { refuseChild } from './family.ts'
import { refuseHalfImported } from './half-imported.ts'
import { Halt } from './halt.ts'
import { backToPickedModel, promptChange, withOverdue } from './prompt.ts'
import {
  abandoningEntries,
  closingEntries,
  requireIdle,
  whileIdle,
  withSession,
} from './recovery.ts'
import { startRun } from './runner.ts'
import type { SessionServices } from './services.ts'

export interface SendOptions {
  /** What becomes of the message if the session is busy. `refuse` keeps it out of the queue. */
  delivery?: Delivery | 'refuse'
  /** Leave the composer in the same transaction that stores the message. */
  drafts?: Change['drafts']
  /** The question that the sender was shown, which the message answers if it still waits. */
  askId?: string
}

/** Sending the same id again changes nothing. */
export async function send(
  engine: SessionServices,
  sessionId: string,
  message: OutgoingMessage,
  { delivery = 'after_run', drafts, askId }: SendOptions = {},
): Promise<SendStatus> {
  checkMessage(message)
  return withSession(engine, sessionId, async (session) => {
    refuseChild(session)
    refuseHalfImported(session)
    const queue = await engine.store.listQueue(sessionId)
    const queued = queue.some(({ id }) => id === message.id)
    if (queued || (await engine.store.wasSent(sessionId, message.id))) return 'repeated'
    if (delivery === 'refuse') requireIdle(engine, session)
    const { state } = session
    const answered = askId && (await replyWithMessage(engine, session, askId, message, { drafts }))
    if (answered) return answered

    const behind = [
      ...queue,
      { ...message, delivery: delivery === 'refuse' ? 'after_run' : delivery },
    ]
    const cutsIn = delivery === 'refuse' || delivery === 'interrupt'
    // A call that waits for an answer is work under way: a follow-up must not cancel it unasked.
    if (isWorking(state) || (canStop(state) && !cutsIn)) {
      const change = { drafts, queue: behind }
      if (delivery === 'interrupt') await stopWithChildren(engine, session, change)
      else await engine.commit(sessionId, change)
      return 'queued'
    }
    // Only a composer shows the queue, so only from there can passing it be meant.
    const steers = drafts !== undefined && awaitsDirection(state, queue)
    if (canStop(state) || delivery === 'interrupt' || steers) {
      await startPrompt(engine, session, message, { drafts })
      return 'sent'
    }
    return (await serveQueue(engine, session, behind, { drafts })) ? 'sent' : 'queued'
  })
}

/** Whether the session rests because the person took over, or the agent needs to be told how to go on. */
function awaitsDirection(state: SessionState, queue: readonly QueuedMessage[]): boolean {
  if (state.status !== 'paused') return !queue.some(({ overdue }) => overdue)
  if (state.reason === 'interrupted') return ['stop', 'rewind', 'import'].includes(state.cause)
  return ['loop', 'refusal', 'check_failed', 'hook'].includes(state.reason)
}

/** Stores this queue and starts its first message, unless that is being edited. Call it like `startPrompt`. */
export async function serveQueue(
  engine: SessionServices,
  session: Session,
  queue: QueuedMessage[],
  alongside: Pick<Change, 'drafts' | 'typed'>,
): Promise<boolean> {
  const [first, ...rest] = withOverdue(queue, false)
  const starts = first !== undefined && !isBeingEdited(first)
  if (starts) await startPrompt(engine, session, first, { ...alongside, queue: rest })
  else await engine.commit(session.id, { ...alongside, queue: withOverdue(queue, true) })
  return starts
}

export function checkMessage({ content }: Pick<OutgoingMessage, 'content'>): void {
  if (content.every(isBlank)) {
    throw new UserError('The message is empty: say what the agent should do.')
  }
  const tooLarge = whyTooLarge(content)
  if (tooLarge) throw new UserError(tooLarge)
}

/** Call it behind the gate, on a session at rest. Calls that still wait for an answer are given up. */
export async function startPrompt(
  engine: SessionServices,
  session: Session,
  message: OutgoingMessage,
  alongside: Pick<Change, 'drafts' | 'queue' | 'typed'>,
): Promise<void> {
  const resumedFrom = session.state.status === 'paused' ? session.state : null
  const abandoned = resumedFrom ? await abandoningEntries(engine, session) : []
  const { entries, patch } = promptChange(session, [message])
  const change = { ...alongside, entries: [...abandoned, ...entries], patch }
  await startRun(engine, session.id, change, { resumedFrom })
}

export const resume = (engine: SessionServices, sessionId: string): Promise<void> =>
  whileIdle(engine, sessionId, (session) => {
    refuseChild(session)
    refuseHalfImported(session)
    return resumeAtRest(engine, session)
  })

export async function resumeAtRest(
  engine: SessionServices,
  session: Session,
  alongside?: Change,
): Promise<void> {
  const { id, state, tally, options } = session
  if (tally.promptAt === 0 && options.program === null) {
    throw new UserError('This session has no message yet, so there is nothing to resume: send one.')
  }
  const resumedFrom = state.status === 'paused' ? state : null
  const isFresh = !resumedFrom || resumedFrom.reason === 'waiting'
  const change = isFresh ? { patch: backToPickedModel(options) } : goingOnFrom(resumedFrom)
  await startRun(engine, id, { ...change, ...alongside }, { resumedFrom })
}

function goingOnFrom(pause: Pause): Change {
  // Going on with the fallback makes it the model that the person picked.
  if (pause.reason === 'model_switched') return { patch: { options: { fallbackFrom: null } } }
  return { restartTurnCount: pause.reason === 'max_turns' && pause.limit === 'maxTurns' }
}

/** Resumes the interrupted sessions, and no others: those wait for a decision of their own. */
export async function resumeAll(
  engine: SessionServices,
  except?: InterruptionCause,
): Promise<void> {
  const isDue = (session: Session) =>
    isInterrupted(session) && !('cause' in session.state && session.state.cause === except)
  // Asked again behind the gate: an app and a server may start at the same time.
  const resumeIfDue = ({ id }: Session) =>
    withSession(engine, id, async (session) => {
      if (!isDue(session)) return
      refuseHalfImported(session)
      await resumeAtRest(engine, session)
    })
  const interrupted = (await engine.store.listSessions()).filter(isDue)
  const outcomes = await Promise.allSettled(interrupted.map(resumeIfDue))
  const failure = outcomes.find((outcome) => outcome.status === 'rejected')
  if (failure) throw failure.reason
}

/** Stops the run, in whichever process it is, or ends a wait, or gives up the call that waits for an answer. */
export function stop(engine: SessionServices, sessionId: string): Promise<void> {
  engine.runs.get(sessionId)?.halt(new Halt(interruption('stop')))
  return withSession(engine, sessionId, (session) => stopWithChildren(engine, session))
}

/** For a change after which the session must not go on by itself. Call it behind the gate. */
export async function stopWaiting(engine: SessionServices, session: Session): Promise<void> {
  const { id, state } = session
  const waits = awaitsChildren(state)
    ? (await engine.store.familyOf(id)).some((member) => isWaiting(member.state))
    : isWaiting(state)
  if (waits) await stopWithChildren(engine, session)
}

export function retryNow(engine: SessionServices, sessionId: string): Promise<void> {
  return withSession(engine, sessionId, async ({ state, activity }) => {
    if (isWaiting(state)) {
      await engine.commit(sessionId, { transition: { type: 'hurry', until: Date.now() } })
    } else if (activity?.type === 'retry_wait') {
      await engine.commit(sessionId, { patch: { activity: null } })
    }
  })
}

/** Raises, for this session, the limit that it paused at, and goes on. */
export function raiseLimit(engine: SessionServices, sessionId: string): Promise<void> {
  return whileIdle(engine, sessionId, (session) => {
    const { state, options, tally } = session
    // Resuming already starts a prompt's count of turns again.
    if (!('limit' in state) || state.limit === 'maxTurns') return resumeAtRest(engine, session)
    const limits = {
      ...options.limits,
      [state.limit]: raisedLimit(state.limit, state.value, tally),
    }
    return resumeAtRest(engine, session, { patch: { options: { limits } } })
  })
}

/** Takes effect at the next request. A provider that cannot be used leaves the old one in place. */
export async function switchModel(
  engine: SessionServices,
  sessionId: string,
  target: Pick<SessionOptions, 'model' | 'provider'>,
): Promise<void> {
  if (target.model.trim() === '') throw new UserError('The model has no name: pick or type one.')
  const { options } = await engine.store.getSession(sessionId)
  if (target.provider !== options.provider) {
    await providerFor(engine, target.provider, engine.settings())
  }
  await withSession(engine, sessionId, async (session) => {
    const { state } = session
    // What a fallback asked for must not run once the person has turned that model down.
    const declined =
      state.status === 'paused' && state.reason === 'model_switched' && target.model !== state.to
    await engine.commit(sessionId, {
      entries: declined ? await closingEntries(engine, session) : [],
      patch: { options: { model: target.model, provider: target.provider, fallbackFrom: null } },
    })
  })
}

/** Waits for the session's run in this process, and for its children's, and tells how that left it. */
export async function waitForRun(engine: SessionServices, sessionId: string): Promise<RunEnd> {
  const running = () => engine.runs.get(sessionId)?.finished
  // A run that is just starting is stored a moment before it is listed.
  const end = await (running() ??
    engine.store.getSession(sessionId).then(({ state }) => running() ?? endOf(state)))
  return end.reason === 'children' ? waitForFamily(engine, sessionId) : end
}
