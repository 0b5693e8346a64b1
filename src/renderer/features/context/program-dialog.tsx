import { FileCode } from 'lucide-react'
import { useAction } from '../../ipc/use-action.ts'
import { useFresh, useQuery } from '../../ipc/use-query.ts'
import { Button } from '../../ui/button.tsx'
import { Dialog } from '../../ui/dialog.tsx'
import { useHost } from '../../ui/machine.ts'
import { Callout, EmptyState } from '../../ui/status.tsx'
import { Figure } from './parts.tsx'
import styles from './context.module.css'

const SCOPES = { user: 'Yours', workspace: 'This workspace' }

interface ProgramDialogProps {
  workspace: string
  onPick: (program: string) => Promise<unknown>
  onReview: () => void
  onClose: () => void
}

export default function ProgramDialog({
  workspace,
  onPick,
  onReview,
  onClose,
}: ProgramDialogProps) {
  const host = useHost()
  const { data, error, reload } = useQuery(
    'listPrograms',
    { workspace },
    { topics: ['trust'], host },
  )
  const pick = useAction((program: string) => onPick(program).then(onClose))
  useFresh(reload)
  const fault = error ?? pick.error
  if (!data && !error) return null
  return (
    <Dialog
      title="Choose a prompt program"
      description="It runs before every step, and shapes what the agent is told."
      actions={<Button onClick={onClose}>Cancel</Button>}
      onClose={onClose}
    >
      <div className={styles.choices}>
        {data?.map(({ path, name, scope, trusted }) => (
          <div key={path} className={styles.choice}>
            <Button
              variant="ghost"
              icon={FileCode}
              disabled={!trusted}
              onClick={() => pick.run(path)}
            >
              <span className={styles.name}>{name}</span>
            </Button>
            <Figure>{trusted ? SCOPES[scope] : 'Not trusted'}</Figure>
            {!trusted && (
              <Button size="small" aria-label={`Review ${name}`} onClick={onReview}>
                Review…
              </Button>
            )}
          </div>
        ))}
      </div>
      {data?.length === 0 && (
        <EmptyState icon={FileCode} title="No programs yet">
          Put a TypeScript file in this workspace’s <code>.reprise/programs</code>, or in{' '}
          <code>programs</code> beside your <code>settings.json</code>.
        </EmptyState>
      )}
      {fault && <Callout tone="danger">{fault}</Callout>}
    </Dialog>
  )
}
