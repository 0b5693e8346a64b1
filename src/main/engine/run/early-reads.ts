/**
 * Most replies only read. Their calls are stored as started in the reply's own commit, which spares
 * a sync to disk. Any doubt leaves them open, for the next step to judge like all others.
 */

import { endingOf } from '../../../shared/model/endings.ts'
import type { NewEntry } from '../../../shared/model/entries.ts'
import { callsOf } from '../../../shared/model/replies.ts'
import { admit } from './admission.ts'
import { hasFolders } from './folder.ts'
import type { RunHooks } from './hooks.ts'
import type { Run } from './run.ts'
import type { Admitted } from './tool-calls.ts'
import type { Toolbox } from './toolbox.ts'

/** All calls of the reply among `entries`, or none. It never rejects, since the reply has to be stored. */
export async function readsToStart(
  run: Run,
  toolbox: Toolbox,
  hooks: RunHooks,
  entries: readonly NewEntry[],
): Promise<Admitted[]> {
  const [reply] = entries
  if (reply?.kind !== 'assistant' || reply.partial || endingOf(reply) !== 'done') return []
  // A fallback's calls wait for the person, and guarded ones for their hooks.
  if (run.session.options.fallbackFrom !== null || !hasFolders(run.session)) return []
  if (hooks.has('PreToolUse', 'PermissionRequest')) return []

  const tools = toolbox.builtIn().filter(({ readOnly }) => readOnly)
  const calls = callsOf(reply)
  if (!calls.every(({ name }) => tools.some(({ spec }) => spec.name === name))) return []
  const reads: Admitted[] = []
  for (const call of calls) {
    const verdict = await admit(run, tools, { call, started: false, allowed: false }).catch(
      () => null,
    )
    if (!verdict || !('prepared' in verdict) || verdict.prepared.effect !== 'read') return []
    reads.push({ call, ...verdict })
  }
  return run.signal.aborted ? [] : reads
}
