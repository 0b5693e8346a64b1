import { create } from 'zustand'
import type { SessionState } from '../../shared/model/session-state.ts'
import type { Session, Workspace } from '../../shared/model/session.ts'
import { workspaceLabel } from '../../shared/model/workspaces.ts'
import { api } from '../ipc/api.ts'
import { showError } from '../ui/toast.tsx'

interface SessionList {
  /** False while only the open session is known. */
  loaded: boolean
  workspaces: readonly Workspace[]
  sessions: ReadonlyMap<string, Session>
}

/** Every workspace and session, kept current by the engine's events. */
export const useSessionList = create<SessionList>(() => ({
  loaded: false,
  workspaces: [],
  sessions: new Map(),
}))

export const useSession = (id: string | null): Session | undefined =>
  useSessionList(({ sessions }) => (id === null ? undefined : sessions.get(id)))

/** Undefined for a session of this machine, and for none. */
export const hostOf = (sessionId: string | null): string | undefined =>
  useSessionList.getState().sessions.get(sessionId ?? '')?.host

/** The name of the workspace that a session or a hit is in, with its host's. */
export function workspaceNameOf(
  it: Pick<Session, 'workspace' | 'host'>,
  all: readonly Workspace[],
): string | undefined {
  const found = all.find(({ path, host }) => path === it.workspace && host === it.host)
  return found && workspaceLabel(found)
}

export const useWorkspaceName = (it?: Pick<Session, 'workspace' | 'host'>): string | undefined =>
  useSessionList(({ workspaces }) => it && workspaceNameOf(it, workspaces))

export const titleOf = (session: Session): string => session.title || 'Untitled'

export function putSession(session: Session): void {
  useSessionList.setState(({ sessions }) => ({
    sessions: new Map(sessions).set(session.id, session),
  }))
}

/** Events that arrive while the list is being read, which may be newer than it. */
let meanwhile: Map<string, Session | null> | null = null

export async function loadSessionList(): Promise<void> {
  const changes = (meanwhile = new Map<string, Session | null>())
  const [workspaces, heads, children] = await Promise.all([
    api.listWorkspaces(),
    api.listSessions(),
    api.listChildren({}),
  ])
  const sessions = new Map([...heads, ...children].map((session) => [session.id, session]))
  for (const [id, session] of changes) {
    if (session) sessions.set(id, session)
    else sessions.delete(id)
  }
  if (meanwhile !== changes) return
  meanwhile = null
  useSessionList.setState({ loaded: true, workspaces, sessions })
}

api.on('engine', (event) => {
  if (event.type === 'session') {
    meanwhile?.set(event.session.id, event.session)
    putSession(event.session)
  } else if (event.type === 'session_removed') {
    meanwhile?.set(event.sessionId, null)
    const sessions = new Map(useSessionList.getState().sessions)
    sessions.delete(event.sessionId)
    useSessionList.setState({ sessions })
  } else if (event.type === 'changed' && event.topic === 'workspaces') {
    loadSessionList().catch(showError)
  }
})

export function useStateIs(sessionId: string, test: (state: SessionState) => boolean): boolean {
  return useSessionList(({ sessions }) => {
    const session = sessions.get(sessionId)
    return session !== undefined && test(session.state)
  })
}
