/**
 * Notices a stream that has become periodic, in any script and with white space aside. A hash of
 * the last few characters proposes a period, and each further character confirms or refutes it.
 */

import type { LoopEvidence } from '../../../shared/notices.ts'
import { oneLine } from '../../../shared/text.ts'
import { MIN_COPIES, MIN_SPAN, spanThatLoops } from './passages.ts'

const WINDOW = 1 << 15
const MASK = WINDOW - 1
/** Tracing a run back to its start reads three periods. */
const MAX_PERIOD = WINDOW / 4
const SLOT_BITS = 14
/** The hash shifts by one bit a character, so it covers as many characters as it has bits. */
const GRAM = 32
const MAX_BLANKS = 8192
const GAPS = ['', ' ', '\n']

export function watchPeriods() {
  const codes = new Uint16Array(WINDOW)
  /** An index into `GAPS`: the white space before each character. */
  const gaps = new Uint8Array(WINDOW)
  const lastSeen = new Int32Array(1 << SLOT_BITS)
  let at = 0
  let replyStart = 0
  let hash = 0
  let gap = 0
  let blanks = 0
  let period = 0
  /** How many characters in a row equal the one a period earlier. */
  let matched = 0
  let stage: 'proposed' | 'traced' | 'judged' = 'proposed'
  /** The value of `matched` at which the next stage is due. */
  let due = 0

  function add(piece: string): LoopEvidence | null {
    for (let index = 0; index < piece.length; index++) {
      const code = piece.charCodeAt(index)
      if (code <= 32) {
        gap = code === 10 ? 2 : gap || 1
        if (++blanks === MAX_BLANKS) return BLANK_FLOOD
        continue
      }
      codes[++at & MASK] = code
      gaps[at & MASK] = gap
      gap = blanks = 0
      hash = ((hash << 1) + Math.imul(code, 0x9e3779b1)) | 0
      const slot = Math.imul(hash, 0x85ebca6b) >>> (32 - SLOT_BITS)
      if (period === 0 || codes[(at - period) & MASK] !== code) propose(lastSeen[slot] ?? 0)
      else if (++matched >= due && advance()) return evidence()
      lastSeen[slot] = at
    }
    return null
  }

  function propose(earlier: number) {
    period = earlier > replyStart && at - earlier <= MAX_PERIOD ? at - earlier : 0
    matched = 0
    stage = 'proposed'
    due = Math.max(period, GRAM)
  }

  /** Each stage costs as much as the run so far, which keeps the whole linear. */
  function advance(): boolean {
    if (stage === 'proposed') {
      const reach = Math.min(matched + period + GRAM, at - replyStart - period)
      const goesBack = () => codes[(at - matched) & MASK] === codes[(at - matched - period) & MASK]
      while (matched < reach && goesBack()) matched++
      stage = 'traced'
      due = Math.max(MIN_COPIES * period, MIN_SPAN) - period
    }
    if (stage === 'traced' && matched >= due) {
      stage = 'judged'
      due = spanThatLoops(passage(), period) - period
    }
    return matched >= due
  }

  /** The last whole copy, counted from where the run began. */
  function passage(): string {
    const end = at - (matched % period)
    let text = ''
    for (let position = end - period + 1; position <= end; position++) {
      text += GAPS[gaps[position & MASK] ?? 0] + String.fromCharCode(codes[position & MASK] ?? 0)
    }
    return text.toWellFormed()
  }

  function evidence(): LoopEvidence {
    const copies = Math.floor(matched / period) + 1
    const sample = oneLine(passage(), 300)
    period = 0
    return {
      kind: 'content',
      description: `The same passage came ${copies} times in a row.`,
      sample,
    }
  }

  function end() {
    replyStart = at
    hash = gap = blanks = period = 0
  }

  return { add, end }
}

const BLANK_FLOOD: LoopEvidence = {
  kind: 'content',
  description: 'The reply went on with nothing but white space.',
  sample: '',
}
