/** Runs the calls of the last reply. "Started" is on disk before a call can have any effect. */

import pMap from 'p-map'
import { messageOf } from '../../../shared/errors.ts'
import type { Ask, LaterRequest } from '../../../shared/model/approvals.ts'
import { textBlock, type ToolUseBlock } from '../../../shared/model/blocks.ts'
import { AGENT_TOOL } from '../../../shared/model/children.ts'
import { outputOf } from '../../../shared/model/deltas.ts'
import type { ToolResult } from '../../../shared/model/entries.ts'
import {
  type OpenCall,
  openCalls,
  outcomeUnknown,
  resultFor,
} from '../../../shared/model/open-calls.ts'
import type { Confinement } from '../../../shared/model/sandbox.ts'
import type { Session } from '../../../shared/model/session.ts'
import { describeCall } from '../../../shared/model/tools.ts'
import { redactBlocks } from '../permissions/secrets.ts'
import { hooksWordOn } from '../policy/hooks.ts'
import { Halt } from '../sessions/halt.ts'
import { markEffects } from '../sessions/lost-effects.ts'
import type { Redactor } from '../system/secrets.ts'
import { untilAborted } from '../system/until-aborted.ts'
import { TOOL_LABELS } from '../tools/built-in.ts'
import type { PreparedCall, Tool, ToolOutput } from '../tools/tool.ts'
import { admit } from './admission.ts'
import type { RunCheckpoints } from './checkpoints.ts'
import { awaitChildren, delegate, type Delegated } from './delegation.ts'
import { createElicitations } from './elicitations.ts'
import { admitWithHooks, afterCalls, announceQuestion, isGuarded } from './hooks-on-calls.ts'
import type { RunHooks } from './hooks.ts'
import { openJournal, type Seal } from './journal.ts'
import type { Run } from './run.ts'
import { isUnattended, type Toolbox } from './toolbox.ts'

/** How long Stop waits for a tool to end what it started. */
const STOP_GRACE_MS = 10_000
/** Each may hold a process and its pipes, and a reply can make hundreds. */
const CALLS_AT_ONCE = 16

interface Helpers {
  toolbox: Toolbox
  checkpoints: RunCheckpoints
  hooks: RunHooks
}

export interface Admitted {
  call: ToolUseBlock
  prepared: PreparedCall
  confinement?: Confinement
}

/**
 * Neighbouring read-only calls run together, and any other alone and in its turn. All of a reply's
 * children begin together, in the turn of the last.
 */
export async function runOpenCalls(run: Run, helpers: Helpers): Promise<void> {
  const { toolbox, hooks } = helpers
  await awaitChildren(run)
  const open = openCalls(run.history)
  if (open.length === 0) return afterCalls(run, hooks)
  const tools = await toolbox.all()
  const together: Admitted[] = []
  const delegated: Delegated[] = []
  const lastAgent = open.findLast(({ call }) => call.name === AGENT_TOOL)
  const flush = () => execute(run, helpers, together.splice(0))

  for (const [index, item] of open.entries()) {
    const { call } = item
    const tool = tools.find(({ spec }) => spec.name === call.name)
    if (!tool?.readOnly) await flush()
    await afterCalls(run, hooks, call)
    const verdict = await admitWithHooks(run, hooks, tools, item)
    if ('prepared' in verdict) {
      together.push({ call: hooksWordOn(run.history, call).call, ...verdict })
      if (!tool?.readOnly) await flush()
    } else if ('task' in verdict) {
      delegated.push({ call, ...verdict })
    } else if ('result' in verdict) {
      await run.append(verdict.result)
    } else if (isUnattended(run)) {
      await run.append(unattendedResult(call, verdict.ask))
    } else {
      await flush()
      const { ask } = verdict
      const rest = ask.kind === 'permission' ? open.slice(index + 1) : []
      const later = await laterRequests(run, hooks, tools, rest)
      const more = later.length > 0 ? ` (and ${later.length} more)` : ''
      const message = waitingFor(ask, hooksWordOn(run.history, call).call) + more
      await announceQuestion(run, hooks, call.id, message)
      throw new Halt({ reason: 'approval', callId: call.id, ask, message, ...(more && { later }) })
    }
    if (item === lastAgent) await flush().then(() => delegate(run, tools, delegated))
  }
  await flush()
  await afterCalls(run, hooks)
}

/** A call that cannot be prepared until an earlier one has run is asked about in its turn. */
async function laterRequests(
  run: Run,
  hooks: RunHooks,
  tools: readonly Tool[],
  calls: readonly OpenCall[],
) {
  const requests: LaterRequest[] = []
  for (const item of calls) {
    if (await isGuarded(hooks, item.call)) continue
    const verdict = await admit(run, tools, item)
    if (!('ask' in verdict)) continue
    // What comes after a question may depend on its answer.
    if (verdict.ask.kind !== 'permission') break
    requests.push({ callId: item.call.id, ask: verdict.ask })
  }
  return requests
}

