import { fenced, headAndTail } from '../../../shared/text.ts'
import type { DiffLine } from '../../ui/diff-lines.ts'

const MAX_QUOTED = 4000
const SIGNS = { add: '+', remove: '-', same: ' ' }

/** "line 4", "lines 4-9", or "removed line 4" where none of them is in the file any more. */
export function describeLines(lines: readonly DiffLine[]): string {
  const present = lines.flatMap((line) => line.after ?? [])
  const numbers = present.length > 0 ? present : lines.flatMap((line) => line.before ?? [])
  const range =
    numbers.length === 1 ? `line ${numbers[0]}` : `lines ${numbers[0]}-${numbers.at(-1)}`
  return present.length > 0 ? range : `removed ${range}`
}

/** A comment as the agent reads it: where, what is there, and what the person says. */
export function commentText(path: string, lines: readonly DiffLine[], comment: string): string {
  const quoted = headAndTail(
    lines.map((line) => SIGNS[line.kind] + line.text).join('\n'),
    MAX_QUOTED,
  )
  return `${path}, ${describeLines(lines)}: ${comment.trim()}\n\n${fenced(quoted)}`
}
