/** `reprise approve` and `reprise deny`. */

import { UserError } from '../../shared/errors.ts'
import type { Answer, Ask } from '../../shared/model/approvals.ts'
import { headOf } from '../../shared/model/children.ts'
import { attend } from './attend.ts'
import { whoAsks } from './children.ts'
import { EXIT } from './exit-status.ts'
import { applyFlags, checkSetUp, type Flags, giveTerms } from './run.ts'
import { printError } from './terminal.ts'
import { withClient } from './with-client.ts'

export function approveCommand(id: string, flags: Flags & { all?: boolean }): Promise<number> {
  return answerAndGoOn(id, flags, (ask) => {
    if (ask.kind === 'permission') return { type: 'once' }
    if (ask.kind === 'question') return null
    const mode = flags.approve === undefined || flags.approve === 'plan' ? 'ask' : flags.approve
    return { type: 'accept_plan', plan: ask.plan, mode }
  })
}

export const denyCommand = (id: string, reason: string[], flags: Flags): Promise<number> =>
  answerAndGoOn(id, flags, () => ({ type: 'deny', reason: reason.join(' ') }))

function answerAndGoOn(
  id: string,
  flags: Flags & { all?: boolean },
  answerTo: (ask: Ask) => Answer | null,
): Promise<number> {
  if (flags.attach || flags.worktree) {
    throw new UserError(
      'An answer takes neither --attach nor --worktree: give them to reprise resume.',
    )
  }
  return withClient(async (client, connected) => {
    await checkSetUp(client, flags)
    const named = await client.getSession({ sessionId: id })
    const session = named.child ? await client.getSession({ sessionId: headOf(named.id) }) : named
    const { id: sessionId, state } = (await whoAsks(client, named)) ?? named
    if (!('ask' in state)) return refuse(`Nothing waits for an answer in the session ${sessionId}.`)
    const answer = answerTo(state.ask)
    if (!answer) {
      return refuse(
        `The agent asks a question. Answer it with: reprise resume ${sessionId} "<your answer>"`,
      )
    }
    await giveTerms(client, session.id, flags)
    await applyFlags(client, session, flags)
    const also = flags.all ? state.later?.map(({ callId }) => callId) : undefined
    return attend(client, session, { ...flags, ...connected }, async () => {
      await client.answer({ sessionId, callId: state.callId, answer, also })
      // The flags may release other children that wait.
      if (sessionId !== session.id) await client.attendSession({ sessionId, unattended: false })
    })
  }, flags)
}

function refuse(message: string): number {
  printError(message)
  return EXIT.error
}
