import { randomUUID } from 'node:crypto'
import type { Handlers } from '../../../shared/protocol/call.ts'
import type { TerminalEvent } from '../../../shared/protocol/events.ts'
import { toolCalls } from '../../../shared/protocol/tools.ts'
import { announce } from '../core/core.ts'
import { readLog } from '../jobs/read-log.ts'
import { restartJob, sendToBackground } from '../run/job-controls.ts'
import type { Caller, Services } from './services.ts'

const rulePlaces = () => import('../permissions/rule-places.ts')

export function toolHandlers(engine: Services, caller: Caller): Handlers<typeof toolCalls> {
  const { store, jobs, terminals } = engine
  // Two clients may choose the same id for a view.
  const clientId = randomUUID()

  return {
    checklistAt: ({ sessionId, position }) => store.checklistAt(sessionId, position),

    listJobs: ({ sessionId }) => jobs.list(sessionId),
    listRunningJobs: () => store.runningJobs(),
    jobOutput: async ({ sessionId, jobId }) =>
      (await readLog((await jobs.get(sessionId, jobId)).log)).text,
    stopJob: ({ sessionId, jobId }) => jobs.stop(sessionId, jobId, 'person'),
    restartJob: ({ sessionId, jobId }) => restartJob(engine, sessionId, jobId),
    sendToBackground: ({ sessionId, callId }) => sendToBackground(engine, sessionId, callId),
    closeJobs: () => jobs.outliveRuns || jobs.close(),

    listRules: async () => (await rulePlaces()).listRules(engine),
    async changeRule(change) {
      await (await rulePlaces()).changeRule(engine, change)
      // A session's rules announce nothing by themselves.
      if (change.place.type === 'session') await announce(engine, 'rules')
    },

    attachTerminal({ sessionId, viewId, size }) {
      const send = (event: TerminalEvent) => caller.notify('terminal', { viewId, event })
      return terminals.attach(clientId + viewId, { sessionId, send, gone: caller.gone }, size)
    },
    detachTerminal: ({ viewId }) => terminals.detach(clientId + viewId),
    typeInTerminal: ({ sessionId, input }) => terminals.get(sessionId)?.write(input),
    resizeTerminal: ({ sessionId, size }) => terminals.get(sessionId)?.resize(size),
  }
}
