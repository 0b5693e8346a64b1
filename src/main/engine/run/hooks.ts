/** A run's hooks, and which of them an event is due for. Without any, no event costs anything. */

import type { ToolUseBlock } from '../../../shared/model/blocks.ts'
import { noticesOf } from '../../../shared/model/history.ts'
import { nameOfHook } from '../../../shared/model/hook-runs.ts'
import type { HookEvent } from '../../../shared/model/hooks.ts'
import { type HookInForce, hooksInForce } from '../context/hook-sources.ts'
import { fitsMatcher, meetsCondition } from '../hooks/matching.ts'
import { hookNamesOf } from '../hooks/tool-names.ts'
import { isGuard } from '../permissions/trust-items.ts'
import { duePause } from '../policy/hooks.ts'
import { Halt } from '../sessions/halt.ts'
import type { RunCheckpoints } from './checkpoints.ts'
import type { HookRunner, Occurrence } from './hook-runner.ts'
import type { Run } from './run.ts'
import { rulesOf, warnOnce } from './toolbox.ts'

export type RunHooks = ReturnType<typeof createRunHooks>

export function createRunHooks(run: Run, checkpoints: RunCheckpoints) {
  const inForce = () => hooksInForce(run.engine, run.session, run.settings)
  const atStart = inForce()
  const events = new Set(atStart.map(({ event }) => event))
  let runner: HookRunner | undefined

  /** Read afresh, since the agent may just have changed a script that was trusted. */
  const hooksFor = (event: HookEvent) =>
    events.has(event) ? inForce().filter((hook) => hook.event === event) : []

  async function matching(present: HookInForce[], about: Pick<Occurrence, 'call' | 'matched'>) {
    const found: HookInForce[] = []
    for (const hook of present) {
      if (await isAbout(hook, about)) found.push(hook)
    }
    // A command runs once for an occasion, so its `async` twin must not take a guard's turn.
    const deciding = found.filter(({ isAdvisory }) => !isAdvisory).map(({ command }) => command)
    return found.filter(({ isAdvisory, command }) => !isAdvisory || !deciding.includes(command))
  }

  async function isAbout(
    { matcher, condition }: HookInForce,
    { call, matched }: Pick<Occurrence, 'call' | 'matched'>,
  ): Promise<boolean> {
    if (!call) return !matched || fitsMatcher(matcher, matched)
    if (!fitsMatcher(matcher, hookNamesOf(call), call.name)) return false
    return !condition || meetsCondition(condition, call, rulesOf(run))
  }

  /** The first that has not yet started for this occasion. */
  async function nextDue(present: HookInForce[], occurrence: Occurrence) {
    const { event, occasion, except = [] } = occurrence
    const hooks = await matching(present, occurrence)
    const started = noticesOf(hooks.length > 0 ? run.history : [], 'hook_started')
      .filter((start) => start.event === event && start.occasion === occasion)
      .map(({ command }) => command)
    return hooks.find(({ name }) => ![...started, ...except].includes(run.redact(name)))
  }

  /** The work itself can switch a hook off, by an edit of a script that the hook names. */
  async function reportLapsed(present: HookInForce[], occurrence: Occurrence): Promise<void> {
    const expected = atStart.filter(
      (hook) => hook.event === occurrence.event && hook.scope === 'workspace' && !isGuard(hook),
    )
    for (const hook of expected) {
      const isOn = present.some((it) => it.command === hook.command)
      if (isOn || !(await isAbout(hook, occurrence))) continue
      await warnOnce(run, [
        `${nameOfHook(hook)} is off: ${hook.source}, or a script that it names, has changed since you trusted it.`,
      ])
    }
  }

  async function start(hook: HookInForce, occurrence: Occurrence): Promise<void> {
    runner ??= (await import('./hook-runner.ts')).createHookRunner(run, checkpoints)
    await runner(hook, occurrence)
    run.signal.throwIfAborted()
  }

  /** Resolves to whether there was one to run. */
  async function fireNext(occurrence: Occurrence): Promise<boolean> {
    const hook = await nextDue(hooksFor(occurrence.event), occurrence)
    if (hook) await start(hook, occurrence)
    return hook !== undefined
  }

  /** One after another, so that two formatters do not write over each other. */
  async function fire(occurrence: Occurrence): Promise<void> {
    let present = hooksFor(occurrence.event)
    let due = await nextDue(present, occurrence)
    while (due) {
      await start(due, occurrence)
      due = await nextDue(present, occurrence)
      // The last may have changed its script. Only a workspace's hook rests on trust.
      if (due?.scope === 'workspace') {
        present = hooksFor(occurrence.event)
        due = await nextDue(present, occurrence)
      }
    }
    await reportLapsed(present, occurrence)
  }

  return {
    has: (...wanted: HookEvent[]) => wanted.some((event) => events.has(event)),
    isWatched: async (event: HookEvent, call: ToolUseBlock) =>
      (await matching(hooksFor(event), { call })).length > 0,
    fireNext,
    fire,
    /** The ids of the results whose hooks this run has been through. It only saves a second look. */
    followedUp: new Set<string>(),
  }
}

/** Pauses the run where a hook's result calls for that. */
export function heedHooks(run: Run): void {
  const due = duePause(run.history)
  if (due) throw new Halt({ reason: 'hook', message: due.message }, due.entries)
}
