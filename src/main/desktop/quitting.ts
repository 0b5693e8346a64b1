import { app, dialog } from 'electron'
import type { Client } from '../../shared/protocol/client.ts'
import { listed, plural } from '../../shared/text.ts'
import { isHeldUp, type Work, workUnderWay } from './work.ts'

/** Whatever has not ended by then is left to recovery, as after a kill. */
const CLOSE_LIMIT_MS = 10_000

/** The places of the buttons. */
const [QUIT, STAY, TRAY] = [0, 1, 2]
const TRAY_OFFER =
  'In the tray, the work goes on without a window. To get the window back, use the icon there or start Reprise again.'

const quitting = new AbortController()
let asking = false

export const isQuitting = (): boolean => quitting.signal.aborted

/** Makes every quit a clean interruption. It asks nothing, so that a signal or a logout never hangs. */
export function closeOnQuit(close: () => Promise<void>): void {
  app.on('before-quit', () => quitting.abort())
  // By now the windows are closed, and have handed over their last drafts.
  app.once('will-quit', (event) => {
    event.preventDefault()
    setTimeout(() => app.exit(1), CLOSE_LIMIT_MS)
    void close()
      .catch(console.error)
      .finally(() => app.exit())
  })
}

/**
 * The person's own Quit, which asks first when it would interrupt something. With `toTray`, as at
 * the closing of the last window, it offers that instead, also for the sake of a host's work.
 */
export async function askToQuit(client: Client, toTray?: () => void): Promise<void> {
  if (asking) return
  asking = true
  const work = await workUnderWay(client)
  const choice =
    work && (toTray || isHeldUp(work)) ? await confirmQuit(work, toTray !== undefined) : QUIT
  asking = false
  if (choice === QUIT) app.quit()
  if (choice === TRAY) toTray?.()
}

async function confirmQuit(work: Work, offersTray: boolean): Promise<number> {
  const { runs, waits, jobs, parcels, onHosts } = work
  const hosts = listed([...new Set(onHosts)])
  const underWay = [
    runs + waits > 0 && `${plural(runs + waits, 'session')} at work`,
    jobs > 0 && `${plural(jobs, 'job')} running`,
    parcels > 0 && `${plural(parcels, 'message')} on the way to a host`,
    !isHeldUp(work) && `${plural(onHosts.length, 'session')} at work on ${hosts}`,
  ]
  const outcomes = [
    runs > 0 && 'Every word is kept. Next time, Resume goes on from where it stopped.',
    waits > 0 && 'A session that waits for its server goes on when you next open Reprise.',
    jobs > 0 && 'Jobs end with Reprise.',
    parcels > 0 && 'A message that the host does not have yet goes when you next open Reprise.',
    onHosts.length > 0 &&
      `The work on ${hosts} goes on. You hear how it ended when you next open Reprise.`,
  ]
  const { response } = await dialog.showMessageBox({
    type: 'question',
    message: `Quit with ${listed(underWay.filter((it) => it !== false))}?`,
    detail: outcomes.filter(Boolean).join(' ') + (offersTray ? `\n\n${TRAY_OFFER}` : ''),
    buttons: offersTray ? ['Quit', 'Cancel', 'Keep running in the tray'] : ['Quit', 'Keep working'],
    defaultId: !isHeldUp(work) ? QUIT : offersTray ? TRAY : STAY,
    cancelId: STAY,
    noLink: true,
    signal: quitting.signal,
  })
  return response
}
