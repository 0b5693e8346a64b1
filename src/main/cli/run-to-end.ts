/** Stays with a session through its waits, its children and its questions, until it comes to an end. */

import { failureOf, UserError } from '../../shared/errors.ts'
import {
  type Awaiting,
  endOf,
  interruption,
  isActive,
  type Pause,
  type RunEnd,
} from '../../shared/model/session-state.ts'
import type { Session } from '../../shared/model/session.ts'
import type { Client } from '../../shared/protocol/client.ts'
import { childInTheWay, stayWithChildren } from './children.ts'
import type { Interruption } from './interruption.ts'
import { hostName } from './target.ts'
import { hasTerminal, remark } from './terminal.ts'
import { untilState, waitOut, watchWait } from './wait.ts'

export interface Stay {
  /** Whether the command began nothing, as with `attach`. */
  onlyWatches: boolean
  /** Whether it goes along with the session into any process. Otherwise it prints only its own runs. */
  follows: boolean
  waits: boolean
  signals: Interruption
  withTerminal<Given>(this: void, asker: Session, ask: () => Promise<Given>): Promise<Given>
  reportChild(this: void, child: Session): void
}

/** `isWaiting` is for a session whose stored wait the command keeps to. */
export function runToEnd(client: Client, session: Session, stay: Stay, isWaiting: boolean) {
  const sessionId = session.id
  const { onlyWatches, follows, waits, signals, withTerminal, reportChild } = stay
  const { interrupted, detached } = signals

  async function goOn(): Promise<RunEnd> {
    await signals.enforce()
    const end = await nextEnd()
    if (end.reason === 'waiting' && waits) return waitAndGoOn()
    if (end.reason === 'children') return goOnWithChildren(end)
    return end.reason === 'approval' && hasTerminal() ? askAndGoOn(session, end) : end
  }

  /** An engine waits only for its own runs, and takes another's for one that has completed. */
  async function nextEnd(): Promise<RunEnd> {
    const end = await client.waitForRun({ sessionId })
    if (!follows || end.reason !== 'completed') return end
    const { state } = await client.getSession({ sessionId })
    if (!isActive(state)) return endOf(state)
    if (!onlyWatches && (await client.listRuns()).includes(sessionId)) return end
    await untilState(client, sessionId, (latest) => !isActive(latest))
    return nextEnd()
  }

  async function waitAndGoOn(): Promise<RunEnd> {
    const end =
      onlyWatches && hostName() === undefined
        ? await watchWait(client, sessionId)
        : await waitOut(client, sessionId, interrupted, follows)
    return end ?? goOn()
  }

  async function goOnWithChildren(awaiting: Awaiting): Promise<RunEnd> {
    const terms = { asks: hasTerminal(), waits }
    const child = !interrupted.aborted && (await childInTheWay(client, sessionId, awaiting, terms))
    if (!child) {
      return (await stayWithChildren(client, sessionId, awaiting, interrupted, follows)) ?? goOn()
    }
    reportChild(child)
    const end = endOf(child.state)
    return end.reason === 'approval' && terms.asks ? askAndGoOn(child, end) : end
  }

  async function askAndGoOn(
    asker: Session,
    end: Extract<Pause, { reason: 'approval' }>,
  ): Promise<RunEnd> {
    const { askPerson } = await import('./ask.ts')
    const given = await withTerminal(asker, async () => {
      if (!onlyWatches) await client.attendSession({ sessionId: asker.id, unattended: false })
      return whileWaiting(client, asker.id, end.callId, (over) =>
        askPerson(end, AbortSignal.any([interrupted, detached, over])),
      )
    })
    if (given === 'closed' || detached.aborted) return end
    if (given === 'over') return goOnWithoutAnswer()
    if (given === 'interrupted') {
      await (follows ? signals.interrupt('stop') : client.stop({ sessionId }))
      return interruption('stop')
    }
    await client.answer({ sessionId: asker.id, callId: end.callId, ...given }).catch((error) => {
      // If it never arrived, the session still asks.
      if (failureOf(error).code !== 'link_lost') throw error
    })
    if (onlyWatches && hostName() === undefined) {
      remark('dim', 'The run goes on in this command now, so Ctrl+C stops it.')
    }
    return goOn()
  }

  async function goOnWithoutAnswer(): Promise<RunEnd> {
    remark('dim', 'That no longer needs an answer.')
    if (follows) return goOn()
    const { state } = await client.getSession({ sessionId })
    if (!isActive(state) || (await client.listRuns()).includes(sessionId)) return goOn()
    throw new UserError(
      'That was answered in another Reprise process, and the session goes on there.',
    )
  }

  return isWaiting ? waitAndGoOn() : goOn()
}

/** Asks until the session stops waiting for that call, as when a new rule releases it. */
async function whileWaiting<Given>(
  client: Client,
  sessionId: string,
  callId: string,
  ask: (over: AbortSignal) => Promise<Given>,
): Promise<Given | 'over'> {
  const over = new AbortController()
  function follow({ id, state }: Session): void {
    if (id === sessionId && !('ask' in state && state.callId === callId)) over.abort()
  }
  const stopFollowing = client.on(
    'engine',
    (event) => event.type === 'session' && follow(event.session),
  )
  try {
    follow(await client.getSession({ sessionId }))
    const given = over.signal.aborted ? 'over' : await ask(over.signal)
    return over.signal.aborted ? 'over' : given
  } finally {
    stopFollowing()
  }
}
