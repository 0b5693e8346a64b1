/** What becomes of an open call: it may run, it gets a result without running, or the person is asked. */

import { hash } from 'node:crypto'
import { messageOf } from '../../../shared/errors.ts'
import type { Ask, PermissionRequest } from '../../../shared/model/approvals.ts'
import type { ToolUseBlock } from '../../../shared/model/blocks.ts'
import type { ToolResult } from '../../../shared/model/entries.ts'
import { type OpenCall, outcomeUnknown, resultFor } from '../../../shared/model/open-calls.ts'
import type { Confinement } from '../../../shared/model/sandbox.ts'
import { whyNotForType } from '../permissions/child-rights.ts'
import { reworded } from '../permissions/confinement.ts'
import {
  decide,
  DeniedByRule,
  NOT_IN_PLAN,
  placeCall,
  requireNotDenied,
} from '../permissions/decide.ts'
import { requireNoMarker } from '../permissions/secrets.ts'
import { hooksWordOn } from '../policy/hooks.ts'
import { untilAborted } from '../system/until-aborted.ts'
import type { PreparedCall, Task, Tool } from '../tools/tool.ts'
import { rulesOf, shownIn, type ToolContext } from './toolbox.ts'

export type Verdict =
  | { prepared: PreparedCall; confinement?: Confinement }
  | { task: Task }
  /** `byMode` where plan mode refuses it. */
  | { result: ToolResult; byMode?: boolean }
  | { ask: Ask }

/** Has no effect, so a call can be judged ahead of its turn, and again when that comes. */
export async function admit(
  context: ToolContext,
  tools: readonly Tool[],
  { call: given, started, allowed, shown }: OpenCall,
): Promise<Verdict> {
  const { call, ...hooks } = hooksWordOn(context.history, given)
  const tool = tools.find(({ spec }) => spec.name === call.name)
  if (started) return { result: outcomeUnknown(call, '') }
  if (!tool) return unknownTool(call, tools)
  if (hooks.refusal) return { result: resultFor(call, 'denied', hooks.refusal) }
  const { signal, redact } = context
  const book = rulesOf(context)
  try {
    const prepared = await untilAborted(tool.prepare(call.input), signal)
    if ('kind' in prepared) {
      await requireNotDenied(call.name, undefined, book)
      return { ask: prepared }
    }
    if (prepared.subject?.type === 'command' || prepared.subject?.type === 'mcp') {
      await requireNoMarker(call.input, book.runtime, shownIn(context))
    }
    const mode = context.session.options.approve
    const restrictions = context.session.child?.restrictions
    const refusal = restrictions && (await whyNotForType(restrictions, call.name, prepared, book))
    if (refusal) return { result: resultFor(call, 'denied', refusal) }
    const decision = await decide(call.name, prepared, mode, book, hooks)
    // The mode says whether a command runs. Where it runs keeps a reading child from writing.
    const placement = placeCall(prepared, restrictions?.onlyReads ? 'plan' : mode, book)
    const confined = placement && 'confinement' in placement && placement.confinement
    const admitted =
      'task' in prepared
        ? { task: prepared.task }
        : { prepared, ...(confined && { confinement: confined }) }
    if (decision.type === 'allow') return admitted
    if (decision.type === 'deny') {
      return { result: resultFor(call, 'denied', decision.message), byMode: decision.by === 'plan' }
    }
    if (
      placement?.type === 'exposed' &&
      !allowed &&
      !context.engine.terms.of(context.session.id).attended
    ) {
      return { result: resultFor(call, 'denied', NOT_IN_PLAN.message), byMode: true }
    }
    const { shell } = prepared
    const request = reworded(
      prepared.permission(),
      placement,
      shell?.reason && redact(shell.reason),
    )
    const ask = requestOf(request, decision.restriction, redact)
    if (shell?.confinable && !shell.access && !placement && !decision.restriction) {
      ask.offersAuto = true
    }
    // An earlier call, or the wait, may have changed what this one would do.
    return allowed && (shown === undefined || shown === ask.digest) ? admitted : { ask }
  } catch (error) {
    signal.throwIfAborted()
    const outcome = error instanceof DeniedByRule ? 'denied' : 'error'
    return { result: resultFor(call, outcome, redact(messageOf(error))) }
  }
}

function requestOf(
  request: PermissionRequest,
  restriction: string | undefined,
  redact: (text: string) => string,
): PermissionRequest {
  const { title, preview, warning, rules } = request
  const text = redact(preview.text)
  // The lines around a change, and its place, move with the edits before it.
  const effect = preview.type === 'diff' ? text.match(/^[+-].*/gm) : text
  const offersRules = !restriction && rules.every(({ scope }) => redact(scope) === scope)
  return {
    ...request,
    preview: { ...preview, text },
    ...(restriction && {
      warning: warning ? `${warning} ${restriction}` : restriction,
      restricted: true,
    }),
    rules: offersRules ? rules : [],
    digest: hash('sha1', JSON.stringify([title, warning, effect])),
  }
}

function unknownTool(call: ToolUseBlock, tools: readonly Tool[]): Verdict {
  const names = tools.map(({ spec }) => spec.name).join(', ')
  return {
    result: resultFor(call, 'error', `There is no tool "${call.name}". Use one of: ${names}.`),
  }
}
