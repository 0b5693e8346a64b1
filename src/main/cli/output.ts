import { isText, isThinking } from '../../shared/model/blocks.ts'
import type { Delta } from '../../shared/model/deltas.ts'
import type { Entry } from '../../shared/model/entries.ts'
import type { RunEnd } from '../../shared/model/session-state.ts'
import type { Session } from '../../shared/model/session.ts'
import type { SessionEvent } from '../../shared/model/transcript.ts'
import type { Outcome } from './outcome.ts'

/** `detached` is the end of a command that leaves its run going on. */
type Ending = RunEnd | { reason: 'detached'; message: string }

/** How a run is printed. It is given only what has been committed. */
export interface Output {
  /** Takes note of what came before the run, without printing it. */
  recall?(entries: readonly Entry[]): void
  show(events: readonly SessionEvent[]): void
  /** A descendant has begun to wait, for the person or for its server. */
  child(session: Session): void
  /** Ends the current line, before the person is asked something. */
  pause(): void
  finish(end: Ending, outcome: Outcome): void
}

/** The words in a delta. Some servers send a block's first words with its start. */
export function wordsOf(delta: Delta): { type: 'text' | 'thinking'; text: string } | null {
  if (delta.type === 'text' || delta.type === 'thinking') {
    return { type: delta.type, text: delta.text }
  }
  if (delta.type !== 'block') return null
  if (isText(delta.block)) return { type: 'text', text: delta.block.text }
  return isThinking(delta.block) ? { type: 'thinking', text: delta.block.thinking } : null
}
