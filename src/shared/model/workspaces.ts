/** The same path on two machines is two workspaces. */

import type { Session, Workspace } from './session.ts'

export type WorkspaceId = Pick<Workspace, 'path' | 'host'>

export const workspaceOf = ({
  workspace,
  host,
}: Pick<Session, 'workspace' | 'host'>): WorkspaceId => ({ path: workspace, host })

/** For this machine it is the path alone, as in the layouts that are already stored. */
export const workspaceKey = ({ path, host }: WorkspaceId): string =>
  host === undefined ? path : `${host}:${path}`

/** Its name among those of all machines. */
export const workspaceLabel = ({ name, host }: Workspace): string =>
  host === undefined ? name : `${name} on ${host}`
