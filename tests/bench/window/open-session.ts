import { storeLongSession } from '../../support/long-session.ts'
import { openSession, pageMemory, percentile, withRig } from './rig.ts'

const ROUNDS = 9

const timeOpening = (messages) =>
  withRig(async (rig) => {
    const folder = rig.folder()
    const { rounds } = await storeLongSession(rig, folder, { title: 'Measured', messages })
    await storeLongSession(rig, folder, { title: 'Other', messages: 4 })
    const { page } = await rig.launch({ folder, env: (await rig.standIn()).env })
    const times = []
    for (let round = 0; round < ROUNDS; round++) {
      await openSession(page, 'Other', 'That was round 1.')
      times.push(await openSession(page, 'Measured', `That was round ${rounds}.`))
    }
    return { time: percentile(times, 0.5), memory: await pageMemory(page) }
  })

/**
 * The median milliseconds from a click to the paint of a session of `size` messages (`figure`) and
 * of 50 (`baseline`), and the same pair for the page's `memory` in megabytes.
 */
export async function measureOpenSession(size = 50_000) {
  const [long, short] = [await timeOpening(size), await timeOpening(50)]
  return {
    figure: long.time,
    baseline: short.time,
    memory: { figure: long.memory, baseline: short.memory },
  }
}
