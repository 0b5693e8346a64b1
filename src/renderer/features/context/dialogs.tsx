import { lazy } from 'react'
import type { WorkspaceId } from '../../../shared/model/workspaces.ts'
import { api } from '../../ipc/api.ts'
import { showSession } from '../../stores/navigation.ts'
import { showOverlay } from '../../ui/overlays.tsx'

const TrustDialog = lazy(() => import('./trust-dialog.tsx'))
const ProgramDialog = lazy(() => import('./program-dialog.tsx'))
const PersonalDialog = lazy(() => import('./personal-dialog.tsx'))

export const reviewPersonal = (host: string | undefined): void =>
  showOverlay((close) => <PersonalDialog onClose={close} />, host)

export const reviewTrust = ({ path, host }: WorkspaceId): void =>
  showOverlay((close) => <TrustDialog workspace={path} onClose={close} />, host)

export function pickProgram(
  workspace: WorkspaceId,
  onPick: (program: string) => Promise<unknown>,
): void {
  showOverlay(
    (close) => (
      <ProgramDialog
        workspace={workspace.path}
        onPick={onPick}
        onReview={() => reviewTrust(workspace)}
        onClose={close}
      />
    ),
    workspace.host,
  )
}

export async function startWithProgram(workspace: WorkspaceId): Promise<void> {
  const { path, host } = workspace
  pickProgram(workspace, (program) =>
    api.at(host).createSession({ folder: path, options: { program } }).then(showSession),
  )
}
