/** One check, from "started" to its result. It is a side effect, and a step in the ledger. */

import { randomUUID } from 'node:crypto'
import { type Check, CHECK_ID_PREFIX, type CheckResult } from '../../../shared/model/checks.ts'
import { noticeEntry } from '../../../shared/model/entries.ts'
import type { Confinement } from '../../../shared/model/sandbox.ts'
import { oneLine } from '../../../shared/text.ts'
import { type CheckPlace, placeCheck } from '../permissions/check-placement.ts'
import { markEffects } from '../sessions/lost-effects.ts'
import { commandFacts } from '../tools/bash.ts'
import { runCheckCommand } from '../tools/check-command.ts'
import type { RunCheckpoints } from './checkpoints.ts'
import { openJournal } from './journal.ts'
import type { Run } from './run.ts'
import { rulesOf, type ToolContext, toolHostOf } from './toolbox.ts'

export async function whereToCheck(
  context: ToolContext,
  command: string,
  how: { byHand: boolean },
): Promise<CheckPlace> {
  const { engine, session } = context
  const { facts } = await commandFacts({ command }, toolHostOf(context))
  return placeCheck({ engine, session, book: rulesOf(context) }, facts, how)
}

export function performCheck(
  run: Run,
  checkpoints: RunCheckpoints,
  plan: Omit<Check, 'id'>,
  confinement: Confinement | undefined,
): Promise<CheckResult> {
  const check = { id: CHECK_ID_PREFIX + randomUUID(), ...plan }
  return checkpoints.around(check.id, undefined, () => execute(run, check, confinement))
}

async function execute(run: Run, check: Check, confinement: Confinement | undefined) {
  const { id, command } = check
  const { engine, session, settings, signal } = run
  signal.throwIfAborted()
  await run.commit({
    entries: [
      noticeEntry({ type: 'check_started', ...check, ...(confinement && { confinement }) }),
    ],
    patch: { activity: { type: 'check' } },
  })
  const what = `the check ${oneLine(command, 100)}`
  await markEffects(engine, session.id, run.history.at(-1), [{ callId: id, what }])

  const journal = openJournal(run, id)
  const startedAt = performance.now()
  const end = await runCheckCommand(toolHostOf(run), command, settings.checkTimeoutSecs, {
    signal,
    confinement,
    onOutput: (text) => journal.push({ type: 'output', callId: id, text }),
  })
  const result = { ...check, ...end, durationMs: Math.round(performance.now() - startedAt) }
  await journal.seal(() => ({ entries: [noticeEntry({ type: 'check', ...result })] }))
  return result
}
