/** `reprise attach`. */

import { headOf } from '../../shared/model/children.ts'
import { canStop, endOf, isWorking, listedState } from '../../shared/model/session-state.ts'
import type { Session } from '../../shared/model/session.ts'
import type { CommandFlags } from './advice.ts'
import { attend } from './attend.ts'
import { hostName, reprise } from './target.ts'
import { remark } from './terminal.ts'
import { withClient } from './with-client.ts'

export const attachCommand = (id: string, flags: CommandFlags): Promise<number> =>
  withClient(async (client, connected) => {
    const named = await client.getSession({ sessionId: id })
    const session = named.child ? await client.getSession({ sessionId: headOf(named.id) }) : named
    if (named.child) remark('dim', `That is a sub-agent, so this follows ${session.id}.`)
    const folder = [hostName(), session.folder].filter(Boolean).join(':')
    remark('bold', `"${session.title || 'Untitled'}" in ${folder} ${standingOf(session)}.`)
    if (canStop(session.state)) {
      remark('dim', `Ctrl+C only detaches. To stop it: ${reprise()} stop ${session.id}`)
    }
    return attend(client, session, { ...flags, ...connected })
  })

function standingOf({ state, tally }: Session): string {
  if (isWorking(state)) return 'is running'
  if (endOf(state).reason === 'completed') return tally.promptAt ? 'has finished' : 'has not begun'
  const { reason } = listedState(state)
  if (reason === 'waiting') return 'waits to try the model again'
  return reason === 'approval' ? 'waits for an answer' : 'is paused'
}
