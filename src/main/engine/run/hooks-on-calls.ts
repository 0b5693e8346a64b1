/** The hooks before and after a tool call. */

import { relative } from 'node:path'
import { isRecord } from '../../../shared/json.ts'
import { textOf, type ToolUseBlock } from '../../../shared/model/blocks.ts'
import type { Entry, ToolResult } from '../../../shared/model/entries.ts'
import { isModelReply, since } from '../../../shared/model/history.ts'
import type { OpenCall } from '../../../shared/model/open-calls.ts'
import { callsOf } from '../../../shared/model/replies.ts'
import { withOwnNames } from '../../../shared/model/tool-aliases.ts'
import { rewriteMessage } from '../context/hook-messages.ts'
import { hookResponseOf } from '../hooks/tool-names.ts'
import { guardsOf, hooksWordOn } from '../policy/hooks.ts'
import type { Runtime } from '../runtime/runtime.ts'
import { decodeText, detectEncoding } from '../system/encodings.ts'
import { SMALL_FILE_BYTES, stampOfContent } from '../tools/files.ts'
import type { Tool } from '../tools/tool.ts'
import { admit, type Verdict } from './admission.ts'
import type { Occurrence } from './hook-runner.ts'
import { heedHooks, type RunHooks } from './hooks.ts'
import type { Run } from './run.ts'
import { rulesOf } from './toolbox.ts'

/** Some servers give every reply's call the same id. */
const occasionOf = ({ history }: Run, callId: string) =>
  `${history.findLast(isModelReply)?.position}:${callId}`

/** Judges a call once its guards have seen it, and lets hooks answer in the person's place. */
export async function admitWithHooks(
  run: Run,
  hooks: RunHooks,
  tools: readonly Tool[],
  item: OpenCall,
): Promise<Verdict> {
  const isOnOffer = tools.some(({ spec }) => spec.name === item.call.name)
  if (!hooks.has('PreToolUse', 'PermissionRequest') || item.started || !isOnOffer) {
    return admit(run, tools, item)
  }
  const occurrence = (event: Occurrence['event']) => guarding(run, event, item.call)
  for (;;) {
    while (await hooks.fireNext(occurrence('PreToolUse')));
    heedHooks(run)
    const verdict = await admit(run, tools, item)
    if (!('ask' in verdict) || verdict.ask.kind !== 'permission') return verdict
    if (!(await hooks.fireNext(occurrence('PermissionRequest')))) return verdict
    while (await hooks.fireNext(occurrence('PermissionRequest')));
  }
}

/** For what runs with no call of the model's, so that nobody can be asked. */
export async function consultGuards(run: Run, hooks: RunHooks, call: ToolUseBlock) {
  while (await hooks.fireNext(guarding(run, 'PreToolUse', call)));
  heedHooks(run)
  return hooksWordOn(run.history, call)
}

/** A changed input is a new occasion for the other guards. Each may change it once, so this ends. */
function guarding(run: Run, event: Occurrence['event'], original: ToolUseBlock): Occurrence {
  const { call, changes } = hooksWordOn(run.history, original)
  const changers = guardsOf(run.history, call.id).filter((it) => it.input && it.event === event)
  return {
    event,
    occasion: `${occasionOf(run, call.id)}:${changes}`,
    call,
    except: changers.map(({ command }) => command),
    fields: () => (event === 'PermissionRequest' ? { permission_suggestions: [] } : {}),
  }
}

/** Such a call is not put to the person ahead of its turn, since a hook may yet settle it. */
export const isGuarded = async (hooks: RunHooks, call: ToolUseBlock): Promise<boolean> =>
  (await hooks.isWatched('PreToolUse', call)) || hooks.isWatched('PermissionRequest', call)

/** Call it just before the run pauses to ask the person. */
export async function announceQuestion(run: Run, hooks: RunHooks, callId: string, message: string) {
  await hooks.fire({
    event: 'Notification',
    occasion: occasionOf(run, callId),
    matched: ['permission_prompt'],
    fields: () => ({ title: 'Reprise', message, notification_type: 'permission_prompt' }),
  })
}

/**
 * Runs the hooks that are owed for the last reply's results. Those for a file that `next` edits too
 * wait for it, since the model wrote that edit without knowing what a formatter would do.
 */
export async function afterCalls(run: Run, hooks: RunHooks, next?: ToolUseBlock): Promise<void> {
  if (!hooks.has('PostToolUse', 'PostToolUseFailure')) return
  const reply = run.history.findLast(isModelReply)
  const byCall = Map.groupBy(since(run.history, isModelReply), (entry) =>
    'callId' in entry ? entry.callId : null,
  )
  const { runtime } = rulesOf(run)
  const editedNext = next && (await fileEditedBy(next, runtime))
  for (const original of reply ? callsOf(reply) : []) {
    const about = byCall.get(original.id) ?? []
    const result = about.find((entry) => entry.kind === 'tool_result')
    if (result?.outcome !== 'ok' && result?.outcome !== 'error') continue
    if (hooks.followedUp.has(result.id)) continue
    // One from an earlier prompt that never started here was imported.
    if (about.length === 1 && result.position < run.session.tally.promptAt) continue
    const edited = result.details?.diff ? result.details.seen?.path : undefined
    if (edited && edited === editedNext) continue

    const occurrence = ending(run, hooksWordOn(run.history, original).call, result)
    const before = edited && (await smallFile(runtime, edited))
    await hooks.fire(occurrence)
    if (before) await reportRewrite(run, runtime, edited, before)
    hooks.followedUp.add(result.id)
  }
  heedHooks(run)
}

function ending(run: Run, call: ToolUseBlock, result: Entry<ToolResult>): Occurrence {
  const isOk = result.outcome === 'ok'
  return {
    event: isOk ? 'PostToolUse' : 'PostToolUseFailure',
    occasion: occasionOf(run, call.id),
    call,
    fields: (input) => ({
      duration_ms: result.durationMs,
      ...(isOk
        ? { tool_response: hookResponseOf(result, input) }
        : { error: textOf(result.content), is_interrupt: false }),
    }),
  }
}

async function fileEditedBy(call: ToolUseBlock, runtime: Runtime): Promise<string | undefined> {
  const { name, input } = withOwnNames(call)
  const path = (name === 'edit_file' || name === 'write_file') && isRecord(input) && input.path
  return typeof path === 'string' ? runtime.realPath(path).catch(() => undefined) : undefined
}

/** Null also where a link has taken its place, since no rule was asked about where that leads. */
async function smallFile(runtime: Runtime, path: string): Promise<Buffer | null> {
  try {
    const info = (await runtime.realPath(path)) === path && (await runtime.stat(path))
    const isSmall = info && info.kind === 'file' && info.size < SMALL_FILE_BYTES
    return isSmall ? await runtime.read(path, 0, info.size) : null
  } catch {
    return null
  }
}

async function reportRewrite(run: Run, runtime: Runtime, path: string, before: Buffer) {
  const after = await smallFile(runtime, path)
  if (!after || after.equals(before) || !detectEncoding(before) || !detectEncoding(after)) return
  const { unifiedDiff } = await import('../tools/unified-diff.ts')
  const textOfFile = (bytes: Buffer) => run.redact(decodeText(bytes))
  const diff = unifiedDiff('', textOfFile(before), textOfFile(after))
  await run.append(
    rewriteMessage({
      name: relative(runtime.folder, path),
      path,
      diff: diff.slice(Math.max(0, diff.indexOf('@@'))),
      from: stampOfContent(before),
      to: stampOfContent(after),
    }),
  )
}
