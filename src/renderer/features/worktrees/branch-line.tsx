/** A session's branch in a list. It shows what was last measured, so that a launch starts no git. */

import { GitBranch, GitMerge } from 'lucide-react'
import { useEffect } from 'react'
import { create } from 'zustand'
import { coalesce } from '../../../shared/coalesce.ts'
import { describeChanges } from '../../../shared/model/ledger.ts'
import { isActive } from '../../../shared/model/session-state.ts'
import type { Session } from '../../../shared/model/session.ts'
import type { SessionBranch } from '../../../shared/model/worktrees.ts'
import { plural } from '../../../shared/text.ts'
import { api } from '../../ipc/api.ts'
import { useIsReached } from '../../stores/hosts.ts'
import { classes } from '../../ui/classes.ts'
import { formatTokens } from '../../ui/format.ts'
import { showError, showUnlessAway } from '../../ui/toast.tsx'
import styles from './worktrees.module.css'

const useBranches = create<{ branches: SessionBranch[] }>(() => ({ branches: [] }))

const load = coalesce(
  async () => useBranches.setState({ branches: await api.listSessionBranches() }),
  showError,
)
let isWanted = false

api.on('engine', (event) => {
  if (isWanted && event.type === 'changed' && event.topic === 'branches') void load()
})

export function BranchLine({ session, className }: { session: Session; className?: string }) {
  const { id: sessionId, folder, state, updatedAt } = session
  const found = useBranches(({ branches }) =>
    branches.find(
      ({ path, host }) =>
        host === session.host &&
        folder.startsWith(path) &&
        /^([/\\]|$)/.test(folder.slice(path.length)),
    ),
  )
  useEffect(() => {
    if (!isWanted) void load()
    isWanted = true
  }, [])
  const isReached = useIsReached(session.host)
  const isStale = found !== undefined && !isActive(state) && (found.size?.asOf ?? 0) < updatedAt
  useEffect(() => {
    if (isStale && isReached) api.measureWork({ sessionId }).catch(showUnlessAway)
  }, [isStale, isReached, sessionId])

  if (!found) return null
  const { branch, size } = found
  return (
    <span className={classes(className, styles.branchLine)}>
      {size?.merged ? <GitMerge aria-hidden /> : <GitBranch aria-hidden />}
      <span className={styles.branchName} title={branch}>
        {branch}
      </span>
      {size?.merged && <span>Merged</span>}
      {size && size.files > 0 && (
        <span title={describeChanges({ ...size, files: [], total: size.files })}>
          {size.added + size.removed > 0
            ? `+${formatTokens(size.added)} −${formatTokens(size.removed)}`
            : plural(size.files, 'file')}
        </span>
      )}
    </span>
  )
}
