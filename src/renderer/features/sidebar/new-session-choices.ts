import { FileCode, FolderGit2, GitBranchPlus, type LucideIcon } from 'lucide-react'
import type { WorkspaceId } from '../../../shared/model/workspaces.ts'
import { startWithProgram } from '../context/dialogs.tsx'
import { startInWorktree, startOnBranch } from '../worktrees/actions.tsx'

/** Other ways to start a session in a workspace. `start` also opens it. */
export const NEW_SESSION_CHOICES: {
  label: string
  icon: LucideIcon
  start: (workspace: WorkspaceId) => Promise<unknown>
}[] = [
  { label: 'In a new worktree', icon: FolderGit2, start: startInWorktree },
  { label: 'On a branch of your choice…', icon: GitBranchPlus, start: startOnBranch },
  { label: 'With a prompt program…', icon: FileCode, start: startWithProgram },
]
