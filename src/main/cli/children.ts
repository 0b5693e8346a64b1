/** Attending a session whose children do the work: which of them it waits for, and what they need. */

import { descendsFrom } from '../../shared/model/children.ts'
import {
  type Awaiting,
  awaitsChildren,
  endOf,
  isActive,
  isWaiting,
  type Pause,
  type SessionState,
} from '../../shared/model/session-state.ts'
import { askIdOf, type Session } from '../../shared/model/session.ts'
import type { Client } from '../../shared/protocol/client.ts'
import { remark } from './terminal.ts'
import { LEFT_WAITING, untilState } from './wait.ts'

async function awaitedBy(client: Client, sessionId: string): Promise<Session[]> {
  const all = await client.listChildren({ sessionId })
  return all.filter(({ child }) => !child?.outcome).sort((a, b) => a.updatedAt - b.updatedAt)
}

/** The session itself if it asks, or else the descendant that has asked for longest. */
export async function whoAsks(client: Client, session: Session): Promise<Session | undefined> {
  if ('ask' in session.state) return session
  return (await awaitedBy(client, session.id)).find(({ state }) => 'ask' in state)
}

interface Terms {
  /** Whether there is a person to ask. */
  asks: boolean
  waits: boolean
}

/** The child whose pause this command has to deal with. None where it has only to stay. */
export async function childInTheWay(
  client: Client,
  sessionId: string,
  { stalled, stopping }: Awaiting,
  { asks, waits }: Terms,
): Promise<Session | undefined> {
  const children = stopping ? [] : await awaitedBy(client, sessionId)
  const asking = children.find(({ state }) => 'ask' in state)
  const waiting = children.find(({ state }) => isWaiting(state))
  if (asking && asks) return asking
  return !stalled || (waiting && waits) ? undefined : (asking ?? waiting)
}

/**
 * Stays while the children wait for their server or run in another process. Resolves like `waitOut`,
 * once the session has come to something else than `from`.
 */
export async function stayWithChildren(
  client: Client,
  sessionId: string,
  from: Awaiting,
  interrupted: AbortSignal,
  follows: boolean,
): Promise<Pause | null> {
  const hasMoved = async (state: SessionState) =>
    isActive(state)
      ? follows || (await client.listRuns()).includes(sessionId)
      : JSON.stringify(endOf(state)) !== JSON.stringify(from)
  if (interrupted.reason === 'quit') return LEFT_WAITING
  if (interrupted.aborted) await client.stop({ sessionId })
  else if (!follows && !from.stalled && !(await client.listRuns()).includes(sessionId)) {
    remark('dim', 'The sub-agents are at work in another Reprise process, which has the output.')
  }
  await untilState(client, sessionId, hasMoved, interrupted.aborted ? undefined : interrupted)
  return null
}

/** Reports each child as it begins to ask or to wait. Gives the function that reports one once. */
export function followChildren(
  client: Client,
  sessionId: string,
  report: (child: Session) => void,
): (child: Session) => void {
  const reported = new Set<string>()
  function reportOnce(child: Session): void {
    const { id, state } = child
    const what = isWaiting(state) ? state.from : askIdOf(child)
    if (what === null || reported.has(`${id} ${what}`)) return
    reported.add(`${id} ${what}`)
    report(child)
  }
  client.on('engine', (event) => {
    if (event.type === 'session' && descendsFrom(event.session.id, sessionId)) {
      reportOnce(event.session)
    }
  })
  return reportOnce
}

/** A message for a session whose child has a question is the answer, as it would be for its own. */
export async function questionOfChild(client: Client, session: Session) {
  const inFamily = session.child !== undefined || awaitsChildren(session.state)
  const child = inFamily ? await whoAsks(client, session) : undefined
  const end = child && endOf(child.state)
  const asks = child && end?.reason === 'approval' && end.ask.kind === 'question'
  return asks ? { sessionId: child.id, callId: end.callId } : null
}
