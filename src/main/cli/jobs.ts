/** `reprise jobs`: a session's background jobs, whichever process runs them. */

import { UserError } from '../../shared/errors.ts'
import { describeJobEnd, type Job } from '../../shared/model/jobs.ts'
import { oneLine } from '../../shared/text.ts'
import { EXIT } from './exit-status.ts'
import { inert, print, remark, toJson, writeOut } from './terminal.ts'
import { onSession } from './with-client.ts'

export function jobsCommand(
  id: string,
  jobId: number | undefined,
  { stop, json }: { stop?: boolean; json?: boolean },
): Promise<number> {
  if (stop && jobId === undefined) {
    throw new UserError(`Which job? \`reprise jobs ${id}\` shows their numbers.`)
  }
  if (json && jobId !== undefined) throw new UserError('--json is for the list: leave out the job.')
  return onSession(id, async (client, { id: sessionId }) => {
    if (jobId === undefined) printList(await client.listJobs({ sessionId }), json)
    else if (stop) await client.stopJob({ sessionId, jobId })
    else writeOut(inert(await client.jobOutput({ sessionId, jobId })))
    return EXIT.completed
  })
}

function printList(jobs: readonly Job[], json?: boolean): void {
  if (json) return print(toJson(jobs.map(describeJob), 2))
  if (jobs.length === 0) remark('dim', 'This session has started no background job.')
  for (const { id, command, addresses, end } of jobs) {
    const standing = end ? describeJobEnd(end) : ['running', ...addresses].join(' ')
    print(inert(`${id}  ${oneLine(command, 80)}  (${standing})`))
  }
}

const describeJob = ({ id, command, addresses, startedAt, end }: Job) => ({
  id,
  command,
  status: end ? 'ended' : 'running',
  addresses,
  startedAt: new Date(startedAt).toISOString(),
  ...(end && { endedAt: new Date(end.at).toISOString(), cause: end.cause, exitCode: end.exitCode }),
})
