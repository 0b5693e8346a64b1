/** What the sidebar, the header, the menus and the palette can do with sessions and workspaces. */

import { byRecency, DEMO, type Session } from '../../../shared/model/session.ts'
import { type WorkspaceId, workspaceKey, workspaceOf } from '../../../shared/model/workspaces.ts'
import { api } from '../../ipc/api.ts'
import { showNewSession, useNavigation } from '../../stores/navigation.ts'
import { useSessionList } from '../../stores/sessions.ts'
import { showOverlay } from '../../ui/overlays.tsx'
import { toast } from '../../ui/toast.tsx'
import { askForHost, chooseFolder } from '../hosts/actions.tsx'
import { RenameDialog } from './rename-dialog.tsx'

/** The open session's workspace, or else the one last worked in. A copy for the demo is neither. */
export function currentWorkspace(): WorkspaceId | undefined {
  const { sessions, workspaces } = useSessionList.getState()
  const { sessionId } = useNavigation.getState()
  const real = [...sessions.values()].filter((session) => session.options.provider !== DEMO)
  const latest = real.find(({ id }) => id === sessionId) ?? real.sort(byRecency)[0]
  if (latest) return workspaceOf(latest)
  const used = new Set([...sessions.values()].map(workspaceOf).map(workspaceKey))
  return workspaces.find((workspace) => !used.has(workspaceKey(workspace)))
}

export const startSession = ({ path, host }: WorkspaceId) =>
  showNewSession(api.at(host).createSession({ folder: path }))

export function newSession(): Promise<void> {
  const workspace = currentWorkspace()
  return workspace ? startSession(workspace) : addFolder()
}

export async function addFolder(host?: string): Promise<void> {
  const folder = await chooseFolder(host)
  const workspace = folder && (await api.at(host).addWorkspace({ folder }))
  if (workspace) await startSession({ path: workspace.path, host })
}

export async function addHostAndFolder(): Promise<void> {
  const host = await askForHost()
  if (host !== null) await addFolder(host)
}

export const runDemo = () => showNewSession(startDemo())

async function startDemo(): Promise<Session> {
  const { session, message } = await api.createDemoSession({ approve: 'ask' })
  await api.send({ sessionId: session.id, message })
  return session
}

export const renameSession = (session: Session): void =>
  showOverlay((close) => <RenameDialog session={session} close={close} />)

export const toggleArchived = (session: Session) =>
  api.updateSession({ sessionId: session.id, archived: !session.archived })

export async function exportSession(session: Session, format: 'markdown' | 'json'): Promise<void> {
  const path = await api.saveExport({ sessionId: session.id, format })
  if (path) toast(`Saved as ${path}`)
}
