import { structuredPatch, type StructuredPatchHunk } from 'diff'
import { head } from '../../shared/text.ts'

const CONTEXT_LINES = 3
const MAX_DIFF_CHARS = 400_000
const TIMEOUT_MS = 200

/** `before` is null for a new file. A diff past the size limit ends in a line that says so. */
export function unifiedDiff(name: string, before: string | null, after: string): string {
  const { skippedLines, old, next } = changedPart(before ?? '', after)
  const options = { context: CONTEXT_LINES, timeout: TIMEOUT_MS }
  const patch = old && next ? structuredPatch('', '', old, next, '', '', options) : undefined
  const hunks = patch?.hunks ?? [replacingAll(old, next)]

  const range = (start: number, count: number) =>
    `${start + skippedLines - (count === 0 ? 1 : 0)},${count}`
  const diff = [
    before === null ? '--- /dev/null' : `--- a/${name}`,
    `+++ b/${name}`,
    ...hunks.flatMap((hunk) => [
      `@@ -${range(hunk.oldStart, hunk.oldLines)} +${range(hunk.newStart, hunk.newLines)} @@`,
      hunk.lines.join('\n'),
    ]),
  ].join('\n')
  if (diff.length <= MAX_DIFF_CHARS) return `${diff}\n`
  return `${head(diff, MAX_DIFF_CHARS)}\n\\ The rest of this change is too long to show\n`
}

/** Drops the lines that both texts start and end with, but for some context. */
function changedPart(before: string, after: string) {
  const shortest = Math.min(before.length, after.length)
  let start = 0
  while (start < shortest && before[start] === after[start]) start += 1
  let tail = 0
  while (tail < shortest - start && before.at(-1 - tail) === after.at(-1 - tail)) tail += 1

  for (let line = 0; line <= CONTEXT_LINES && start > 0; line += 1) {
    const from = line === 0 ? start - 1 : start - 2
    start = from < 0 ? 0 : before.lastIndexOf('\n', from) + 1
  }
  for (let line = 0; line <= CONTEXT_LINES && tail > 0; line += 1) {
    const lineEnd = before.indexOf('\n', before.length - tail)
    tail = lineEnd < 0 ? 0 : before.length - lineEnd - 1
  }

  let skippedLines = 0
  for (let at = 0; at < start; at = before.indexOf('\n', at) + 1) skippedLines += 1
  const middle = (text: string) => text.slice(start, text.length - tail)
  return { skippedLines, old: middle(before), next: middle(after) }
}

function replacingAll(old: string, next: string): StructuredPatchHunk {
  const marked = (mark: string, text: string) =>
    text === ''
      ? []
      : text
          .replace(/\n$/, '')
          .split('\n')
          .map((line) => mark + line)
  const [removed, added] = [marked('-', old), marked('+', next)]
  const lines = [...removed, ...added]
  return { oldStart: 1, oldLines: removed.length, newStart: 1, newLines: added.length, lines }
}
