/** Asking before a worktree, a session or a workspace goes, with all that would go with it. */

import { type ReactNode, useState } from 'react'
import type { Worktree } from '../../../shared/model/changes.ts'
import type { Session, Workspace } from '../../../shared/model/session.ts'
import { workspaceLabel } from '../../../shared/model/workspaces.ts'
import {
  describeChildrenToDelete,
  describeLosses,
  listNames,
  type WorkAtRisk,
} from '../../../shared/model/worktrees.ts'
import { plural } from '../../../shared/text.ts'
import { api } from '../../ipc/api.ts'
import { useAction } from '../../ipc/use-action.ts'
import { useQuery } from '../../ipc/use-query.ts'
import { titleOf, useSessionList } from '../../stores/sessions.ts'
import { Button } from '../../ui/button.tsx'
import { Dialog } from '../../ui/dialog.tsx'
import { useHost } from '../../ui/machine.ts'
import { Callout } from '../../ui/status.tsx'
import { toast } from '../../ui/toast.tsx'
import styles from './worktrees.module.css'

interface RemovalProps {
  title: string
  description: string
  action: string
  /** False until what would be lost is known. */
  ready: boolean
  remove: () => Promise<unknown>
  onClose: () => void
  children: ReactNode
}

function Removal({ action, ready, remove, children, ...dialog }: RemovalProps) {
  const { run, busy, error } = useAction(() => remove().then(dialog.onClose))
  const actions = (
    <>
      <Button onClick={dialog.onClose}>Cancel</Button>
      <Button variant="danger" disabled={!ready || busy} onClick={() => run()}>
        {action}
      </Button>
    </>
  )
  return (
    <Dialog {...dialog} actions={actions}>
      {ready ? children : <p className={styles.aside}>Looking for work that exists only there…</p>}
      {error && <Callout tone="danger">{error}</Callout>}
    </Dialog>
  )
}

function Losses({ lead, losses }: { lead: string; losses: string[] }) {
  return (
    <Callout tone="warning">
      {lead}
      <ul className={styles.losses}>
        {losses.map((loss) => (
          <li key={loss}>{loss}</li>
        ))}
      </ul>
    </Callout>
  )
}

const Replaceable = ({ risk: { replaceable } }: { risk: WorkAtRisk }) =>
  replaceable.length > 0 && (
    <p className={styles.aside}>
      Ignored files that can be had again go too: {listNames(replaceable)}.
    </p>
  )

export function RemoveWorktreeDialog(props: {
  sessionId: string
  worktree: Worktree
  onClose: () => void
}) {
  const { sessionId, worktree, onClose } = props
  return (
    <WorktreeRemoval
      description={`Its folder is deleted, and the session goes on in ${worktree.repository}.`}
      query={useQuery('workAtRisk', { sessionId })}
      call={(consent) => api.removeWorktree({ sessionId, ...consent })}
      onClose={onClose}
    />
  )
}

export function RemoveKeptWorktreeDialog({ path, onClose }: { path: string; onClose: () => void }) {
  const host = useHost()
  return (
    <WorktreeRemoval
      description={`The folder ${path} is deleted.`}
      query={useQuery('keptWorkAtRisk', { path }, { host })}
      call={(consent) => api.at(host).removeKeptWorktree({ path, ...consent })}
      onClose={onClose}
    />
  )
}

interface WorktreeRemovalProps {
  description: string
  query: { data: WorkAtRisk | undefined; error: string | null; reload: () => void }
  /** Gives the branch, if it was kept. */
  call: (consent: { losing: string[]; force: boolean }) => Promise<string | null>
  onClose: () => void
}

