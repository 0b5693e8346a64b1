import type { NewEntry } from '../../shared/entries.ts'
import type { Run } from './run.ts'

/** Gives what the model should know before this step and has not been told. */
type ContextSource = (run: Run) => Promise<NewEntry[]>

const SOURCES: ContextSource[] = []

export async function gatherContext(run: Run): Promise<void> {
  for (const source of SOURCES) await run.append(...(await source(run)))
}
