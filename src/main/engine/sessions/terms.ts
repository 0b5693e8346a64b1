/**
 * The terms of a run: whether a person can be asked, and whether it waits out an outage. A command
 * with an engine of its own gives them to that engine. On a server it gives them for its session,
 * and they outlast it, so that a run goes on as it was started. They outlast the server too, for
 * what its next start takes up by itself.
 */

import * as z from 'zod'
import { headOf } from '../../../shared/model/children.ts'
import { isWorking, listedState, type SessionState } from '../../../shared/model/session-state.ts'
import type { Session } from '../../../shared/model/session.ts'
import { withSession } from './recovery.ts'
import type { RunTerms, SessionServices, Terms } from './services.ts'

const STORED = 'run-terms'

const parseStored = (value: unknown): Record<string, RunTerms> => {
  const waits = z.enum(['always', 'if_set', 'never'])
  const terms = z.object({ attended: z.boolean(), unattended: z.boolean(), waits })
  return z.record(z.string(), terms).catch({}).parse(value)
}

const goesOnByItself = (state: SessionState) =>
  isWorking(state) || listedState(state).reason === 'waiting'

export function createTerms(services: () => SessionServices, standard: RunTerms): Terms {
  /** By head. A holder is the `gone` of a client that has given terms and is still there. */
  const given = new Map<string, { terms: RunTerms; holders: Set<AbortSignal> }>()
  let isClosed = false

  /** The runs that a close interrupts keep their terms. */
  async function save(): Promise<void> {
    const all = Object.fromEntries([...given].map(([id, { terms }]) => [id, terms]))
    if (!isClosed) await services().store.setValue(STORED, all)
  }

  /** Behind the gate, since a session is at rest for a moment between two queued messages. */
  function dropIfOver(sessionId: string): void {
    const isLeft = () => given.get(sessionId)?.holders.size === 0
    async function drop(): Promise<void> {
      if (isLeft() && given.delete(sessionId)) await save()
    }
    if (!isLeft()) return
    withSession(services(), sessionId, async ({ state }) => goesOnByItself(state) || drop())
      .catch(drop)
      .catch(services().alert)
  }

  function hold(sessionId: string, gone: AbortSignal): void {
    const holders = given.get(sessionId)?.holders
    if (!holders || holders.has(gone)) return
    holders.add(gone)
    gone.addEventListener('abort', () => {
      holders.delete(gone)
      dropIfOver(sessionId)
    })
  }

  return {
    of: (sessionId) => given.get(headOf(sessionId))?.terms ?? standard,
    areHeldBy: (sessionId, gone) => given.get(headOf(sessionId))?.holders.has(gone) ?? false,
    set: (id, terms, gone) =>
      withSession(services(), headOf(id), async ({ id: sessionId, state }) => {
        if (gone.aborted) return
        const holders = given.get(sessionId)?.holders ?? new Set()
        if (!isWorking(state)) given.set(sessionId, { terms, holders })
        hold(sessionId, gone)
        await save()
      }),
    async restore(takenUp) {
      const stored = parseStored(await services().store.getValue(STORED))
      for (const [sessionId, terms] of Object.entries(stored)) {
        given.set(sessionId, { terms, holders: new Set() })
        hold(sessionId, takenUp)
      }
    },
    note: ({ id, state }: Session) => void (goesOnByItself(state) || dropIfOver(id)),
    close: () => void (isClosed = true),
  }
}
