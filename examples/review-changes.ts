// Reviews what is not yet committed: reprise run --program examples/review-changes.ts
import { execFileSync } from 'node:child_process'
import type { Prompt } from 'reprise'

const git = (...args: string[]) => execFileSync('git', args, { encoding: 'utf8' }).trimEnd()

export default ({ def, defData, defSystem, $, step }: Prompt) => {
  defSystem('role', 'You review code as a careful colleague would. You change no files.')

  // Read before every step, so the model hears of it when the list changes under it.
  const changes = def('CHANGES', git('status', '--short') || 'Nothing has changed.')
  const rules = defData('RULES', {
    lookFor: ['wrong behaviour', 'missing tests', 'unclear names'],
    leaveOut: ['formatting', 'matters of taste'],
    report: 'One line for each finding, worst first: file:line, the fault, the fix.',
  })
  if (step > 0 && step % 10 === 0) rules.remind()

  $`Review ${changes} by ${rules}. Read each diff and the code around it.`
}
