import type { BoundaryChange, Entry } from './entries.ts'

export type Compaction = Extract<BoundaryChange, { type: 'compaction' }> & { position: number }

/** The summary that requests carry, given a history without its rewound entries. */
export function activeCompaction(history: readonly Entry[]): Compaction | undefined {
  let standing: Compaction[] = []
  for (const entry of history) {
    if (entry.kind !== 'boundary') continue
    const { change, position } = entry
    if (change.type === 'compaction') standing.push({ ...change, position })
    if (change.type === 'undo_compaction') {
      // A compaction and the edits of its summary share `keepFrom`, and go together.
      const undone = standing.find((compaction) => compaction.position === change.position)
      standing = standing.filter(({ keepFrom }) => keepFrom !== undone?.keepFrom)
    }
  }
  return standing.at(-1)
}
