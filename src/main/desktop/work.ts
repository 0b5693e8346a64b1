/** The work that a quit would cut off or hold up. A host's goes on without the app. */

import { headOf } from '../../shared/model/children.ts'
import { onThisMachine } from '../../shared/model/machines.ts'
import { isWaiting, isWorking } from '../../shared/model/session-state.ts'
import type { Client } from '../../shared/protocol/client.ts'

export interface Work {
  runs: number
  waits: number
  jobs: number
}

/** Null where there is none, as in an engine that did not open. */
export const workUnderWay = (client: Client): Promise<Work | null> =>
  countWork(client).then(
    (work) => (work.runs + work.waits + work.jobs > 0 ? work : null),
    () => null,
  )

async function countWork(client: Client): Promise<Work> {
  const [heads, children, jobs] = await Promise.all([
    client.listSessions().then(onThisMachine),
    client.listChildren({}).then(onThisMachine),
    client.listRunningJobs().then(onThisMachine),
  ])
  const runs = await client.listRuns()
  // A command's run, and its jobs, go on without the app.
  const elsewhere = heads.filter(({ id, state }) => isWorking(state) && !runs.includes(id))
  return {
    runs: runs.length,
    waits: [...heads, ...children].filter(({ state }) => isWaiting(state)).length,
    jobs: jobs.filter(({ sessionId }) => !elsewhere.some(({ id }) => id === headOf(sessionId)))
      .length,
  }
}
