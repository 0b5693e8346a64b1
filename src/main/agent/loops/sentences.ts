/**
 * Notices chants that are not exactly periodic: a few sentences in changing order, a sentence
 * with a counter, and second thoughts that keep coming back between other words.
 */

import type { LoopEvidence } from '../../../shared/notices.ts'
import { oneLine } from '../../../shared/text.ts'
import { MIN_COPIES } from './passages.ts'

const MAX_LENGTH = 1000
const MAX_REMEMBERED = 2048
const MIN_LETTERS = 14
/** Second thoughts count while no more than this many sentences part them. */
const MAX_DISTANCE = 5

const FENCE = /^\s*(?:```|~~~)/
const NOT_PROSE = /[|{}[\]<>=_`\\/\t]|\w\(|\w,\w|":|\d:\d\d|\b(?:INFO|WARN|DEBUG|ERROR)\b/
const SPEAKER = /\b(?:I|[Ll]et me|[Ll]et's)\b|我|私/
const SECOND_THOUGHT =
  /^\W*(?:wait|hmm+|actually|sorry)\b|\b(?:I|let me)\b.*\b(?:again|reconsider|re-?(?:check|think|read)|apologi[sz]e)\b/i
const COUNTER =
  /^\W*\d+\s*[.):、]|\b(?:attempt|try|retry|iteration|round|pass|take|step)\W{0,3}\d+|\d+(?:st|nd|rd|th) (?:time|attempt|try)|\(#?\d+\)|第\s*\d+\s*次|\d+\s*回目/gi

interface Sighting {
  /** The hash with digits, where the map's key is the one without. */
  exact: number
  index: number
  /** Times since anything new was said. */
  stale: number
  /** Times in close succession, whatever came between. */
  close: number
}

const isDigit = (code: number) => code >= 48 && code <= 57
const isStop = (code: number) => code === 46 || code === 33 || code === 63
/** The full stops of Chinese, Japanese, Arabic and Devanagari, which need no space after them. */
const isWideStop = (code: number) =>
  code === 0x3002 || code === 0xff01 || code === 0xff1f || code === 0x61f || code === 0x964

export function watchSentences() {
  const seen = new Map<number, Sighting>()
  let pending = ''
  let wording = 0
  let exact = 0
  let letters = 0
  let afterStop = false
  let index = 0
  let lastNew = 0
  let inFence = false

  function add(piece: string): LoopEvidence | null {
    let from = 0
    for (let at = 0; at < piece.length; at++) {
      const code = piece.charCodeAt(at)
      if (code > 32) {
        exact = (Math.imul(exact, 31) + code) | 0
        if (!isDigit(code)) wording = (Math.imul(wording, 31) + (code | 32)) | 0
        if (code > 64) letters += code >= 0x3040 ? 3 : 1
      }
      const ends = code === 10 || (code === 32 && afterStop) || (code > 255 && isWideStop(code))
      // "1. " opens a list item and ends nothing.
      afterStop = isStop(code) && letters > 0
      if (!ends && pending.length + at - from < MAX_LENGTH) continue
      const evidence = close(pending + piece.slice(from, at + 1))
      if (evidence) return evidence
      from = at + 1
    }
    pending += piece.slice(from)
    return null
  }

  function close(sentence: string): LoopEvidence | null {
    const evidence = exact === 0 ? null : judge(sentence)
    pending = ''
    wording = exact = letters = 0
    return evidence
  }

  function judge(sentence: string): LoopEvidence | null {
    index++
    if (letters < 24 && FENCE.test(sentence)) inFence = !inFence
    // Small integers are the fastest keys.
    const key = wording >> 2
    const last = seen.get(key)
    if (!last) {
      if (seen.size >= MAX_REMEMBERED) seen.clear()
      seen.set(key, { exact, index, stale: 1, close: 1 })
      lastNew = index
      return null
    }
    const isNew = last.exact !== exact && !onlyCounts(sentence, inFence)
    if (isNew) lastNew = index
    last.stale = last.index >= lastNew ? last.stale + 1 : 1
    last.close = isNew || index - last.index > MAX_DISTANCE ? 1 : last.close + 1
    last.exact = exact
    last.index = index
    const times = Math.max(last.stale, last.close)
    if (times < MIN_COPIES || letters < MIN_LETTERS || NOT_PROSE.test(sentence)) return null
    const loops = last.stale >= MIN_COPIES ? isSpoken(sentence) : SECOND_THOUGHT.test(sentence)
    if (!loops || (inFence && !SPEAKER.test(sentence))) return null
    const description = `The same sentence came ${times} times, with little or nothing new between.`
    return { kind: 'content', description, sample: oneLine(sentence, 300) }
  }

  function end(): LoopEvidence | null {
    const evidence = close(pending)
    seen.clear()
    afterStop = inFence = false
    return evidence
  }

  return { add, end }
}

/** A sentence, as opposed to a label or a value in a list. */
const isSpoken = (line: string) => /\p{Sentence_Terminal}\W*$/u.test(line) || SPEAKER.test(line)

/** Whether a sentence's numbers merely count its repeats, rather than say something. */
function onlyCounts(sentence: string, inFence: boolean): boolean {
  if (NOT_PROSE.test(sentence)) return false
  if (!/\d/.test(sentence.replace(COUNTER, ''))) return !inFence || SPEAKER.test(sentence)
  return SECOND_THOUGHT.test(sentence) && sentence.match(/\d+/g)?.length === 1
}
