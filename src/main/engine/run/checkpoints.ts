/** A run's entries in the ledger. Only a call that can change files ever waits for one. */

import { messageOf, UserError } from '../../../shared/errors.ts'
import { callIdOf } from '../../../shared/model/check-history.ts'
import { isCheckId } from '../../../shared/model/checks.ts'
import { type Entry, noticeEntry } from '../../../shared/model/entries.ts'
import { currentPrompt, isModelReply, noticesOf } from '../../../shared/model/history.ts'
import { isHookId } from '../../../shared/model/hook-runs.ts'
import type { Step } from '../../../shared/model/ledger.ts'
import type { Ledger } from '../changes/ledger/record.ts'
import { awakeTimeout } from '../system/awake-timer.ts'
import { untilAborted } from '../system/until-aborted.ts'
import type { PlannedEdit } from '../tools/tool.ts'
import { type Run, setActivity } from './run.ts'

/** Starting git takes milliseconds from this thread, so the request gets a head start. */
const HEAD_START_MS = 300
/** How long a request waits to say which files a command changed. Later, the next one says it. */
const REPORT_WAIT_MS = 300
/** How long an interrupted run waits for that. A step that stays open is settled later, in doubt. */
const PARTING_WAIT_MS = 2000
const SLOW_MS = 1000
const MAX_WAIT_MS = 60_000

const steps = () => import('../changes/run-steps.ts')

/** From then on, the model has to be told what others change. */
const showsFiles = (entry: Entry) =>
  entry.kind === 'tool_result' || (entry.kind === 'user' && entry.parts !== undefined)

export type RunCheckpoints = ReturnType<typeof createRunCheckpoints>

export function createRunCheckpoints(run: Run) {
  const { engine } = run
  const sessionId = run.session.id
  let reporting: Promise<unknown> = Promise.resolve()
  let isReporting = false
  let ledger: Ledger | undefined
  let handledPrompt = 0
  let timer: NodeJS.Timeout | undefined
  let overdue = false
  let lastWithoutChanges: string | undefined

  /** For a fork. A failure shows at the next step that changes files, where it starts to matter. */
  function takeForMessage(isLast = false): void {
    clearTimeout(timer)
    const { session } = run
    const { folder, tally } = session
    const position = tally.promptAt
    if (position === handledPrompt) return
    handledPrompt = position
    const take = async () => {
      if (await engine.store.hasCheckpointFrom(sessionId, folder, position)) return
      const { coverSession, takeCheckpoint } = await import('../changes/session-checkpoints.ts')
      const covered = await coverSession(engine, session)
      // Only a repository can be forked into a worktree, and no step is left to get ready for.
      if (isLast && !covered.inRepository && !run.history.some(showsFiles)) return
      ledger ??= { engine, session, covered }
      const checkpoint = await takeCheckpoint(engine, covered, 'after')
      // One that the run gave up waiting for may hold some of the changes that it was to precede.
      if (overdue) return
      await engine.store.addCheckpoints(sessionId, [
        { ...checkpoint, kind: 'message', position, folder },
      ])
    }
    engine.fileWork.run(sessionId, take).catch(() => {})
  }

  const open = async () => (ledger ??= await (await steps()).openLedger(engine, run.session))

  async function begin(callId: string, edit: PlannedEdit | undefined) {
    takeForMessage()
    const isOfReply = !isCheckId(callId) && !isHookId(callId)
    const origin = isOfReply ? run.history.findLast(isModelReply) : run.history.at(-1)
    const position = origin?.position ?? 0
    const beginning = steps().then(async ({ beginCall }) => {
      const opened = await open()
      const step = await beginCall(opened, { position, runId: run.id, callId }, edit)
      return step && { ledger: opened, step }
    })
    const patience = awakeTimeout(MAX_WAIT_MS)
    const slow = setTimeout(
      () => setActivity(run, { type: 'checkpoint' }).catch(run.abort),
      SLOW_MS,
    )
    try {
      return await untilAborted(beginning, AbortSignal.any([run.signal, patience]))
    } catch (error) {
      beginning.then((late) => late && engine.store.dropStep(late.step.id)).catch(() => {})
      run.signal.throwIfAborted()
      ledger = undefined
      overdue = patience.aborted
      await warnOnce(run, overdue ? new UserError('It took over a minute.') : error)
      return null
    } finally {
      clearTimeout(slow)
    }
  }

  async function end(opened: Ledger, step: Step): Promise<void> {
    const own = run.history.findLast((entry) => callIdOf(entry) === step.callId)
    const failedEdit =
      step.kind === 'edit' && own?.kind === 'tool_result' && own.outcome === 'error'
    const hasStarted = own && own.kind !== 'decision'
    if (failedEdit || !hasStarted) return engine.store.dropStep(step.id)
    if (step.kind === 'edit') {
      const diff = own.kind === 'tool_result' ? own.details?.diff : undefined
      return (await steps()).reportEdit(opened, step, diff)
    }
    const hasChanged = await (await steps()).reportCommand(opened, step, own.position)
    if (!hasChanged) lastWithoutChanges = step.callId
  }

  return {
    ledger: open,

    /** Call it before each request. */
    soon(): void {
      clearTimeout(timer)
      if (run.session.tally.promptAt !== handledPrompt) {
        timer = setTimeout(takeForMessage, HEAD_START_MS)
      }
    },

    /** Records what `work`, which carries out this call, check or hook, does to the files. */
    async around<Result>(
      callId: string,
      edit: PlannedEdit | undefined,
      work: () => Promise<Result>,
    ) {
      // The last command's step has to end before the next one can begin.
      await untilAborted(reporting, run.signal)
      const begun = overdue ? null : await begin(callId, edit)
      try {
        return await work()
      } finally {
        // A step that could not be ended stays open, and is settled later.
        if (begun) {
          isReporting = true
          reporting = end(begun.ledger, begun.step)
            .catch(() => {})
            .finally(() => (isReporting = false))
        }
      }
    },

    /** Whether the step that has just been recorded, for this command or hook, changed no file. */
    async changedNothing(callId: string): Promise<boolean> {
      await untilAborted(reporting, run.signal)
      return lastWithoutChanges === callId
    },

    /** Gives the note of which files the last command changed a moment to be stored. */
    async awaitReport(): Promise<void> {
      if (!isReporting) return
      await untilAborted(reporting, AbortSignal.abort(), REPORT_WAIT_MS).catch(() => {})
    },

    /** Ends a completed prompt with one line on what it changed. */
    async summarise(): Promise<void> {
      if (!currentPrompt(run.history).some(({ kind }) => kind === 'tool_started')) return
      await untilAborted(reporting, run.signal)
      const { promptAt } = run.session.tally
      if (!(await engine.store.hasStepFrom(sessionId, promptAt))) return
      const { summariseRun } = await steps()
      // The line is a courtesy: Changes says why it could not be had.
      const summing = open()
        .then(summariseRun)
        .catch(() => null)
      const summary = await untilAborted(summing, run.signal)
      if (summary) await run.append(noticeEntry({ type: 'run_changes', ...summary }))
    },

    /** Call it at the end of the run, while its open step still counts as alive. */
    async close(): Promise<void> {
      takeForMessage(true)
      await untilAborted(reporting, run.signal, PARTING_WAIT_MS).catch(() => {})
    },
  }
}

async function warnOnce(run: Run, error: unknown): Promise<void> {
  const message = `No checkpoint was taken, so the next changes to files cannot be rewound. ${messageOf(error)}`
  const said = noticesOf(run.history, 'warning').some((notice) => notice.message === message)
  if (!said) await run.append(noticeEntry({ type: 'warning', message }))
}
