/** What the window's benchmarks share. They drive the build in out/, and need a display. */

import { createRig } from '../../support/app.ts'
import { answerOf, sessionInSidebar } from '../../support/long-session.ts'

export const percentile = (values, share) =>
  values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * share))]

export async function withRig(work) {
  const rig = createRig()
  try {
    return await work(rig)
  } finally {
    await rig.close()
  }
}

/** The first `count` words of a long reply with headings, lists and code. */
export function wordsOfReply(count) {
  const words = []
  for (let round = 1; words.length < count; round++) {
    words.push(...`${answerOf(round)}\n\n`.match(/\S+\s+/g))
  }
  return words.slice(0, count)
}

/** Clicks a session, and gives the milliseconds until the frame that shows `text` is drawn. */
export const openSession = (page, title, text) =>
  sessionInSidebar(page, title).evaluate(async (row, wanted) => {
    const shows = () =>
      [...document.querySelectorAll('[role=log] [data-row]')].some(
        (it) => it.textContent.includes(wanted) && it.checkVisibility({ visibilityProperty: true }),
      )
    const start = performance.now()
    row.click()
    do {
      await new Promise(requestAnimationFrame)
      await scheduler.postTask(() => {}, { priority: 'user-blocking' })
    } while (!shows())
    return performance.now() - start
  }, text)

/** The megabytes that the page's scripts and elements hold after a collection. */
export async function pageMemory(page) {
  const devtools = await page.context().newCDPSession(page)
  await devtools.send('HeapProfiler.collectGarbage')
  await devtools.send('HeapProfiler.collectGarbage')
  const { usedSize, embedderHeapUsedSize } = await devtools.send('Runtime.getHeapUsage')
  await devtools.detach()
  return (usedSize + embedderHeapUsedSize) / 2 ** 20
}
