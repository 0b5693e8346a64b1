import { useEffect } from 'react'
import type { CommandId } from '../../../shared/commands.ts'
import { descendsFrom } from '../../../shared/model/children.ts'
import { canStop } from '../../../shared/model/session-state.ts'
import type { Session } from '../../../shared/model/session.ts'
import { api } from '../../ipc/api.ts'
import { useCommand } from '../../stores/commands.ts'
import { openSession, useNavigation } from '../../stores/navigation.ts'
import { useSessionList, useSession } from '../../stores/sessions.ts'
import { askToDeleteSession } from '../worktrees/actions.tsx'
import { exportSession, renameSession, toggleArchived } from './actions.tsx'
import { canResume, isInterrupted, listedSessions } from '../../../shared/model/standing.ts'

export function useSessionCommands(): void {
  const sessionId = useNavigation((state) => state.sessionId)
  const session = useSession(sessionId)
  const anyInterrupted = useSessionList(({ sessions }) =>
    [...sessions.values()].some(isInterrupted),
  )

  useOnSession(
    'stop',
    ({ id }) => api.stop({ sessionId: id }),
    session,
    ({ state }) => canStop(state),
  )
  useOnSession('resume', ({ id }) => api.resume({ sessionId: id }), session, canResume)
  useOnSession('openInWindow', ({ id }) => api.openInWindow({ sessionId: id }), session)
  useOnSession('rename', renameSession, session)
  useOnSession('archive', toggleArchived, session, ({ child }) => !child)
  useOnSession('delete', askToDeleteSession, session, ({ child }) => !child)
  useOnSession('exportMarkdown', (open) => exportSession(open, 'markdown'), session)
  useOnSession('exportJson', (open) => exportSession(open, 'json'), session)
  useCommand('resumeAll', () => api.resumeAll(), anyInterrupted)
  useCommand('nextSession', () => step(1))
  useCommand('previousSession', () => step(-1))

  const deleted = sessionId !== null && !session
  useEffect(() => {
    if (deleted) useNavigation.setState({ sessionId: listed()[0]?.id ?? null })
  }, [deleted, sessionId])
}

function useOnSession(
  id: CommandId,
  handler: (session: Session) => unknown,
  session: Session | undefined,
  applies: (session: Session) => boolean = () => true,
): void {
  useCommand(id, () => session && handler(session), session !== undefined && applies(session))
}

function listed(): Session[] {
  const { workspaces, sessions } = useSessionList.getState()
  return listedSessions(workspaces, sessions.values()).flatMap((group) => group.sessions)
}

function step(by: 1 | -1): void {
  const all = listed()
  const open = useNavigation.getState().sessionId ?? ''
  const at = all.findIndex(({ id }) => id === open || descendsFrom(open, id))
  const next = all.at((at + by) % all.length)
  if (next) openSession(next.id)
}
