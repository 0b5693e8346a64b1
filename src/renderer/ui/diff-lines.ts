/** Reads a unified diff for display. Unlike a patch tool, it takes one that was cut short. */

export interface DiffLine {
  /** Counts the lines of all hunks, from 0. */
  index: number
  kind: 'add' | 'remove' | 'same'
  text: string
  /** Its number in the old file and in the new one, where it is in them. */
  before: number | null
  after: number | null
  /** The file ends here without a line break. */
  unterminated?: true
}

export interface Hunk {
  header: string
  lines: DiffLine[]
}

const HEADER = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/

export function parseDiff(diff: string): Hunk[] {
  const hunks: Hunk[] = []
  let [index, before, after, left] = [0, 0, 0, 0]
  for (const row of diff.replace(/\r?\n$/, '').split(/\r?\n/)) {
    const header = HEADER.exec(row)
    const lines = hunks.at(-1)?.lines ?? []
    if (header) {
      before = Number(header[1])
      after = Number(header[3])
      left = Number(header[2] ?? 1) + Number(header[4] ?? 1)
      hunks.push({ header: row, lines: [] })
    } else if (row.startsWith('\\')) {
      const last = lines.at(-1)
      if (last) last.unterminated = true
    } else if (left > 0) {
      const kind = row.startsWith('+') ? 'add' : row.startsWith('-') ? 'remove' : 'same'
      left -= kind === 'same' ? 2 : 1
      lines.push({
        index: index++,
        kind,
        text: row.replace(/^[-+ ]/, ''),
        before: kind === 'add' ? null : before++,
        after: kind === 'remove' ? null : after++,
      })
    }
  }
  return hunks
}

export function countChanges(hunks: readonly Hunk[]): { added: number; removed: number } {
  const lines = hunks.flatMap((hunk) => hunk.lines)
  const count = (kind: DiffLine['kind']) => lines.filter((line) => line.kind === kind).length
  return { added: count('add'), removed: count('remove') }
}

export type Pair = [old: DiffLine | null, now: DiffLine | null]

/** Rows for two columns: each run of removed lines faces the added lines that follow it. */
export function pairLines(lines: readonly DiffLine[]): Pair[] {
  const pairs: Pair[] = []
  let facing = 0
  for (const line of lines) {
    const open = pairs[facing]
    if (line.kind === 'remove') pairs.push([line, null])
    else if (line.kind === 'same') facing = pairs.push([line, line])
    else if (open) pairs[facing++] = [open[0], line]
    else facing = pairs.push([null, line])
  }
  return pairs
}
