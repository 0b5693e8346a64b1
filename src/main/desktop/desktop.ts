/** Starts the app. The store opens on its own thread while Chromium starts and the page loads. */

import { flushCompileCache } from 'node:module'
import { app, BrowserWindow, Menu, nativeTheme, powerMonitor } from 'electron'
import * as z from 'zod'
import { type Client, PROTOCOL_VERSION } from '../../shared/protocol/client.ts'
import type { RunningEngine } from '../engine/index.ts'
import { harden } from './hardening.ts'
import { createRouter, type Router } from './hosts/router.ts'
import { answerPages } from './ipc.ts'
import { keepAwake } from './keep-awake.ts'
import { installMenu } from './menu.ts'
import { showNews } from './notifications.ts'
import { registerScheme, servePages } from './pages.ts'
import { askToQuit, closeOnQuit } from './quitting.ts'
import { showTray } from './tray.ts'
import { windowHandlers } from './window-calls.ts'
import { createWindow } from './window.ts'
import { createWindows, type Windows } from './windows.ts'
import { workUnderWay } from './work.ts'

/** As in electron-builder.yml. */
const APP_ID = 'app.reprise.desktop'
const SETTLED_MS = 3000

const secondLaunch = z.object({ folder: z.string().nullable().catch(null) }).catch({ folder: null })

export async function startDesktop(engine: RunningEngine, folder: string | null): Promise<void> {
  const router = createRouter(engine.connect, engine.childEnvironment)
  const client = router.connect()
  /** For what no host has a say in: the theme, and this machine's sleep. */
  const local = engine.connect()
  const windows = createWindows(client)
  // Windows shows notifications only under the id of a Start menu entry, which the installer makes.
  if (process.platform === 'win32') {
    app.setAppUserModelId(app.isPackaged ? APP_ID : process.execPath)
  }
  registerScheme()
  harden()
  closeOnQuit(() => windows.save().finally(router.close).then(engine.close, engine.close))
  app.on('window-all-closed', () => goOnWithoutWindows(client, windows).catch(windows.alert))
  // Spares building the default menu.
  Menu.setApplicationMenu(null)

  await app.whenReady()
  await followTheme(local)
  servePages(client)
  const first = createWindow()
  // A window shows why the engine did not open, once its first call fails with that.
  const started = client
    .initialize({ version: PROTOCOL_VERSION })
    .then(router.start)
    .then(() => windows.restore(first, folder))
  answerPages({ router, started, handlersFor: windowHandlers(client, windows) })
  installMenu(() => askToQuit(client))
  showNews(client, windows)

  app.on('second-instance', (_event, _argv, _cwd, data) => {
    const asked = secondLaunch.parse(data).folder
    void started.then(
      () => windows.bringForward(asked),
      () => first.focus(),
    )
  })
  await started.then(
    () => settleIn(local, router, windows),
    () => first.show(),
  )
}

function settleIn(local: Client, router: Router, windows: Windows): void {
  // Electron's own answer is a modal box, which would hold up every run.
  process.on('uncaughtException', windows.alert)
  app.on('activate', () => void windows.bringForward(null))
  powerMonitor.on('suspend', () => local.interruptRuns({ cause: 'sleep' }).catch(windows.alert))
  powerMonitor.on('resume', router.relink)
  keepAwake(local).catch(windows.alert)
  // Node writes the cache at a clean exit, which a kill does not give it.
  setTimeout(flushCompileCache, SETTLED_MS)
}

async function goOnWithoutWindows(client: Client, windows: Windows): Promise<void> {
  const work = await workUnderWay(client)
  if (BrowserWindow.getAllWindows().length > 0) return
  if (work) showTray(client, windows)
  else if (process.platform !== 'darwin') app.quit()
}

function followTheme(client: Client): Promise<void> {
  async function apply(): Promise<void> {
    nativeTheme.themeSource = (await client.getSettings()).settings.theme
  }
  client.on('engine', (event) => {
    if (event.type === 'changed' && event.topic === 'settings') void apply()
  })
  return apply()
}
