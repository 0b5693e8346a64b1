// Works through the open items of TODO.md, one at a time. Edit the file meanwhile to steer it:
// reprise run --approve edits --program examples/work-through-checklist.ts
import { readFile } from 'node:fs/promises'
import type { Prompt } from 'reprise'

const STEP_BUDGET = 60

export default async ({ def, defSystem, $, step }: Prompt) => {
  const checklist = await readFile('TODO.md', 'utf8')
  const open = [...checklist.matchAll(/^\s*[-*] \[ \] (.+)$/gm)].map(([, item]) => item)

  defSystem(
    'method',
    'Finish and check one item, then tick it in TODO.md before you take the next.',
  )
  const next = def('NEXT_ITEM', open[0] ?? 'Nothing is left. Sum up what you did.')
  def('ITEMS_LEFT', open.length)

  const wrapUp = defSystem('wrap_up', 'Time is nearly up. Finish this item, and start no other.')
  if (step < STEP_BUDGET) wrapUp.disable()

  $`Work through TODO.md. Your current task is always ${next}.`
}