function WorktreeRemoval({ description, query, call, onClose }: WorktreeRemovalProps) {
  const { data: risk, error, reload } = query
  const losing = risk ? describeLosses(risk) : []
  async function remove(): Promise<void> {
    const branch = await call({ losing, force: error !== null }).catch((refusal: unknown) => {
      reload()
      throw refusal
    })
    toast(`Removed the worktree.${branch ? ` Its commits stay on ${branch}.` : ''}`)
  }
  return (
    <Removal
      title="Remove this worktree?"
      description={`${description} A branch with unmerged commits is kept.`}
      action={error ? 'Remove anyway' : losing.length > 0 ? 'Remove and lose the work' : 'Remove'}
      ready={Boolean(risk ?? error)}
      {...{ remove, onClose }}
    >
      {error && <Callout tone="warning">What it holds could not be checked. {error}</Callout>}
      {losing.length > 0 && <Losses lead="You would lose:" losses={losing} />}
      {risk && losing.length === 0 && <p>All of its work is committed.</p>}
      {risk && <Replaceable risk={risk} />}
    </Removal>
  )
}

export function DeleteSessionDialog({
  session,
  onClose,
}: {
  session: Session
  onClose: () => void
}) {
  const sessionId = session.id
  const { data, error } = useQuery('previewDeletion', { sessionId })
  const children = useQuery('listChildren', { sessionId }).data ?? []
  const [lose, setLose] = useState(false)
  const worktree = data?.worktree
  const losses = worktree ? describeLosses(worktree.risk) : []
  return (
    <Removal
      title="Delete this session?"
      description={`“${titleOf(session)}” and its history will be gone for good. Archive it instead to keep it out of the way.`}
      action="Delete"
      ready={session.folder === session.workspace || Boolean(data ?? error)}
      remove={() => api.deleteSession({ sessionId, losing: lose ? losses : [] })}
      onClose={onClose}
    >
      {describeChildrenToDelete(session, children).map((sentence) => (
        <p key={sentence}>{sentence}</p>
      ))}
      {error && <Callout tone="warning">Its worktree stays. {error}</Callout>}
      {losses.length > 0 && (
        <>
          <Losses
            lead={lose ? 'You would lose:' : 'Its worktree stays, because it holds:'}
            losses={losses}
          />
          <label className={styles.consent}>
            <input
              type="checkbox"
              checked={lose}
              onChange={(event) => setLose(event.target.checked)}
            />
            Remove the worktree too, and lose this
          </label>
        </>
      )}
      {worktree && (lose || losses.length === 0) && (
        <>
          <p>
            Its worktree is removed, and the branch {worktree.branch}{' '}
            {worktree.keepsBranch ? 'stays.' : 'with it.'}
          </p>
          <Replaceable risk={worktree.risk} />
        </>
      )}
    </Removal>
  )
}

export function RemoveWorkspaceDialog({
  workspace,
  onClose,
}: {
  workspace: Workspace
  onClose: () => void
}) {
  const { path, host } = workspace
  const sessions = useSessionList((state) => state.sessions)
  const held = [...sessions.values()].filter(
    (it) => it.workspace === path && it.host === host && !it.child,
  )
  const [inWorktrees] = useState(() => [
    ...new Map(held.filter(({ folder }) => folder !== path).map((it) => [it.folder, it])).values(),
  ])
  return (
    <Removal
      title={`Remove ${workspaceLabel(workspace)} from Reprise?`}
      description={`This deletes its ${plural(held.length, 'session')} for good. The folder and its files stay as they are.`}
      action="Remove"
      ready
      remove={() => api.at(host).removeWorkspace({ workspace: path })}
      onClose={onClose}
    >
      {inWorktrees.length > 0 && (
        <p>Their worktrees go too, unless they hold work. Branches with unmerged commits stay.</p>
      )}
      {inWorktrees.map((session) => (
        <KeptWorktree key={session.id} session={session} />
      ))}
    </Removal>
  )
}

function KeptWorktree({ session }: { session: Session }) {
  const { data: risk } = useQuery('workAtRisk', { sessionId: session.id })
  const losses = risk ? describeLosses(risk) : []
  const lead = `The worktree of “${titleOf(session)}” stays, because it holds:`
  return losses.length > 0 && <Losses {...{ lead, losses }} />
}
