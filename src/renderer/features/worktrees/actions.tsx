import { lazy } from 'react'
import type { Worktree } from '../../../shared/model/changes.ts'
import type { Session, Workspace } from '../../../shared/model/session.ts'
import type { WorkspaceId } from '../../../shared/model/workspaces.ts'
import { api } from '../../ipc/api.ts'
import { showNewSession } from '../../stores/navigation.ts'
import { hostOf } from '../../stores/sessions.ts'
import { showOverlay } from '../../ui/overlays.tsx'
import { toast } from '../../ui/toast.tsx'
import { chooseFolder } from '../hosts/actions.tsx'

const CommitDialog = lazy(() => import('./commit-dialog.tsx'))
const MergeDialog = lazy(() => import('./merge-dialog.tsx'))
const PushDialog = lazy(() => import('./push-dialog.tsx'))

const choosing = () => import('./worktree-dialog.tsx')
const removing = () => import('./removal-dialogs.tsx')

export async function startOnBranch({ path, host }: WorkspaceId): Promise<void> {
  const { NewWorktreeDialog } = await choosing()
  showOverlay((close) => <NewWorktreeDialog workspace={path} onClose={close} />, host)
}

export async function askToMove(session: Session): Promise<void> {
  const { MoveDialog } = await choosing()
  showOverlay((close) => <MoveDialog session={session} onClose={close} />, session.host)
}

/** Asks where the folder is, unless git knows that. */
export async function locateFolder(sessionId: string, host: string | undefined): Promise<void> {
  const { checkout } = await api.folderStatus({ sessionId })
  if (checkout.type !== 'unavailable') return toast('The folder is where it should be.')
  const folder = checkout.foundAt ?? (await chooseFolder(host))
  if (folder) toast(`Reconnected to ${await api.locateFolder({ sessionId, folder })}.`)
}

export async function startInWorktree({ path, host }: WorkspaceId): Promise<void> {
  await showNewSession(api.at(host).createWorktreeSession({ folder: path, later: true }))
}

export const openCommit = (sessionId: string): void =>
  showOverlay((close) => <CommitDialog sessionId={sessionId} onClose={close} />)

export const openMerge = (sessionId: string): void =>
  showOverlay((close) => <MergeDialog sessionId={sessionId} onClose={close} />)

export const openPush = (sessionId: string): void =>
  showOverlay((close) => <PushDialog sessionId={sessionId} onClose={close} />, hostOf(sessionId))

export async function askToRemoveWorktree(sessionId: string, worktree: Worktree): Promise<void> {
  const { RemoveWorktreeDialog } = await removing()
  showOverlay((close) => <RemoveWorktreeDialog {...{ sessionId, worktree }} onClose={close} />)
}

/** Resolves once the dialog has closed. */
export async function askToRemoveKeptWorktree(
  path: string,
  host: string | undefined,
): Promise<void> {
  const { RemoveKeptWorktreeDialog } = await removing()
  await new Promise((resolve) =>
    showOverlay(
      (close) => <RemoveKeptWorktreeDialog path={path} onClose={() => resolve(close())} />,
      host,
    ),
  )
}

export async function askToDeleteSession(session: Session): Promise<void> {
  const { DeleteSessionDialog } = await removing()
  showOverlay((close) => <DeleteSessionDialog session={session} onClose={close} />)
}

export async function askToRemoveWorkspace(workspace: Workspace): Promise<void> {
  const { RemoveWorkspaceDialog } = await removing()
  showOverlay((close) => <RemoveWorkspaceDialog workspace={workspace} onClose={close} />)
}

const SETUP_REQUEST =
  'Write a set-up for new worktrees of this repository in .reprise/settings.json: the command that installs what it needs, and the ignored files to copy. Try the command here.'

/** Leaves the sending to the person. */
export async function draftSetupRequest(sessionId: string): Promise<void> {
  const { text } = await api.getDraft({ sessionId, knownRevision: null })
  if (text.includes(SETUP_REQUEST)) return
  await api.setDraftText({ sessionId, text: [text, SETUP_REQUEST].filter(Boolean).join('\n') })
}
