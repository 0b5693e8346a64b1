import { expect } from '../../support/app.ts'
import { text, wait } from '../../support/stand-in.ts'
import { percentile, withRig, wordsOfReply } from './rig.ts'

const DELTA_MS = 10

/** In the page: when the frame that first holds each numbered delta has been drawn. */
function recordPaints(log) {
  const painted = (window.painted = [])
  new MutationObserver(async () => {
    const rows = log.querySelectorAll('[data-type=prose]')
    const last = [...(rows[rows.length - 1]?.textContent.slice(-200) ?? '').matchAll(/§(\d+)/g)].at(
      -1,
    )
    // Deltas are applied in a frame's callback, so the next task comes after its paint.
    await scheduler.postTask(() => {}, { priority: 'user-blocking' })
    while (last && painted.length <= Number(last[1])) {
      painted.push(performance.timeOrigin + performance.now())
    }
  }).observe(log, { subtree: true, childList: true, characterData: true })
}

/** The 95th percentile, in milliseconds, from the server's writing a delta to its paint, over `size` deltas. */
export const measureDeltaToPaint = (size = 1500) =>
  withRig(async (rig) => {
    const sent = []
    const stamp = {
      step: 'gate',
      pass: () => void sent.push(performance.timeOrigin + performance.now()),
    }
    // A mark after a fence would change what the fence means.
    const pieces = wordsOfReply(size).map((word, index) =>
      word.includes('```') ? `${word}§${index} ` : word.replace(/\s+$/, ` §${index}$&`),
    )
    const server = await rig.standIn([
      pieces.flatMap((piece) => [wait(DELTA_MS), stamp, text(piece, { chunk: piece.length })]),
    ])
    const app = await rig.launch({ folder: rig.folder(), env: server.env })
    await app.transcript.evaluate(recordPaints)
    await app.send('Explain')
    await expect.poll(() => sent.length, { timeout: 0 }).toBe(size)
    await app.page.waitForFunction((count) => window.painted.length === count, size)
    const delays = (await app.page.evaluate(() => window.painted)).map(
      (at, index) => at - sent[index],
    )
    return { figure: percentile(delays, 0.95), baseline: null, median: percentile(delays, 0.5) }
  })
