/** The calls that need a window: dialogs, menus, placement, and handing things to the system. */

import { dirname, join } from 'node:path'
import { app, type BrowserWindow, clipboard, dialog, shell } from 'electron'
import { messageOf, UserError } from '../../shared/errors.ts'
import { onThisMachine } from '../../shared/model/machines.ts'
import { DEMO } from '../../shared/model/session.ts'
import type { Handlers } from '../../shared/protocol/call.ts'
import type { Client } from '../../shared/protocol/client.ts'
import type { DesktopCalls } from '../../shared/protocol/desktop.ts'
import { head } from '../../shared/text.ts'
import { realFolder, refuseStoreFile, writeFile } from '../engine/index.ts'
import { openExternal } from './hardening.ts'
import { enableCommands } from './menu.ts'
import type { Windows } from './windows.ts'

/** Electron's dialogs no longer remember a folder: without one, they open in Downloads. */
let lastExportFolder: string | undefined

export const windowHandlers =
  (client: Client, windows: Windows) =>
  (window: BrowserWindow): Handlers<DesktopCalls> => ({
    getOpening: () => windows.opening(window),
    rememberView: ({ sessionId, layout }) => windows.remember(window, sessionId, layout),
    enableCommands: ({ commandIds }) => enableCommands(window, commandIds),
    openInWindow: async (params) => windows.openSession((await client.getSession(params)).id),
    openExternal: ({ url }) => openExternal(url),
    checkReadable: ({ path }) => refuseStoreFile(path),
    copyText: ({ text }) => clipboard.writeText(text),

    async chooseFolder() {
      const [latest] = onThisMachine(await client.listSessions())
      const { filePaths } = await dialog.showOpenDialog(window, {
        title: 'Open a project folder',
        defaultPath:
          latest && latest.options.provider !== DEMO
            ? dirname(latest.workspace)
            : app.getPath('home'),
        properties: ['openDirectory', 'createDirectory'],
      })
      return filePaths[0] ?? null
    },

    async chooseHistories() {
      const { filePaths } = await dialog.showOpenDialog(window, {
        title: 'Import sessions',
        defaultPath: app.getPath('home'),
        properties: ['openFile', 'multiSelections', 'showHiddenFiles'],
        filters: [
          { name: 'Histories', extensions: ['jsonl', 'zst'] },
          { name: 'All files', extensions: ['*'] },
        ],
      })
      return filePaths
    },

    async saveExport({ sessionId, format }) {
      const { title } = await client.getSession({ sessionId })
      const extension = format === 'json' ? 'json' : 'md'
      const { canceled, filePath } = await dialog.showSaveDialog(window, {
        defaultPath: join(
          lastExportFolder ?? app.getPath('documents'),
          `${fileNameFor(title)}.${extension}`,
        ),
        filters: [{ name: format, extensions: [extension] }],
      })
      if (canceled) return null
      lastExportFolder = dirname(filePath)
      const exported = await client.exportSession({ sessionId, format })
      await writeFile(filePath, exported).catch((error: unknown) => {
        throw new UserError(`The export was not saved (${messageOf(error)}): choose another place.`)
      })
      return filePath
    },

    async revealFolder(params) {
      const session = await client.getSession(params)
      if (session.host !== undefined) {
        throw new UserError(
          `That folder is on ${session.host}, so no file manager here can show it.`,
        )
      }
      const folder = realFolder(session.folder)
      if (await shell.openPath(folder)) throw new UserError(`No file manager could show ${folder}.`)
    },

    async openSettingsFile() {
      const path = await client.ensureSettingsFile()
      if (await shell.openPath(path)) {
        throw new UserError(`No program opens ${path}: open it in your editor.`)
      }
    },
  })

const fileNameFor = (title: string) =>
  head(title.match(/[\p{L}\p{N}]+/gu)?.join('-') ?? 'session', 60).toLowerCase()
