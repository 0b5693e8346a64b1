/** Getting a reply out of a server, whatever it takes: retries, repairs, room, another model. */

import { randomUUID } from 'node:crypto'
import { isToolUse } from '../../../shared/model/blocks.ts'
import type { ReplyDelta } from '../../../shared/model/deltas.ts'
import { type NewEntry, noticeEntry } from '../../../shared/model/entries.ts'
import { entriesOf } from '../../../shared/model/history.ts'
import type { Usage } from '../../../shared/model/usage.ts'
import { addressedTo } from '../policy/echoes.ts'
import { beforeFailedSwitch, fallbackFor } from '../policy/fallback.ts'
import {
  type Fault,
  ModelFault,
  type ModelRequest,
  type Origin,
  type Provider,
  type ReplyEnd,
} from '../policy/model.ts'
import { PLAIN_TEXT, planRepair } from '../policy/repairs.ts'
import { forecastOf } from '../policy/tokens.ts'
import { buildConversation } from '../policy/transform.ts'
import { errorHalt, type Halt } from '../sessions/halt.ts'
import { replyEntries } from '../sessions/recovery.ts'
import { type MakeRoom } from './compaction.ts'
import { logDebug } from './debug.ts'
import { readsToStart } from './early-reads.ts'
import type { RunHooks } from './hooks.ts'
import { openJournal } from './journal.ts'
import type { LoopGuard } from './loop-guard.ts'
import {
  currentModel,
  cutPromptWarning,
  isServedElsewhere,
  learnWindow,
  noteSwitch,
  unusedEffortWarning,
} from './models.ts'
import { lastWait, outageHalt } from './outages.ts'
import { withRetries } from './retries.ts'
import type { Run } from './run.ts'
import { requestTitle } from './side-requests.ts'
import { type Admitted, runStarted, startOf } from './tool-calls.ts'
import type { Toolbox } from './toolbox.ts'
import { dropTool, repairTools } from './tool-repairs.ts'
import { dropWebSearch } from './web-search.ts'

interface Helpers {
  loopGuard: LoopGuard
  makeRoom: MakeRoom
  toolbox: Toolbox
  hooks: RunHooks
}

/** Resolves to null where the step has to start over, as the history or the model has changed. */
export async function requestReply(run: Run, helpers: Helpers): Promise<ReplyEnd | null> {
  async function attempt(): Promise<ReplyEnd | null> {
    await noteSwitch(run)
    const { provider: name } = run.session.options
    const { provider, model } = await currentModel(run)
    const origin = { api: provider.api ?? 'anthropic', provider: name, model: model.id }
    await run.append(...unusedEffortWarning(run, model))
    // Built anew for each attempt, so that a retry goes on from the words that already came.
    const conversation = buildConversation(run.history)
    const { effort } = run.session.options
    const request: ModelRequest = {
      ...conversation,
      messages: addressedTo(origin, conversation.messages),
      cacheKey: run.session.id,
      purpose: 'turn',
      model,
      effort,
    }
    return streamReply(run, provider, origin, helpers, request, (usage) => [
      ...cutPromptWarning(run, conversation, usage),
      // The server may just have refused it.
      ...unusedEffortWarning(run, provider.describe(model.id)),
    ])
  }

  try {
    // An outage has had its quick retries, and gets one try after each wait.
    return await withRetries(run, attempt, lastWait(run) ? 0 : undefined)
  } catch (error) {
    if (!(error instanceof ModelFault) || run.signal.aborted) throw error
    logDebug(run, 'fault', { message: error.message, ...error.fault })
    await recoverFromFault(run, error, helpers.makeRoom)
    return null
  }
}

/** A pause that leads to the key or the address of the provider that was asked. */
function faultHalt(message: string, { kind }: Fault, provider: string | null): Halt {
  if (kind === 'key') return errorHalt(message, 'key', provider)
  const isOfAddress = provider !== null && (kind === 'unreachable' || kind === 'invalid')
  if (isOfAddress) return errorHalt(message, 'provider', provider)
  return errorHalt(message, kind === 'model' ? 'model' : undefined)
}

