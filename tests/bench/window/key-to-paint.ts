import { sessionInSidebar, storeLongSession } from '../../support/long-session.ts'
import { text } from '../../support/stand-in.ts'
import { percentile, withRig, wordsOfReply } from './rig.ts'

export const SENTENCE = 'and then please look at the failing test once more '

/** In the page: the time from each key press until the frame after it has been drawn. */
export function recordKeys(box) {
  const delays = (window.delays = [])
  box.addEventListener('keydown', async ({ timeStamp }) => {
    await new Promise(requestAnimationFrame)
    await scheduler.postTask(() => {}, { priority: 'user-blocking' })
    delays.push(performance.now() - timeStamp)
  })
}

const typeWhileStreaming = (messages, keys) =>
  withRig(async (rig) => {
    const folder = rig.folder()
    await storeLongSession(rig, folder, { title: 'Typed in', messages, hugeResult: true })
    const server = await rig.standIn([
      text(`Begun.\n\n${wordsOfReply(20_000).join('')}`, { delayMs: 10 }),
    ])
    const app = await rig.launch({ folder, env: server.env })
    await sessionInSidebar(app.page, 'Typed in').click()
    await app.send('Explain')
    await app.transcript.getByText('Begun.').waitFor()
    await app.message.evaluate(recordKeys)
    await app.page.keyboard.type(SENTENCE.repeat(keys).slice(0, keys), { delay: 45 })
    const delays = await app.page.evaluate(() => window.delays)
    await app.button('Stop').click()
    await app.button('Resume').waitFor()
    return percentile(delays, 0.95)
  })

/**
 * The 95th percentile, in milliseconds, from a key press to its paint while a reply streams: after
 * `size` messages with one 2 MB result (`figure`), and in an empty session (`baseline`).
 */
export async function measureKeyToPaint(size = 5000, keys = 200) {
  return {
    figure: await typeWhileStreaming(size, keys),
    baseline: await typeWhileStreaming(0, keys),
  }
}
