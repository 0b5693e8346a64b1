/** Carries the calls of the app's own pages, and of nothing else. Each page is a client of its own. */

import { BrowserWindow, ipcMain, type IpcMainInvokeEvent, type WebContents } from 'electron'
import * as z from 'zod'
import { failureOf, UserError } from '../../shared/errors.ts'
import { dispatch, type Handlers } from '../../shared/protocol/call.ts'
import {
  type DesktopCalls,
  desktopCalls,
  type HostCalls,
  hostCalls,
  type Settled,
  type WindowNotifications,
} from '../../shared/protocol/desktop.ts'
import type { RoutedClient } from './hosts/client.ts'
import type { Router } from './hosts/router.ts'
import { isAppAddress } from './pages.ts'

const hostName = z.string().optional()

interface Answerers {
  router: Router
  handlersFor(this: void, window: BrowserWindow): Handlers<DesktopCalls>
  /** Calls wait for it, and fail with it. */
  started: Promise<unknown>
}

interface Page {
  client: RoutedClient
  hostHandlers: Handlers<HostCalls>
}

export function answerPages({ router, handlersFor, started }: Answerers): void {
  const pages = new WeakMap<WebContents, Page>()

  /** A page's client lasts until the page reloads, crashes or closes. */
  function pageOf(window: BrowserWindow): Page {
    const contents = window.webContents
    const known = pages.get(contents)
    if (known) return known
    const client = router.connect()
    for (const name of ['feed', 'terminal', 'hosts', 'connected'] as const) {
      client.on(name, (data) => notify(window, name, data))
    }
    // Every other event is for all windows, and is sent to them together.
    client.on('engine', (event) => {
      if (event.type === 'import_progress') notify(window, 'engine', event)
    })
    const gone = new AbortController()
    const end = () => {
      contents.off('did-navigate', end).off('render-process-gone', end).off('destroyed', end)
      pages.delete(contents)
      gone.abort()
      client.close()
    }
    contents.on('did-navigate', end).on('render-process-gone', end).on('destroyed', end)
    const page = { client, hostHandlers: router.hostHandlers(gone.signal) }
    pages.set(contents, page)
    return page
  }

  async function answer(window: BrowserWindow, name: string, params: unknown, host: unknown) {
    const { client, hostHandlers } = pageOf(window)
    await started
    if (Object.hasOwn(hostCalls, name)) return dispatch(hostCalls, hostHandlers, name, params)
    return Object.hasOwn(desktopCalls, name)
      ? dispatch(desktopCalls, handlersFor(window), name, params)
      : client.call(name, params, hostName.parse(host))
  }

  ipcMain.handle('call', async (event, given: unknown, params, host): Promise<Settled> => {
    const name = String(given)
    try {
      return { value: await answer(callingWindow(event), name, params, host) }
    } catch (error) {
      const failure = failureOf(error)
      if (failure.code === 'internal') console.error(`${name} failed:`, error)
      return { failure }
    }
  })
}

function callingWindow({ sender, senderFrame }: IpcMainInvokeEvent): BrowserWindow {
  const window = BrowserWindow.fromWebContents(sender)
  if (window && senderFrame === sender.mainFrame && isAppAddress(senderFrame.url)) return window
  throw new UserError('Only a window of Reprise can ask for this.')
}

export function notify<Name extends keyof WindowNotifications>(
  window: BrowserWindow,
  name: Name,
  data: WindowNotifications[Name],
): void {
  if (window.isDestroyed() || window.webContents.isDestroyed()) return
  if (!window.webContents.isCrashed()) window.webContents.send(`notify:${name}`, data)
}
