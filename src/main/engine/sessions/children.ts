/** What a person's commands mean for a session that has children, and for one that is a child. */

import { UserError } from '../../../shared/errors.ts'
import { descendsFrom, headOf } from '../../../shared/model/children.ts'
import { awaitsChildren, canStop, endOf, type RunEnd } from '../../../shared/model/session-state.ts'
import type { Session } from '../../../shared/model/session.ts'
import type { Change } from '../store/queries/commit.ts'
import { runsOf } from './ownership.ts'
import { closingEntries, withSession } from './recovery.ts'
import { changeFamily } from './runner.ts'
import type { SessionServices } from './services.ts'

/**
 * Stops a session and all below it, and stores `alongside` with that. A child that is stopped by
 * itself gives its parent a result, where one that is stopped with its parent can go on with it.
 * Call it behind the gate.
 */
export async function stopWithChildren(
  engine: SessionServices,
  session: Session,
  alongside?: Change,
): Promise<void> {
  const { id, child } = session
  if (child?.outcome) return
  const below = (await engine.store.familyOf(id)).filter((each) => descendsFrom(each.id, id))
  const changes = new Map<string, Change>()
  for (const member of [session, ...below]) {
    const { state } = member
    if (!canStop(state) || state.status === 'stopping') continue
    const mayHaveAsked = ['approval', 'queued'].includes(endOf(state).reason)
    const entries = mayHaveAsked ? await closingEntries(engine, member) : []
    changes.set(member.id, { entries, transition: { type: 'stop' } })
  }
  const own: Change | undefined = child ? { patch: { child: { dismissed: true } } } : alongside
  if (own) changes.set(id, { ...changes.get(id), ...own })
  if (changes.size > 0) await changeFamily(engine, id, changes)
}

/**
 * For a session whose run has ended to await its children: waits while this process runs any of the
 * family, or until one asks a person who is there. Tells how that leaves the session.
 */
export async function waitForFamily(engine: SessionServices, sessionId: string): Promise<RunEnd> {
  const ended = { next: Promise.withResolvers<void>() }
  const stopListening = engine.on((event) => {
    if (event.type === 'run_ended' && headOf(event.session.id) === sessionId) ended.next.resolve()
  })
  try {
    for (;;) {
      ended.next = Promise.withResolvers()
      // Behind the gate, what is stored as running here is also listed.
      const { state, own, all } = await withSession(engine, sessionId, async (session) => ({
        state: session.state,
        own: engine.runs.get(sessionId),
        all: runsOf(engine.runs, sessionId),
      }))
      const { attended } = engine.terms.of(sessionId)
      const asks = attended && awaitsChildren(state) && state.asking && !state.stopping
      if (all.length === 0 || asks) return endOf(state)
      const end = await own?.finished
      if (end && end.reason !== 'children') return end
      await Promise.race([ended.next.promise, ...all.map(({ finished }) => finished)])
    }
  } finally {
    stopListening()
  }
}

/** Archiving and deleting go for a whole family. */
export function requireHead({ id, child }: Session, verb: string): void {
  if (!child) return
  throw new UserError(`This is a sub-agent. It is ${verb} with its parent, ${headOf(id)}.`)
}
