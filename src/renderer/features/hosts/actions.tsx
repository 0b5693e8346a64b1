/** What takes the place of this machine's dialogs and programs, where a folder is on a host. */

import { lazy } from 'react'
import type { Session } from '../../../shared/model/session.ts'
import type { HostView } from '../../../shared/protocol/desktop.ts'
import { api } from '../../ipc/api.ts'
import { showOverlay } from '../../ui/overlays.tsx'
import { toast } from '../../ui/toast.tsx'

const HostDialog = lazy(() => import('./host-dialog.tsx'))
const FolderDialog = lazy(() => import('./folder-dialog.tsx'))

/** Adds a host, or edits one. Gives its name, or null when the person cancels. */
export const askForHost = (saved?: HostView): Promise<string | null> =>
  new Promise((resolve) =>
    showOverlay((close) => (
      <HostDialog
        saved={saved}
        onClose={(name) => {
          close()
          resolve(name)
        }}
      />
    )),
  )

/** Null when the person cancels. */
export function chooseFolder(host: string | undefined): Promise<string | null> {
  if (host === undefined) return api.chooseFolder()
  return new Promise((resolve) =>
    showOverlay(
      (close) => (
        <FolderDialog
          host={host}
          onClose={(folder) => {
            close()
            resolve(folder)
          }}
        />
      ),
      host,
    ),
  )
}

export async function copyPath(host: string, path: string): Promise<void> {
  await api.copyText({ text: path })
  toast(`Copied ${path}, which is on ${host}.`)
}

export const revealFolder = ({ id, host, folder }: Session): Promise<void> =>
  host === undefined ? api.revealFolder({ sessionId: id }) : copyPath(host, folder)
