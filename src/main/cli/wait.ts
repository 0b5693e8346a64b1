/** `--wait`: staying with a session while it waits for its server. */

import { UserError } from '../../shared/errors.ts'
import { isWaitNotice } from '../../shared/model/history.ts'
import { isWaiting, type Pause, type SessionState } from '../../shared/model/session-state.ts'
import type { Session } from '../../shared/model/session.ts'
import type { SessionEvent } from '../../shared/model/transcript.ts'
import type { Client } from '../../shared/protocol/client.ts'

/** A title or a compaction may have been stored since the wait began. */
const RECENT_ENTRIES = 50
const OVERDUE_MS = 3000
const ALIVE_MS = 60_000

export const LEFT_WAITING: Pause = {
  reason: 'interrupted',
  cause: 'quit',
  message: 'Reprise quit, and the session goes on waiting: the app takes it up, if that is open.',
}

/**
 * Resolves once the wait is over: to null where the session tells how it goes on, or to how this
 * command ends. Ctrl+C stops the session. Any other signal, as at a shutdown, leaves the wait stored.
 */
export async function waitOut(
  client: Client,
  sessionId: string,
  interrupted: AbortSignal,
  follows: boolean,
): Promise<Pause | null> {
  await untilState(client, sessionId, (state) => !isWaiting(state), interrupted)
  if (interrupted.reason === 'quit') return LEFT_WAITING
  if (interrupted.aborted) return client.stop({ sessionId }).then(() => null)
  if (follows) return null
  const { state } = await client.getSession({ sessionId })
  if (state.status === 'paused' || (await client.listRuns()).includes(sessionId)) return null
  throw new UserError('Another Reprise process ended the wait, and the session goes on there.')
}

/** Leaves the wait to other processes. Resolves like `waitOut`, and to the wait if none takes it up. */
export async function watchWait(client: Client, sessionId: string): Promise<Pause | null> {
  for (;;) {
    const { state } = await client.getSession({ sessionId })
    if (!isWaiting(state)) return null
    if (Date.now() > state.until + OVERDUE_MS) return state
    await untilState(client, sessionId, (it) => !isWaiting(it), AbortSignal.timeout(OVERDUE_MS))
  }
}

/** The notice of a wait that began before this command did. */
export async function storedWait(client: Client, sessionId: string): Promise<SessionEvent[]> {
  const last = { sessionId, position: Number.MAX_SAFE_INTEGER, limit: RECENT_ENTRIES }
  const entry = (await client.entriesBefore(last)).findLast(isWaitNotice)
  return entry ? [{ type: 'entry', entry }] : []
}

/** Resolves once the session passes `test` or is gone, or at the signal. It keeps the process alive. */
export function untilState(
  client: Client,
  sessionId: string,
  test: (state: SessionState) => boolean | Promise<boolean>,
  signal?: AbortSignal,
): Promise<void> {
  return new Promise((resolve) => {
    const alive = setInterval(() => {}, ALIVE_MS)
    const look = async ({ state }: Session) => ((await test(state)) || signal?.aborted) && end()
    const stopFollowing = client.on('engine', (event) => {
      if (event.type === 'session_removed' && event.sessionId === sessionId) end()
      if (event.type === 'session' && event.session.id === sessionId) look(event.session).catch(end)
    })
    signal?.addEventListener('abort', end)
    client.getSession({ sessionId }).then(look).catch(end)

    function end(): void {
      clearInterval(alive)
      stopFollowing()
      signal?.removeEventListener('abort', end)
      resolve()
    }
  })
}
