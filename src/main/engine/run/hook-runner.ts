/** One hook, from "started" to its result. It is a side effect, and a step in the ledger. */

import { randomUUID } from 'node:crypto'
import { join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { messageOf } from '../../../shared/errors.ts'
import type { Fields } from '../../../shared/json.ts'
import type { ApprovalMode } from '../../../shared/model/approvals.ts'
import type { ToolUseBlock } from '../../../shared/model/blocks.ts'
import { noticeEntry } from '../../../shared/model/entries.ts'
import { HOOK_ID_PREFIX, type HookStart } from '../../../shared/model/hook-runs.ts'
import type { HookEvent } from '../../../shared/model/hooks.ts'
import type { Confinement } from '../../../shared/model/sandbox.ts'
import { withOwnNames } from '../../../shared/model/tool-aliases.ts'
import { oneLine } from '../../../shared/text.ts'
import { hookMessages } from '../context/hook-messages.ts'
import type { HookInForce } from '../context/hook-sources.ts'
import { type Answer, answerOf, type HookOutput } from '../hooks/answer.ts'
import { runHookProcess } from '../hooks/process.ts'
import { type Folders, hookInputOf, hookNamesOf } from '../hooks/tool-names.ts'
import { transcriptWriter } from '../hooks/transcript-file.ts'
import { createSandbox, isExposedFor } from '../permissions/sandbox/sandbox.ts'
import { markEffects } from '../sessions/lost-effects.ts'
import { childEnvironment } from '../system/child-environment.ts'
import { userFolder } from '../system/folders.ts'
import { untilAborted } from '../system/until-aborted.ts'
import { outputFolderOf } from '../tools/output.ts'
import type { RunCheckpoints } from './checkpoints.ts'
import type { Run } from './run.ts'

/** The question that it tells of is shown only once it has ended. */
const MAX_NOTIFICATION_SECS = 10

const READING_TOOLS = ['read_file', 'grep', 'glob']

const CONFINED: Confinement = { files: 'workspace', network: true }
const SANDBOX_HINT =
  '[It ran in the sandbox, since the mode auto has been used in this workspace. A hook in your own settings that runs no code from there can have "sandbox": false.]'

const MODES: Record<ApprovalMode, string> = {
  plan: 'plan',
  ask: 'default',
  edits: 'acceptEdits',
  auto: 'auto',
  all: 'bypassPermissions',
}

/** Something that has happened, or is about to. */
export interface Occurrence {
  event: HookEvent
  /** The same after a crash, and for no other occurrence of this event. */
  occasion: string
  call?: ToolUseBlock
  /** What a matcher is held against where there is no call. Without either, it does not count. */
  matched?: string[]
  /** Set inside a running call, whose step in the ledger then covers the hook. */
  isInCall?: true
  /** The commands that are not to run. */
  except?: string[]
  /** What the event adds to a hook's input. `input` is the call's, as hooks know it. */
  fields(input: Fields): Fields
}

export type HookRunner = (hook: HookInForce, occurrence: Occurrence) => Promise<void>

export function createHookRunner(run: Run, checkpoints: RunCheckpoints): HookRunner {
  const { engine, session, head, redact, signal } = run
  const folders = { folder: session.folder, user: userFolder(engine.env) }
  const transcript = join(outputFolderOf(engine.home, session.id), 'transcript.jsonl')
  const updateTranscript = transcriptWriter(transcript, head.id, folders)
  /** Hooks that changed no file at a read. Two checkpoints cost far more than they or the read do. */
  const onlookers = new Set<string>()

  function inputFor({ event, call, fields }: Occurrence): Fields {
    const input = call ? hookInputOf(call, folders) : {}
    return {
      session_id: head.id,
      transcript_path: transcript,
      cwd: session.folder,
      permission_mode: MODES[run.session.options.approve],
      hook_event_name: event,
      ...(session.child && { agent_id: session.id, agent_type: session.child.type }),
      ...(event === 'SubagentStop' && { agent_transcript_path: transcript }),
      ...(call && { tool_name: hookNamesOf(call)[0], tool_input: input, tool_use_id: call.id }),
      ...fields(input),
    }
  }

  async function execute(
    hook: HookInForce,
    occurrence: Occurrence,
    start: HookStart,
  ): Promise<void> {
    signal.throwIfAborted()
    await run.commit({
      entries: [noticeEntry({ type: 'hook_started', ...start })],
      patch: { activity: { type: 'hook' } },
    })
    const what = `the hook ${oneLine(start.command, 100)}`
    await markEffects(engine, session.id, run.history.at(-1), [{ callId: start.id, what }])

    const startedAt = performance.now()
    const { exit, stdout, stderr } = await updateTranscript(run.history)
      .then(() => launch(run, hook, inputFor(occurrence), start.confinement))
      .catch((error: unknown): HookOutput =>
        signal.aborted
          ? { exit: 'cut_off', stdout: '', stderr: '' }
          : { exit: 'not_run', stdout: '', stderr: messageOf(error) },
      )
    const given = answerOf(hook.event, { exit, stdout: redact(stdout), stderr: redact(stderr) })
    const { context, ...end } = hook.isAdvisory
      ? asAdvice(given)
      : withOwnInput(given, occurrence.call, folders)
    const result = { ...start, ...end, durationMs: Math.round(performance.now() - startedAt) }
    await run.commit({
      entries: [noticeEntry({ type: 'hook', ...result }), ...hookMessages(result, context)],
      patch: { activity: null },
    })
  }

  return async (hook, occurrence) => {
    const { event, occasion, call } = occurrence
    const start: HookStart = {
      id: HOOK_ID_PREFIX + randomUUID(),
      event,
      command: redact(hook.name),
      occasion,
      ...(call && { callId: call.id, tool: hookNamesOf(call)[0] }),
      ...((await untilAborted(needsSandbox(run, hook), signal)) && { confinement: CONFINED }),
      ...(hook.isAdvisory && { isAdvisory: true }),
    }
    const work = () => execute(hook, occurrence, start)
    const atRead = call && READING_TOOLS.includes(call.name) && `${event} ${hook.command}`
    if (occurrence.isInCall || (atRead && onlookers.has(atRead))) return work()
    await checkpoints.around(start.id, undefined, work)
    if (atRead && (await checkpoints.changedNothing(start.id))) onlookers.add(atRead)
  }
}

/** Whoever wrote the hook, `npx prettier` or `make` loads what a confined command may have written. */
async function needsSandbox({ engine, session }: Run, hook: HookInForce): Promise<boolean> {
  if (hook.scope === 'user' && hook.isUnconfined) return false
  return session.options.approve !== 'all' && isExposedFor(engine, session)
}

async function launch(
  run: Run,
  hook: HookInForce,
  input: Fields,
  confinement: Confinement | undefined,
) {
  const { engine, session, settings, signal } = run
  const { home } = engine
  const { folder } = session
  const limit = hook.event === 'Notification' ? MAX_NOTIFICATION_SECS : Infinity
  const plan = {
    command: hook.command,
    input: JSON.stringify(input),
    timeoutSecs: Math.min(hook.timeoutSecs, limit),
    variables: { CLAUDE_PROJECT_DIR: folder, REPRISE_PROJECT_DIR: folder },
    folder,
    home,
    signal,
  }
  if (!confinement) {
    const env = await untilAborted(childEnvironment(engine.env, settings), signal)
    return runHookProcess({ ...plan, enclosure: { words: [], env } })
  }
  const sandbox = createSandbox(engine, () => run.session, outputFolderOf(home, session.id))
  const { enclosure, inspect, release } = await sandbox.reserve(confinement, {
    script: hook.command,
    ...(hook.scope === 'user' && { scripts: join(userFolder(engine.env), '.claude', 'hooks') }),
  })
  try {
    const output = await runHookProcess({ ...plan, enclosure })
    const hasFailed = output.exit !== 0 && output.exit !== 2
    const remarks = [...(await inspect()), ...(hasFailed ? [SANDBOX_HINT] : [])]
    return { ...output, stderr: [output.stderr.trimEnd(), ...remarks].join('\n') }
  } finally {
    await release()
  }
}

const asAdvice = ({ outcome, exitCode, message, context }: Answer): Answer => ({
  outcome: outcome === 'blocked' ? 'ok' : outcome,
  exitCode,
  message,
  context,
})

/** An input that is handed back as it was given is no change. */
function withOwnInput(answer: Answer, call: ToolUseBlock | undefined, folders: Folders): Answer {
  const { input, ...rest } = answer
  if (!input || !call) return rest
  const changed = withOwnNames({ ...call, input })
  const isSame = isDeepStrictEqual(hookInputOf(changed, folders), hookInputOf(call, folders))
  return isSame ? rest : { ...rest, input: changed.input }
}