function unattendedResult(call: ToolUseBlock, ask: Ask): ToolResult {
  const why = ask.kind === 'permission' && ask.warning ? ` ${ask.warning}` : ''
  const needs = ask.kind === 'permission' ? 'approval' : 'an answer'
  const text = `Not run: this call needs ${needs}, and the run is unattended, so nobody can give it.${why} Go on without it, and say at the end what was left undone.`
  return resultFor(call, 'denied', text)
}

function waitingFor(ask: Ask, call: ToolUseBlock): string {
  if (ask.kind === 'question') return `The agent asks: ${ask.question}`
  return ask.kind === 'plan'
    ? 'A plan is ready for your review.'
    : `Needs your approval: ${describeCall(call, TOOL_LABELS)}`
}

function execute(
  run: Run,
  { checkpoints, hooks }: Helpers,
  calls: readonly Admitted[],
): Promise<void> {
  const changing = calls.find(({ prepared }) => prepared.effect !== 'read')
  const work = () => executeAll(run, hooks, calls)
  return changing ? checkpoints.around(changing.call.id, changing.prepared.edit, work) : work()
}

/** What has to be stored before these calls run. */
export const startOf = (calls: readonly Admitted[]): Seal => ({
  entries: calls.map(({ call, confinement }) => ({
    kind: 'tool_started',
    callId: call.id,
    ...(confinement && { confinement }),
  })),
  activity: calls[0] && { type: 'tool', call: describeCall(calls[0].call, TOOL_LABELS) },
})

async function executeAll(run: Run, hooks: RunHooks, calls: readonly Admitted[]): Promise<void> {
  if (calls.length === 0) return
  run.signal.throwIfAborted()
  const { entries, activity } = startOf(calls)
  await run.commit({ entries, patch: { activity } })
  const effects = calls
    .filter(({ prepared }) => prepared.effect !== 'read')
    .map(({ call }) => ({ callId: call.id, what: describeCall(call, TOOL_LABELS) }))
  await markEffects(run.engine, run.session.id, run.history.at(-1), effects)
  await runStarted(run, hooks, calls)
}

export async function runStarted(run: Run, hooks: RunHooks, calls: readonly Admitted[]) {
  // Every call is seen to its end, even when storing the result of one fails.
  const settle = (admitted: Admitted) => Promise.allSettled([executeOne(run, hooks, admitted)])
  const outcomes = (await pMap(calls, settle, { concurrency: CALLS_AT_ONCE })).flat()
  for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason
  run.signal.throwIfAborted()
}

async function executeOne(
  run: Run,
  hooks: RunHooks,
  { call, prepared, confinement }: Admitted,
): Promise<void> {
  const journal = openJournal(run, call.id)
  const { redact } = run
  const startedAt = performance.now()
  const secretsBefore = redact.count()
  const onOutput = (text: string) => journal.push({ type: 'output', callId: call.id, text })
  const wish = watchForBackground(run, call.id)
  const { elicit, close: closeElicitations } = createElicitations(run, hooks)
  const output = await untilAborted(
    prepared.run({ signal: run.signal, onOutput, confinement, toBackground: wish.made, elicit }),
    run.signal,
    STOP_GRACE_MS,
  ).catch((error: unknown): ToolOutput => ({
    content: [textBlock(messageOf(error))],
    isError: true,
  }))
  wish.stopWatching()
  await closeElicitations()
  const durationMs = Math.round(performance.now() - startedAt)
  await journal.seal((live) => {
    const cutOff = run.signal.aborted && output.isError
    const result = cutOff
      ? outcomeUnknown(call, outputOf(live, call.id))
      : resultOf(call, output, redact)
    const details = { ...result.details, redacted: true } as const
    return {
      entries: [{ ...result, ...(redact.count() > secretsBefore && { details }), durationMs }],
    }
  })
}

/** The person's wish is stored in the session's activity, so it may come from any process. */
function watchForBackground({ engine, session }: Run, callId: string) {
  const { promise: made, resolve } = Promise.withResolvers<void>()
  function follow({ id, activity }: Session): void {
    const sent = activity?.type === 'tool' && activity.toBackground
    if (id === session.id && sent === callId) resolve()
  }
  follow(session)
  const stopWatching = engine.on((event) => event.type === 'session' && follow(event.session))
  return { made, stopWatching }
}

function resultOf(call: ToolUseBlock, output: ToolOutput, redact: Redactor): ToolResult {
  const { content, isError, details } = output
  return {
    kind: 'tool_result',
    callId: call.id,
    name: call.name,
    outcome: isError ? 'error' : 'ok',
    content: redactBlocks(content, redact),
    ...(details && {
      details: details.diff ? { ...details, diff: redact(details.diff) } : details,
    }),
  }
}
