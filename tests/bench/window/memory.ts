import { answerOf, storeLongSession } from '../../support/long-session.ts'
import { call, text } from '../../support/stand-in.ts'
import { openSession, pageMemory, withRig } from './rig.ts'

const SESSIONS = 5
const TURNS_PER_PROMPT = 20

const mainMemory = (electron) =>
  electron.evaluate(() => {
    process.getBuiltinModule('v8').setFlagsFromString('--expose-gc')
    process.getBuiltinModule('vm').runInNewContext('gc')()
    const { heapUsed, external } = process.memoryUsage()
    return (heapUsed + external) / 2 ** 20
  })

/** Megabytes in the page and in main: after all `count` steps (`figure`), and after the first fifth. */
async function growth({ page, electron }, count, step) {
  const measure = async () => ({ page: await pageMemory(page), main: await mainMemory(electron) })
  let baseline
  for (let done = 0; done < count;) {
    await step(done++)
    if (done === Math.ceil(count / 5)) baseline = await measure()
  }
  return { figure: await measure(), baseline }
}

export const measureSwitchMemory = (size = 200) =>
  withRig(async (rig) => {
    const folder = rig.folder()
    for (let index = 0; index < SESSIONS; index++) {
      await storeLongSession(rig, folder, {
        title: `Session ${index}`,
        messages: 400 * (index + 1),
      })
    }
    const app = await rig.launch({ folder, env: (await rig.standIn()).env })
    return growth(app, size, (step) => {
      const index = step % SESSIONS
      return openSession(app.page, `Session ${index}`, `That was round ${100 * (index + 1)}.`)
    })
  })

export const measureTurnMemory = (size = 1000) =>
  withRig(async (rig) => {
    rig.settings({ loopDetection: false, contextWindow: 30_000 })
    const reply = (_request, index) => [
      text(answerOf(index + 1), { chunk: 100 }),
      ...((index + 1) % TURNS_PER_PROMPT === 0 ? [] : [call('read_file', { path: 'a.txt' })]),
    ]
    const server = await rig.standIn(reply, { record: false })
    const app = await rig.launch({ folder: rig.folder({ 'a.txt': 'a\n' }), env: server.env })
    return growth(app, Math.ceil(size / TURNS_PER_PROMPT), async (step) => {
      await app.send('Go on')
      // A handle to an element would keep its rows alive.
      await app.page.waitForFunction(
        (last) => document.querySelector('[role=log]').textContent.includes(last),
        `That was round ${(step + 1) * TURNS_PER_PROMPT}.`,
      )
      await app.button('Stop').waitFor({ state: 'hidden' })
    })
  })
