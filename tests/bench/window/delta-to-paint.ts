import { expect } from '../../support/app.ts'
import { startHost } from '../../support/sshd.ts'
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

/** Runs in the page: makes a session on the host the one that the next load shows. */
async function chooseNewSession(folder) {
  const { value } = await window.reprise.call('createSession', { folder }, 'box')
  const layout = { sidebar: true, inspector: false, inspectorTab: null, inspectorWidth: 400 }
  const view = { sessionId: value?.id ?? null, layout: { ...layout, collapsed: [] } }
  await window.reprise.call('rememberView', view)
  return value !== undefined
}

const onThisMachine = async (rig, env, work) =>
  work(await rig.launch({ folder: rig.folder(), env }))

async function onHost(rig, env, work) {
  const host = await startHost({ env })
  try {
    rig.settings({ hosts: host.hosts })
    const app = await rig.launch({ env: { ...env, ...host.env } })
    await app.page.waitForLoadState()
    await expect
      .poll(() => app.page.evaluate(chooseNewSession, host.folder), { timeout: 60_000 })
      .toBe(true)
    await app.page.reload()
    return await work(app)
  } finally {
    await host.close()
  }
}

/**
 * The 95th percentile, in milliseconds, from the server's writing a delta to its paint, over `size`
 * deltas. With `overSsh` the session is a host's, behind a real sshd on loopback.
 */
export const measureDeltaToPaint = (size, { overSsh = false } = {}) =>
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
    return (overSsh ? onHost : onThisMachine)(rig, server.env, async (app) => {
      await app.transcript.evaluate(recordPaints)
      await app.send('Explain')
      await expect.poll(() => sent.length, { timeout: 0 }).toBe(size)
      await app.page.waitForFunction((count) => window.painted.length === count, size)
      const delays = (await app.page.evaluate(() => window.painted)).map(
        (at, index) => at - sent[index],
      )
      return { ms: percentile(delays, 0.95) }
    })
  })
