import { builtInTools } from '../tools/built-in.ts'
import { createJobs } from '../tools/jobs.ts'
import type { Tool } from '../tools/tool.ts'
import { createLocalRuntime } from '../workspaces/local-runtime.ts'
import type { Engine } from './engine.ts'
import type { Run } from './run.ts'

/** The background jobs of this process, which end with the engine. */
export function createEngineJobs(engine: Engine) {
  const jobs = createJobs((sessionId) => engine.emit({ type: 'changed', topic: 'jobs', sessionId }))
  return { ...jobs, close: () => jobs.stopAll() }
}

function createBuiltIns(run: Run): Tool[] {
  const { engine, session, settings } = run
  const { home, env } = engine
  const onNotice = (message: string) =>
    engine.emit({ type: 'alert', sessionId: session.id, message })
  return builtInTools({
    runtime: createLocalRuntime({ folder: session.folder, home, env, settings, onNotice }),
    home,
    sessionId: session.id,
    jobs: engine.use(createEngineJobs),
    lastSeen(path) {
      const seen = run.history.findLast(
        (entry) => entry.kind === 'tool_result' && entry.details?.seen?.path === path,
      )
      return seen?.kind === 'tool_result' ? seen.details?.seen?.stamp : undefined
    },
  })
}

/** The tools that a run can call right now. */
export async function toolsFor(run: Run): Promise<Tool[]> {
  return run.use(createBuiltIns)
}
