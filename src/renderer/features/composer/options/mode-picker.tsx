import { ShieldOff } from 'lucide-react'
import { APPROVAL_MODES, type ApprovalMode } from '../../../../shared/model/approvals.ts'
import { useFresh, useQuery } from '../../../ipc/use-query.ts'
import { Button } from '../../../ui/button.tsx'
import { classes } from '../../../ui/classes.ts'
import { Select } from '../../../ui/fields.tsx'
import { saidOn, useHost } from '../../../ui/machine.ts'
import { Popover } from '../../../ui/popover.tsx'
import styles from './options.module.css'

const LABELS: Record<ApprovalMode, string> = {
  plan: 'Plan first',
  ask: 'Ask',
  edits: 'Allow edits',
  auto: 'Auto',
  all: 'Allow all',
}

interface ModePickerProps {
  sessionId: string
  mode: ApprovalMode
  onChange: (mode: ApprovalMode) => void
}

export function ModePicker({ sessionId, mode, onChange }: ModePickerProps) {
  return (
    <>
      <Select
        quiet
        aria-label="Approval mode"
        className={classes(mode === 'all' && styles.caution)}
        value={mode}
        options={APPROVAL_MODES.map((value) => ({ value, label: LABELS[value] }))}
        onChange={onChange}
      />
      {mode === 'auto' && <MissingSandbox sessionId={sessionId} />}
    </>
  )
}

function MissingSandbox({ sessionId }: { sessionId: string }) {
  const { data: sandbox, reload } = useQuery('getSandbox', { sessionId })
  const host = useHost()
  useFresh(reload)
  if (!sandbox || sandbox.available) return null
  const trigger = (
    <Button variant="ghost" icon={ShieldOff} className={classes(styles.trigger, styles.caution)}>
      No sandbox
    </Button>
  )
  return (
    <Popover trigger={trigger} label="Why there is no sandbox" align="start">
      <div className={styles.explanation}>
        <strong>Auto edits files, but asks before commands</strong>
        <p>{saidOn(host, sandbox.problem)}</p>
      </div>
    </Popover>
  )
}
