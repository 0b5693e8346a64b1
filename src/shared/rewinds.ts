import type { Entry, Rewind } from './entries.ts'

/** Positions from `from` up to, and not including, `to`. */
export interface Span {
  from: number
  to: number
}

/** The stretches that a session's rewinds, given oldest first, take out of the conversation. */
export function rewoundSpans(rewinds: readonly Entry<Rewind>[]): Span[] {
  const spans: Span[] = []
  let reached = Infinity
  for (const rewind of rewinds.toReversed()) {
    if (rewind.position >= reached) continue
    spans.push({ from: rewind.to, to: rewind.position })
    reached = rewind.to
  }
  return spans
}

export const isRewound = (position: number, spans: readonly Span[]): boolean =>
  spans.some((span) => position >= span.from && position < span.to)

/** The entries that still belong to the conversation. `entries` must hold all of its rewinds. */
export function withoutRewound(entries: readonly Entry[]): readonly Entry[] {
  const spans = rewoundSpans(entries.filter((entry) => entry.kind === 'rewind'))
  return spans.length === 0 ? entries : entries.filter((entry) => !isRewound(entry.position, spans))
}
