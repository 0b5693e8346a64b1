/** `reprise delete` and `reprise locate`. */

import { messageOf, UserError } from '../../shared/errors.ts'
import { headOf } from '../../shared/model/children.ts'
import {
  type Deletion,
  describeChildrenToDelete,
  describeLosses,
  listNames,
} from '../../shared/model/worktrees.ts'
import { confirm, requireAtRest } from './confirm.ts'
import { EXIT } from './exit-status.ts'
import { absolutePath } from './target.ts'
import { inert, print } from './terminal.ts'
import { onSession } from './with-client.ts'

export function deleteCommand(id: string, { yes }: { yes?: boolean }): Promise<number> {
  return onSession(id, async (client, session) => {
    const { id: sessionId, title } = session
    if (session.child) {
      throw new UserError(`This is a sub-agent. It is deleted with ${headOf(sessionId)}.`)
    }
    requireAtRest(session)
    const children = describeChildrenToDelete(session, await client.listChildren({ sessionId }))
    const fate = await client
      .previewDeletion({ sessionId })
      .then(describeFate, (error: unknown) => [`Its worktree stays. ${messageOf(error)}`])
    print(
      inert(
        [
          `This deletes "${title || 'Untitled'}" and its history for good.`,
          ...children,
          ...fate,
        ].join('\n'),
      ),
    )
    const declined = await confirm('Delete it?', yes)
    if (declined !== null) return declined
    await client.deleteSession({ sessionId })
    print(`Deleted ${sessionId}.`)
    return EXIT.completed
  })
}

function describeFate({ worktree }: Deletion): string[] {
  if (!worktree) return ['The files in its folder stay as they are.']
  const { path, branch, keepsBranch, risk } = worktree
  const losses = describeLosses(risk)
  if (losses.length > 0) {
    return [`Its worktree ${path} stays, because it holds:`, ...losses.map((loss) => `  ${loss}`)]
  }
  const ignored = risk.replaceable.length > 0 ? `, with ${listNames(risk.replaceable)}` : ''
  return [
    `Its worktree ${path} is removed${ignored}.`,
    keepsBranch
      ? `The branch ${branch} stays.`
      : `The branch ${branch} has nothing of its own, and goes too.`,
  ]
}

export function locateCommand(id: string, folder: string | undefined): Promise<number> {
  return onSession(id, async (client, { id: sessionId }) => {
    const place = await client.locateFolder({ sessionId, folder: folder && absolutePath(folder) })
    print(inert(`Reconnected to ${place}.`))
    return EXIT.completed
  })
}