/** Changes something so that the next request can succeed, or else pauses. */
async function recoverFromFault(run: Run, error: ModelFault, makeRoom: MakeRoom): Promise<void> {
  const { fault, message } = error
  if (fault.kind === 'too_long' || fault.kind === 'too_large') {
    if (fault.kind === 'too_long' && fault.contextWindow) learnWindow(run, fault.contextWindow)
    return makeRoom(fault.kind)
  }
  if (fault.kind === 'server_tools') {
    return dropWebSearch(run, `${message} This session goes on without it.`)
  }
  if (fault.kind === 'history') return repair(run, fault, message)
  if (fault.kind === 'tools' && (await repairTools(run, fault))) return
  if (fault.kind === 'tool' && (await dropTool(run, fault, message))) return

  const { provider } = run.session.options
  const before = beforeFailedSwitch(fault, run.history, run.session.options)
  if (before) {
    await run.commit({ patch: { options: { ...before, fallbackFrom: null } } })
    const undone = `${message} The switch is undone, so the session stays on ${before.model}.`
    throw fault.kind === 'model' ? errorHalt(undone) : faultHalt(undone, fault, provider)
  }

  const { model: from } = run.session.options
  // Nobody looks at a child's first reply from the fallback, to say whether it may go on.
  const mayFallBack = !run.session.child || run.settings.continueOnFallback
  const to = mayFallBack && fallbackFor(fault, run.session.options, run.settings)
  if (!to || (await isServedElsewhere(run, to))) {
    throw outageHalt(run, error) ?? faultHalt(message, fault, provider)
  }
  run.fellBackFor = error
  await run.commit({
    entries: [noticeEntry({ type: 'model_switched', from, to, cause: 'fallback' })],
    patch: { options: { model: to, fallbackFrom: from } },
  })
}

async function repair(
  run: Run,
  fault: Extract<Fault, { kind: 'history' }>,
  message: string,
): Promise<void> {
  const planned = planRepair(run.history, fault)
  if (planned === 'exhausted') {
    throw errorHalt(
      `${message} Even plain text was refused: try another model, /compact or a rewind.`,
      'model',
    )
  }
  if (planned !== 'plain_text') return run.append(planned)
  const offered = run.resumedFrom?.reason === 'error' && run.resumedFrom.remedy === 'plain_text'
  if (offered) return run.append(PLAIN_TEXT)
  throw errorHalt(
    `${message} Resume to go on, if need be from a plain-text copy of the history.`,
    'plain_text',
  )
}

/**
 * Makes one attempt at a reply and stores what came of it, however it ends. Resolves to null if the
 * stream was cut for going in circles.
 */
async function streamReply(
  run: Run,
  provider: Provider,
  origin: Origin,
  { loopGuard, toolbox, hooks }: Helpers,
  request: ModelRequest,
  warningsFor: (usage: Usage) => NewEntry[],
): Promise<ReplyEnd | null> {
  const id = randomUUID()
  const { session } = run
  const journal = openJournal(run, id)
  const isLooping = loopGuard.watchReply(id)
  const withOwnId = callIdGuard(run)
  const cut = new AbortController()
  let opened = false
  let end: ReplyEnd | null = null
  let reads: Admitted[] = []

  function onDelta(delta: ReplyDelta): void {
    if (!opened) {
      opened = true
      // The Messages API counts the prompt at once, and the others only at the reply's end.
      const late = origin.api !== 'anthropic' && { forecast: forecastOf(run.history, origin.model) }
      journal.push({ type: 'open', id, ...origin, ...late })
      requestTitle(run)
    }
    journal.push(delta.type === 'block' ? withOwnId(delta) : delta)
    if (isLooping(delta)) cut.abort()
  }

  logDebug(run, 'request', request)
  try {
    end = await provider.stream(request, onDelta, AbortSignal.any([run.signal, cut.signal]))
    if (!opened) onDelta({ type: 'usage', usage: {} })
  } catch (error) {
    if (!cut.signal.aborted) throw error
  } finally {
    await journal.seal(async ({ reply }) => {
      const entries = reply ? replyEntries(reply, end, session, run.settings) : []
      const warnings = reply && end ? warningsFor(reply.usage) : []
      reads = await readsToStart(run, toolbox, hooks, entries)
      const start = startOf(reads)
      return { ...start, entries: [...entries, ...warnings, ...start.entries] }
    })
  }
  if (reads.length > 0) await runStarted(run, hooks, reads)
  return end
}

/** A result finds its call by id, and some servers give every call the same one, or none. */
function callIdGuard(run: Run) {
  const inThisReply = new Set<string>()
  const isTaken = (id: string) =>
    inThisReply.has(id) || entriesOf(run.history, 'tool_result').some(({ callId }) => callId === id)
  return (delta: Extract<ReplyDelta, { type: 'block' }>): ReplyDelta => {
    if (!isToolUse(delta.block)) return delta
    const given = delta.block.id
    const id = given && !isTaken(given) ? given : `toolu_${randomUUID().replaceAll('-', '')}`
    inThisReply.add(id)
    return { ...delta, block: { ...delta.block, id } }
  }
}
