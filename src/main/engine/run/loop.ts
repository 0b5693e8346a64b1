/** The agent's loop. It keeps no state: each step reads where things stand from the history. */

import { endingOf } from '../../../shared/model/endings.ts'
import { noticeEntry } from '../../../shared/model/entries.ts'
import { isModelReply } from '../../../shared/model/history.ts'
import type { RunEnd } from '../../../shared/model/session-state.ts'
import { isBeingEdited } from '../../../shared/model/session.ts'
import { instructionFinder, missingContext } from '../context/situation.ts'
import { fallbackPause } from '../policy/fallback.ts'
import type { ReplyEnd } from '../policy/model.ts'
import {
  mayHaveStoppedEarly,
  nextSpeakerQuestion,
  parseSpeaker,
  PLEASE_CONTINUE,
} from '../policy/next-speaker.ts'
import { judgeReply } from '../policy/stop-reasons.ts'
import { passedCommand } from '../policy/until.ts'
import { errorHalt, Halt } from '../sessions/halt.ts'
import { promptChange } from '../sessions/prompt.ts'
import { untilAborted } from '../system/until-aborted.ts'
import { createRunCheckpoints } from './checkpoints.ts'
import { createRoomMaker, fitWindow } from './compaction.ts'
import { createCommandSpeller } from './custom-commands.ts'
import { deliverFileNotes, prepareFolder, requireFolder } from './folder.ts'
import { afterCompaction, awaitsStopHooks, beforeMessages, isSentBack } from './hooks-on-session.ts'
import { createRunHooks } from './hooks.ts'
import { deliverJobNotes } from './job-notes.ts'
import { enforceLimits, watchDeadline } from './limits.ts'
import { createLookout } from './lookout.ts'
import { createLoopGuard } from './loop-guard.ts'
import { createProgramHost } from './program.ts'
import { requestReply } from './reply.ts'
import type { Run } from './run.ts'
import { trySideRequest } from './side-requests.ts'
import { missingSurroundings } from './surroundings.ts'
import { runOpenCalls } from './tool-calls.ts'
import {
  createToolbox,
  ensureSetup,
  explainSandbox,
  explainServers,
  reportBrokenRules,
  reportHooksLeftOut,
  sandboxOf,
} from './toolbox.ts'
import { awaitsCheck, checkWork, reportCheck } from './until.ts'

/** What lasts for one run. None of it decides where the loop stands. */
function createHelpers(run: Run) {
  const checkpoints = createRunCheckpoints(run)
  const hooks = createRunHooks(run, checkpoints)
  return {
    toolbox: createToolbox(run),
    sandbox: sandboxOf(run),
    checkpoints,
    hooks,
    lookForChanges: createLookout(run, checkpoints),
    loopGuard: createLoopGuard(run),
    makeRoom: createRoomMaker(run, hooks),
    findInstructions: instructionFinder(run),
    spellOutCommands: createCommandSpeller(run, { checkpoints, hooks }),
    program: createProgramHost(run),
  }
}

type Helpers = ReturnType<typeof createHelpers>

export async function converse(run: Run): Promise<RunEnd> {
  await prepareFolder(run)
  await reportBrokenRules(run)
  await reportHooksLeftOut(run)
  const helpers = createHelpers(run)
  const stopWatching = watchDeadline(run)
  try {
    while (await step(run, helpers));
    await helpers.checkpoints.summarise()
    const passed = passedCommand(run.history)
    return { reason: 'completed', ...(passed && { passed }) }
  } finally {
    stopWatching()
    await helpers.program.close()
    await helpers.checkpoints.close()
  }
}

/** Resolves to whether there is more to do. */
async function step(run: Run, helpers: Helpers): Promise<boolean> {
  run.signal.throwIfAborted()
  const unattended = fallbackPause(run.history, run.session.options, run.settings)
  if (unattended) throw new Halt(unattended)

  const { hooks } = helpers
  await requireFolder(run)
  await runOpenCalls(run, helpers)
  await requireFolder(run)
  // A server that paused its own tool call takes nothing new until it has finished that.
  const mayAdd = endingOf(run.history.findLast(isModelReply)) !== 'paused'
  if (mayAdd) await deliverQueued(run)
  await beforeMessages(run, hooks)
  if (mayAdd) await reportCheck(run)
  if (awaitsCheck(run) || awaitsStopHooks(run, hooks)) return finish(run, helpers)
  await helpers.loopGuard.check()
  await enforceLimits(run)
  await ensureSetup(run, helpers.toolbox)
  if (mayAdd) await helpers.spellOutCommands()
  await fitWindow(run, hooks)
  if (mayAdd) await afterCompaction(run, hooks)
  if (mayAdd) await addContext(run, helpers)
  helpers.checkpoints.soon()

  const end = await requestReply(run, helpers)
  return end === null || (await afterReply(run, end)) || finish(run, helpers)
}

/** The check comes last, so that it sees what a hook has changed. Resolves to whether the run goes on. */
const finish = async (run: Run, { hooks, checkpoints }: Helpers) =>
  (await isSentBack(run, hooks)) || checkWork(run, checkpoints)

/** Stores the queued messages that are not to wait for the end of the run. */
async function deliverQueued(run: Run): Promise<void> {
  const { engine, session } = run
  const read = async () => {
    const queue = await engine.store.listQueue(session.id)
    const early = queue.filter(({ delivery }) => delivery !== 'after_run')
    const held = early.findIndex(isBeingEdited)
    return { queue, due: held < 0 ? early : early.slice(0, held) }
  }
  if ((await read()).due.length === 0) return
  await engine.gates.run(session.id, async () => {
    const { queue, due } = await read()
    run.signal.throwIfAborted()
    await run.commit({
      ...promptChange(run.session, due),
      queue: queue.filter((message) => !due.includes(message)),
    })
  })
}

async function addContext(
  run: Run,
  { checkpoints, lookForChanges, findInstructions, program, sandbox }: Helpers,
): Promise<void> {
  await checkpoints.awaitReport()
  await lookForChanges()
  // Together, they are one trip to the store.
  const [jobs] = await Promise.all([run.engine.jobs.list(run.session.id), deliverFileNotes(run)])
  await deliverJobNotes(run, jobs)
  await run.append(...(await untilAborted(missingSurroundings(run), run.signal)))
  await run.append(...(await untilAborted(missingContext(run, findInstructions), run.signal)))
  await explainSandbox(run, sandbox)
  await explainServers(run)
  await program.step()
}

/** Acts on how the last reply ended. Resolves to whether the run goes on. */
async function afterReply(run: Run, end: ReplyEnd): Promise<boolean> {
  const verdict = judgeReply(run.history, end)
  switch (verdict.next) {
    case 'continue':
      await run.append(...verdict.entries)
      return true
    case 'fail':
      throw errorHalt(verdict.message)
    case 'refused':
      throw new Halt({ reason: 'refusal', message: verdict.message }, [
        noticeEntry({ type: 'error', message: verdict.message }),
      ])
    case 'finish':
      return modelSpeaksNext(run)
  }
}

async function modelSpeaksNext(run: Run): Promise<boolean> {
  if (run.settings.skipNextSpeakerCheck || !mayHaveStoppedEarly(run.history)) return false
  const speaker = parseSpeaker((await trySideRequest(run, nextSpeakerQuestion(run.history))) ?? '')
  run.signal.throwIfAborted()
  if (!speaker) return false
  const decision = noticeEntry({ type: 'next_speaker', speaker })
  await run.append(decision, ...(speaker === 'model' ? [PLEASE_CONTINUE] : []))
  return speaker === 'model'
}
