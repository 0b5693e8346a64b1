import { descendsFrom, headOf } from '../../../shared/model/children.ts'
import type { Session, Workspace } from '../../../shared/model/session.ts'
import { listedSessions, newestFirst } from '../../../shared/model/standing.ts'
import { workspaceKey } from '../../../shared/model/workspaces.ts'

export type Row = { key: string } & (
  | { type: 'workspace'; workspace: Workspace; count: number; place: string }
  | { type: 'archive'; count: number }
  | { type: 'session'; session: Session }
)

/**
 * Gives a session's row with its children's: those that are not over, and where its family is on
 * show also those of its last prompt.
 */
function familyRows(sessions: readonly Session[], shownId: string | null) {
  const byParent = Map.groupBy(sessions, ({ child }) => child?.parentId)
  return function rowsOf(session: Session): Row[] {
    const isOnShow = shownId !== null && headOf(shownId) === headOf(session.id)
    const isListed = ({ id, child }: Session) =>
      !child?.outcome ||
      (isOnShow &&
        (child.position > session.tally.promptAt || id === shownId || descendsFrom(shownId, id)))
    const children = (byParent.get(session.id) ?? []).filter(isListed)
    return [{ type: 'session', key: session.id, session }, ...children.flatMap(rowsOf)]
  }
}

interface View {
  collapsed: readonly string[]
  archiveOpen: boolean
  shownId: string | null
}

/** As few of the folders above a workspace as tell it from its namesakes. Empty if it has none. */
function placeOf({ name, path, host }: Workspace, all: readonly Workspace[]): string {
  const above = (folder: string, depth: number) =>
    folder
      .split(/[\\/]/)
      .slice(-depth - 1, -1)
      .join('/')
  const namesakes = all.filter(
    (other) => other.host === host && other.name === name && other.path !== path,
  )
  if (namesakes.length === 0) return ''
  let depth = 1
  const isShared = () => namesakes.some((other) => above(other.path, depth) === above(path, depth))
  while (depth < path.length && isShared()) depth += 1
  return above(path, depth) || '/'
}

/** The sidebar as one flat list, which is what a virtual list needs. */
export function sidebarRows(
  workspaces: readonly Workspace[],
  sessions: readonly Session[],
  { collapsed, archiveOpen, shownId }: View,
): Row[] {
  const rowsOf = familyRows(sessions, shownId)
  const rows = listedSessions(workspaces, sessions).flatMap(
    ({ workspace, sessions: own }): Row[] => [
      {
        type: 'workspace',
        key: workspaceKey(workspace),
        workspace,
        count: own.length,
        place: placeOf(workspace, workspaces),
      },
      ...(collapsed.includes(workspaceKey(workspace)) ? [] : own.flatMap(rowsOf)),
    ],
  )
  const archived = sessions.filter((session) => session.archived && !session.child)
  if (archived.length === 0) return rows
  return [
    ...rows,
    { type: 'archive', key: 'archive', count: archived.length },
    ...(archiveOpen ? archived.sort(newestFirst).flatMap(rowsOf) : []),
  ]
}
