import {
  FolderGit2,
  FolderOpen,
  FolderSearch,
  GitCommitHorizontal,
  GitMerge,
  RefreshCw,
  ScrollText,
  Trash2,
  Upload,
} from 'lucide-react'
import type { FolderStatus } from '../../../shared/model/changes.ts'
import type { Session } from '../../../shared/model/session.ts'
import { plural } from '../../../shared/text.ts'
import { api } from '../../ipc/api.ts'
import { Button } from '../../ui/button.tsx'
import { Callout } from '../../ui/status.tsx'
import { showError } from '../../ui/toast.tsx'
import { revealFolder } from '../hosts/actions.tsx'
import {
  askToMove,
  askToRemoveWorktree,
  draftSetupRequest,
  locateFolder,
  openCommit,
  openMerge,
  openPush,
} from './actions.tsx'
import styles from './worktrees.module.css'

interface FolderDetailsProps {
  session: Session
  status: FolderStatus
  onDone: () => void
}

export function FolderDetails({ session, status, onDone }: FolderDetailsProps) {
  const { id, child } = session
  const { checkout, worktree, setup } = status
  const repository = checkout.type === 'repository' ? checkout : null
  const broken = checkout.type === 'unavailable'
  const missing = broken && checkout.missing
  const deleted = broken && missing === 'worktree' && !checkout.foundAt
  const actions = [
    repository && {
      label: 'Commit…',
      icon: GitCommitHorizontal,
      run: () => openCommit(id),
      disabled: repository.total === 0,
    },
    repository &&
      worktree?.base && {
        label: 'Merge…',
        icon: GitMerge,
        run: () => openMerge(id),
        disabled: repository.total + repository.ahead === 0,
      },
    repository?.branch &&
      repository.hasCommits && { label: 'Push…', icon: Upload, run: () => openPush(id) },
    repository &&
      !worktree &&
      !child && {
        label: 'Move to a worktree…',
        icon: FolderGit2,
        run: () => askToMove(session),
      },
    missing && {
      label: 'Locate folder…',
      icon: FolderSearch,
      run: () => locateFolder(id, session.host),
    },
    worktree &&
      (deleted || (!missing && setup?.failed)) && {
        label:
          deleted || worktree.stage === 'checkout' ? 'Check it out again' : 'Run the set-up again',
        icon: RefreshCw,
        run: () => api.repairWorktree({ sessionId: id }),
      },
    repository &&
      status.lacksSetup &&
      !child && {
        label: 'Ask for a set-up script',
        icon: ScrollText,
        run: () => draftSetupRequest(id),
      },
    !missing && {
      label: session.host === undefined ? 'Open the folder' : 'Copy the path',
      icon: FolderOpen,
      run: () => revealFolder(session),
    },
    worktree && {
      label: 'Remove the worktree…',
      icon: Trash2,
      run: () => askToRemoveWorktree(id, worktree),
    },
  ].filter((action) => !!action)

  return (
    <div className={styles.details}>
      <dl>
        <dt>{worktree ? 'Worktree' : 'Folder'}</dt>
        <dd>{session.folder}</dd>
        {repository && (
          <>
            <dt>Branch</dt>
            <dd>
              {repository.branch ?? 'Detached HEAD'}
              {!repository.hasCommits && ', no commits yet'}
              {repository.unfinished && `, ${repository.unfinished} in progress`}
            </dd>
          </>
        )}
        {repository && worktree?.base && (
          <>
            <dt>Base</dt>
            <dd>
              {worktree.base}
              {repository.ahead > 0 && `, ${plural(repository.ahead, 'commit')} to merge`}
            </dd>
          </>
        )}
      </dl>
      {checkout.type === 'plain' && (
        <p>This folder has no git repository. Checkpoints and review work all the same.</p>
      )}
      {broken && <Callout tone="warning">{checkout.reason}</Callout>}
      {setup?.output && <pre className={styles.output}>{setup.output}</pre>}
      <div className={styles.actions}>
        {actions.map(({ label, run, ...button }) => (
          <Button
            key={label}
            variant="ghost"
            onClick={() => {
              onDone()
              Promise.resolve(run()).catch(showError)
            }}
            {...button}
          >
            {label}
          </Button>
        ))}
      </div>
    </div>
  )
}
