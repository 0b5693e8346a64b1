import { app, BrowserWindow, screen } from 'electron'
import { messageOf } from '../../shared/errors.ts'
import type { Session } from '../../shared/model/session.ts'
import type { Client } from '../../shared/protocol/client.ts'
import type { Layout } from '../../shared/protocol/desktop.ts'
import type { EngineEvent } from '../../shared/protocol/events.ts'
import { notify } from './ipc.ts'
import { placeOnScreen } from './placement.ts'
import { askToQuit, isQuitting } from './quitting.ts'
import {
  loadWindows,
  noteOpened,
  type SavedWindow,
  saveWindows,
  sessionForFolder,
  sessionOrNull,
} from './saved-windows.ts'
import { createWindow } from './window.ts'

const BLANK: SavedWindow = { sessionId: null, layout: {} }
const SETTLE_MS = 400
const MAX_UNSEEN = 20

export type Windows = ReturnType<typeof createWindows>

/** The open windows and what each shows. All of them hear the engine's events. */
export function createWindows(client: Client) {
  const open = new Map<BrowserWindow, SavedWindow>()
  /** Alerts wait here until a page has loaded that can show them. */
  let unseen: string[] | null = []
  let settling: NodeJS.Timeout | undefined
  let reopening: Promise<void> | undefined

  function broadcast(event: EngineEvent): void {
    if (event.type === 'alert' && unseen) unseen = [...unseen, event.message].slice(-MAX_UNSEEN)
    else for (const window of open.keys()) notify(window, 'engine', event)
  }

  const alert = (error: unknown) => broadcast({ type: 'alert', message: messageOf(error) })
  client.on('engine', broadcast)

  async function save(): Promise<void> {
    clearTimeout(settling)
    // The last window stays on record, to come back next time.
    if (open.size > 0) await saveWindows(client, [...open.values()])
  }

  function adopt(window: BrowserWindow, saved: SavedWindow): void {
    const record = { ...saved }
    open.set(window, record)
    const notePlace = () => {
      Object.assign(record, { bounds: window.getNormalBounds(), maximized: window.isMaximized() })
      clearTimeout(settling)
      if (!isQuitting()) settling = setTimeout(() => void save().catch(alert), SETTLE_MS)
    }
    place(window, saved)
    window.on('resize', notePlace).on('move', notePlace)
    let mayClose = process.platform === 'darwin'
    const toTray = () => {
      mayClose = true
      save().catch(alert)
      if (!window.isDestroyed()) window.close()
    }
    window.on('close', (event) => {
      if (mayClose || isQuitting() || open.size > 1) return
      event.preventDefault()
      void askToQuit(client, toTray)
    })
    window.on('closed', () => {
      if (isQuitting()) return
      open.delete(window)
      if (open.size === 0) unseen = []
      save().catch(alert)
    })
    window.show()
  }

  const showing = (session: Session | null) =>
    [...open].find(([, saved]) => session && saved.sessionId === session.id)?.[0]

  const sessionFor = async (folder: string | null) =>
    folder === null ? null : sessionForFolder(client, folder).catch((error) => (alert(error), null))

  /** Brings back the windows of last time. `first` shows the folder's session, if one is given. */
  async function restore(first: BrowserWindow, folder: string | null): Promise<void> {
    const [saved, session] = await Promise.all([loadWindows(client), sessionFor(folder)])
    const lead = saved.find(({ sessionId }) => sessionId === session?.id) ?? saved[0] ?? BLANK
    adopt(first, { ...lead, sessionId: session?.id ?? lead.sessionId })
    for (const other of saved) if (other !== lead) adopt(createWindow(), other)
    first.focus()
    save().catch(alert)
  }

  /** A double click asks twice, before the first window is there. */
  const reopen = (folder: string | null) =>
    (reopening ??= restore(createWindow(), folder).finally(() => (reopening = undefined)))

  /** Focuses the window that shows the session, or else shows it in the front one. */
  function raise(session: Session | null): void {
    const window = showing(session) ?? BrowserWindow.getFocusedWindow() ?? [...open.keys()][0]
    const record = window && open.get(window)
    if (!window || !record) return
    if (session) {
      record.sessionId = session.id
      notify(window, 'showSession', session)
    }
    if (window.isMinimized()) window.restore()
    window.focus()
    app.focus()
  }

  return {
    restore,
    save,
    alert,

    /** For a second launch, which may name a folder. */
    async bringForward(folder: string | null): Promise<void> {
      if (open.size === 0) return reopen(folder)
      raise(await sessionFor(folder))
    },

    /** For a click on a notification, or in the tray. */
    async reveal(sessionId: string): Promise<void> {
      if (open.size === 0) await reopen(null)
      raise(await sessionOrNull(client, sessionId))
    },

    async openSession(sessionId: string): Promise<void> {
      adopt(createWindow(), { sessionId, layout: { sidebar: false } })
      await Promise.all([save(), noteOpened(client, sessionId)])
    },

    async opening(window: BrowserWindow) {
      const { sessionId, layout } = open.get(window) ?? BLANK
      const session = await sessionOrNull(client, sessionId)
      const alerts = unseen ?? []
      unseen = null
      return { session, layout, alerts }
    },

    async remember(window: BrowserWindow, sessionId: string | null, layout: Layout): Promise<void> {
      Object.assign(open.get(window) ?? {}, { sessionId, layout })
      await Promise.all([save(), noteOpened(client, sessionId)])
    },
  }
}

function place(window: BrowserWindow, { bounds, maximized }: SavedWindow): void {
  const screens = [screen.getPrimaryDisplay(), ...screen.getAllDisplays()]
  window.setBounds(
    placeOnScreen(
      bounds ?? window.getBounds(),
      screens.map(({ workArea }) => workArea),
    ),
  )
  if (maximized) window.maximize()
}
