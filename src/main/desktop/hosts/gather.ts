/** The calls that are about all machines at once. None but `resumeAll` asks a host. */

import { UserError } from '../../../shared/errors.ts'
import { descendsFrom } from '../../../shared/model/children.ts'
import { byRecency } from '../../../shared/model/session.ts'
import { isInterrupted } from '../../../shared/model/standing.ts'
import type { Handlers } from '../../../shared/protocol/call.ts'
import type { Client } from '../../../shared/protocol/client.ts'
import type { EngineCalls } from '../../../shared/protocol/index.ts'
import type { Host } from './host.ts'
import type { CallsOn } from './routes.ts'

/** Over `hosts`, and over this machine too unless `local` is null. */
export function gatherHandlers(
  local: Client | null,
  hosts: readonly Host[],
): Handlers<Pick<EngineCalls, CallsOn<'gathered'>>> {
  const sessions = () => hosts.flatMap((host) => host.list('sessions'))
  const join = async <Item>(own: Promise<Item[]> | undefined, others: () => Item[]) => [
    ...((await own) ?? []),
    ...others(),
  ]

  return {
    listWorkspaces: () =>
      join(local?.listWorkspaces(), () => hosts.flatMap((host) => host.list('workspaces'))),
    listRunningJobs: () =>
      join(local?.listRunningJobs(), () => hosts.flatMap((host) => host.list('jobs'))),
    listSessionBranches: () =>
      join(local?.listSessionBranches(), () => hosts.flatMap((host) => host.list('branches'))),

    async listSessions() {
      const heads = () => sessions().filter(({ child }) => !child)
      return (await join(local?.listSessions(), heads)).sort(byRecency)
    },

    listChildren: ({ sessionId }) =>
      join(local?.listChildren({ sessionId }), () =>
        sessions()
          .filter(({ id, child }) => child && (!sessionId || descendsFrom(id, sessionId)))
          .sort((a, b) => a.createdAt - b.createdAt),
      ),

    getSession({ sessionId }) {
      const session = hosts.map((host) => host.session(sessionId)).find(Boolean)
      if (session) return session
      if (local) return local.getSession({ sessionId })
      throw new UserError('That session is no longer there.', { code: 'not_found' })
    },

    async resumeAll() {
      // One by one, since a host's own `resumeAll` would take up what is hidden by a clash too.
      const outcomes = await Promise.allSettled([
        local?.resumeAll(),
        ...hosts.flatMap((host) =>
          host
            .list('sessions')
            .filter(isInterrupted)
            .map(({ id }) => host.call('resume', { sessionId: id })),
        ),
      ])
      const failure = outcomes.find((outcome) => outcome.status === 'rejected')
      if (failure) throw failure.reason
    },
  }
}
