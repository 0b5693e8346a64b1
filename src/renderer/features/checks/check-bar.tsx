/** A check's verdict where the work is reviewed, and where it is merged. */

import { useEffect, useEffectEvent, useRef } from 'react'
import type { MergePreview } from '../../../shared/model/commits.ts'
import { workspaceOf } from '../../../shared/model/workspaces.ts'
import { oneLine } from '../../../shared/text.ts'
import { useSession } from '../../stores/sessions.ts'
import { Button } from '../../ui/button.tsx'
import { reviewTrust } from '../context/dialogs.tsx'
import { useCheck } from './use-check.ts'
import { RunButton, Verdict } from './verdict.tsx'
import styles from './checks.module.css'

export function CheckBar({ sessionId }: { sessionId: string }) {
  const check = useCheck(sessionId)
  const session = useSession(sessionId)
  const { commands, untrusted, standing } = check
  if (!session || (!standing && !untrusted && commands.length === 0)) return null
  return (
    <section aria-label="Check" className={styles.bar}>
      <Verdict standing={standing} busy={check.isRunning && 'running'} />
      {untrusted ? (
        <Button size="small" title={untrusted} onClick={() => reviewTrust(workspaceOf(session))}>
          Trust the check…
        </Button>
      ) : (
        <RunButton check={check} />
      )}
    </section>
  )
}

interface MergeCheckProps {
  sessionId: string
  /** Undefined while it is worked out. */
  merge: MergePreview | undefined
  /** The check that was started here has ended, and may have changed files. */
  onChecked: () => void
}

/**
 * Speaks of the files that would land, which need not be those in the worktree. It keeps its height,
 * so that ticking a file below it moves nothing.
 */
export function MergeCheck({ sessionId, merge, onChecked }: MergeCheckProps) {
  const check = useCheck(sessionId)
  const startedHere = useRef(false)
  const ended = useEffectEvent(onChecked)
  useEffect(() => {
    if (!check.canRun || !startedHere.current) return
    startedHere.current = false
    ended()
  }, [check.canRun])
  function run(command: string): void {
    startedHere.current = true
    check.run(command)
  }

  const command = check.standing?.command ?? check.commands[0]
  if (command === undefined || (merge && merge.outcome.type !== 'ready')) return null
  const standing = merge?.check ?? null
  const differing = standing?.drift?.paths.join(', ')
  const busy = check.isRunning ? 'running' : !merge && 'comparing files'
  return (
    <section aria-label="Check" className={styles.command}>
      <div className={styles.merge}>
        <Verdict standing={standing} busy={busy} />
        <p title={differing}>
          <code>{oneLine(command, 60)}</code>
          {differing && ` · not as checked: ${differing}`}
        </p>
      </div>
      <RunButton check={{ ...check, run }} />
    </section>
  )
}
