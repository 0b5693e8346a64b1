/** Notices the same whole reply again and again, with no call in between. */

import type { LoopEvidence } from '../../../shared/notices.ts'
import { oneLine } from '../../../shared/text.ts'
import { digest } from './call-identity.ts'
import { withoutNoise } from './noise.ts'
import { remember } from './recent.ts'

const REPEATS = 5
const COMPARED_CHARS = 4096

export function watchReplies() {
  const counts = new Map<string, number>()
  let opening = ''
  let length = 0
  return {
    add(piece: string) {
      if (length < COMPARED_CHARS) opening += piece.slice(0, COMPARED_CHARS - length)
      length += piece.length
    },
    end(): LoopEvidence | null {
      const text = opening.trim()
      const rest = length - opening.length
      opening = ''
      length = 0
      if (text === '') return null
      const key = digest(`${rest} ${withoutNoise(text).replace(/\s+/g, '').toLowerCase()}`)
      const count = (counts.get(key) ?? 0) + 1
      remember(counts, key, count)
      if (count < REPEATS) return null
      const description = `The same reply came ${count} times, with nothing done in between.`
      return { kind: 'content', description, sample: oneLine(text, 300) }
    },
    forget: () => counts.clear(),
  }
}
