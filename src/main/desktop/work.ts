/** The work that a quit would cut off, hold up, or leave to go on unwatched. */

import { headOf } from '../../shared/model/children.ts'
import { onThisMachine } from '../../shared/model/machines.ts'
import { isWaiting, isWorking } from '../../shared/model/session-state.ts'
import type { Client } from '../../shared/protocol/client.ts'

export interface Work {
  runs: number
  waits: number
  jobs: number
  /** Messages that a host has yet to take. */
  parcels: number
  /** For each session at work on a host, that host. These go on without the app. */
  onHosts: string[]
}

export const isHeldUp = ({ runs, waits, jobs, parcels }: Work): boolean =>
  runs + waits + jobs + parcels > 0

/** Null where there is none, as in an engine that did not open. */
export const workUnderWay = (client: Client): Promise<Work | null> =>
  countWork(client).then(
    (work) => (isHeldUp(work) || work.onHosts.length > 0 ? work : null),
    () => null,
  )

async function countWork(client: Client): Promise<Work> {
  const [everywhere, children, jobs, parcels] = await Promise.all([
    client.listSessions(),
    client.listChildren({}).then(onThisMachine),
    client.listRunningJobs().then(onThisMachine),
    client.listParcels(),
  ])
  const heads = onThisMachine(everywhere)
  const runs = await client.listRuns()
  // A command's run, and its jobs, go on without the app.
  const elsewhere = heads.filter(({ id, state }) => isWorking(state) && !runs.includes(id))
  return {
    runs: runs.length,
    waits: [...heads, ...children].filter(({ state }) => isWaiting(state)).length,
    jobs: jobs.filter(({ sessionId }) => !elsewhere.some(({ id }) => id === headOf(sessionId)))
      .length,
    parcels: parcels.filter(({ state }) => state.status !== 'refused').length,
    onHosts: everywhere.flatMap(({ host, state }) =>
      host !== undefined && (isWorking(state) || isWaiting(state)) ? host : [],
    ),
  }
}
