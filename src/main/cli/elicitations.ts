/** Puts an MCP server's question to the person at the terminal, while its call runs. */

import { messageOf } from '../../shared/errors.ts'
import { descendsFrom } from '../../shared/model/children.ts'
import { elicitationOf, type Session } from '../../shared/model/session.ts'
import type { Client } from '../../shared/protocol/client.ts'
import { remark } from './terminal.ts'

type WithTerminal = (asker: Session, ask: () => Promise<void>) => Promise<void>

/** For the session and its descendants. Gives the function that looks at one that may already ask. */
export function followElicitations(
  client: Client,
  headId: string,
  withTerminal: WithTerminal,
  stop: () => Promise<unknown>,
) {
  /** By session. `over` aborts when it is answered elsewhere, or withdrawn. */
  const open = new Map<string, { id: string; over: AbortController }>()

  function look(session: Session): void {
    const sessionId = session.id
    if (sessionId !== headId && !descendsFrom(sessionId, headId)) return
    const asks = elicitationOf(session)
    if (open.get(sessionId)?.id === asks?.id) return
    open.get(sessionId)?.over.abort()
    open.delete(sessionId)
    if (!asks) return

    const over = new AbortController()
    open.set(sessionId, { id: asks.id, over })
    withTerminal(session, async () => {
      const { fillIn } = await import('./forms.ts')
      const given = over.signal.aborted ? null : await fillIn(asks, over.signal)
      if (!given || over.signal.aborted) return remark('dim', 'That no longer needs an answer.')
      if (given === 'interrupted') return void (await stop())
      const answer = given === 'closed' ? ({ action: 'cancel' } as const) : given
      await client.answerElicitation({ sessionId, id: asks.id, answer })
    }).catch((error: unknown) => remark('yellow', messageOf(error)))
  }

  client.on('engine', (event) => event.type === 'session' && look(event.session))
  return look
}
