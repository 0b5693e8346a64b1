/**
 * The terms of a run: whether a person can be asked, and whether it waits out an outage. A command
 * with an engine of its own gives them to that engine. On a server it gives them for its session,
 * and they outlast it, so that a run goes on as it was started. They are not stored.
 */

import { headOf } from '../../../shared/model/children.ts'
import { isWorking, listedState, type SessionState } from '../../../shared/model/session-state.ts'
import type { Session } from '../../../shared/model/session.ts'
import { withSession } from './recovery.ts'
import type { RunTerms, SessionServices, Terms } from './services.ts'

const goesOnByItself = (state: SessionState) =>
  isWorking(state) || listedState(state).reason === 'waiting'

export function createTerms(services: () => SessionServices, standard: RunTerms): Terms {
  /** By head. A holder is the `gone` of a client that has given terms and is still there. */
  const given = new Map<string, { terms: RunTerms; holders: Set<AbortSignal> }>()

  /** Behind the gate, since a session is at rest for a moment between two queued messages. */
  function dropIfOver(sessionId: string): void {
    const isLeft = () => given.get(sessionId)?.holders.size === 0
    if (!isLeft()) return
    withSession(services(), sessionId, async ({ state }) => {
      if (isLeft() && !goesOnByItself(state)) given.delete(sessionId)
    }).catch(() => isLeft() && given.delete(sessionId))
  }

  return {
    of: (sessionId) => given.get(headOf(sessionId))?.terms ?? standard,
    areHeldBy: (sessionId, gone) => given.get(headOf(sessionId))?.holders.has(gone) ?? false,
    set: (id, terms, gone) =>
      withSession(services(), headOf(id), async ({ id: sessionId, state }) => {
        if (gone.aborted) return
        const holders = given.get(sessionId)?.holders ?? new Set()
        if (!isWorking(state)) given.set(sessionId, { terms, holders })
        if (!given.has(sessionId) || holders.has(gone)) return
        holders.add(gone)
        gone.addEventListener('abort', () => {
          holders.delete(gone)
          dropIfOver(sessionId)
        })
      }),
    note: ({ id, state }: Session) => void (goesOnByItself(state) || dropIfOver(id)),
  }
}
