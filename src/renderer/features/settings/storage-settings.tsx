import type { Freeable } from '../../../shared/model/disk.ts'
import { api } from '../../ipc/api.ts'
import { useAction } from '../../ipc/use-action.ts'
import { useQuery } from '../../ipc/use-query.ts'
import { Button } from '../../ui/button.tsx'
import { confirm } from '../../ui/confirm.tsx'
import { fileName, formatBytes } from '../../ui/format.ts'
import { useHost } from '../../ui/machine.ts'
import { Card, Section } from '../../ui/page.tsx'
import { Callout } from '../../ui/status.tsx'
import { showError, toast } from '../../ui/toast.tsx'
import { askToRemoveKeptWorktree } from '../worktrees/actions.tsx'
import styles from './storage-settings.module.css'

export default function StorageSettings() {
  const host = useHost()
  const { data: use, error, reload } = useQuery('diskUse', {}, { host })
  const freeing = useAction(
    async (what: Freeable, question?: { title: string; message: string }) => {
      if (question && !(await confirm({ ...question, action: 'Delete', danger: true }))) return
      await api.at(host).freeDisk({ what }).finally(reload)
      toast(question ? 'Deleted.' : 'Packed the checkpoints, and freed what no session uses.')
    },
  )
  if (!use) return <Callout tone={error ? 'danger' : 'neutral'}>{error ?? 'Measuring…'}</Callout>

  const { checkpoints, outputs, worktrees, keptWorktrees, rest, free, reserve } = use
  const total = checkpoints.reduce((sum, { bytes }) => sum + bytes, outputs + worktrees + rest)
  const deleteCheckpoints = (workspace: string) =>
    freeing.run(
      { checkpointsOf: workspace },
      {
        title: `Delete the checkpoints of ${fileName(workspace)}?`,
        message:
          'What its sessions have changed so far can then no longer be reviewed, rewound, or told from your own work in a commit. Conversations and your files stay.',
      },
    )
  const deleteOutputs = () =>
    freeing.run('outputs', {
      title: 'Delete the saved outputs?',
      message: 'Transcripts keep the start and the end of each. Those of running sessions stay.',
    })

  return (
    <>
      {free < reserve && (
        <Callout tone="warning">
          Less than {formatBytes(reserve)} is free, so checkpoints and long outputs are not being
          saved.
        </Callout>
      )}
      {freeing.error && <Callout tone="danger">{freeing.error}</Callout>}
      <Section
        title="Disk use"
        description={`Reprise holds ${formatBytes(total)}, and ${formatBytes(free)} is free. Freeing space loses nothing.`}
        action={
          <Button disabled={freeing.busy} onClick={() => freeing.run('unused')}>
            Free space
          </Button>
        }
      >
        <Card>
          <Row
            name="History"
            hint="Conversations, attachments, backups and the rest."
            bytes={rest}
          />
          <Row
            name="Worktrees"
            hint="Each goes with its session, unless it holds work."
            bytes={worktrees}
          />
          <Row
            name="Saved outputs"
            hint="The whole of each output that was too long to send."
            bytes={outputs}
            onDelete={outputs > 0 ? deleteOutputs : undefined}
          />
          {checkpoints.map(({ workspace, bytes }) => (
            <Row
              key={workspace}
              name={`Checkpoints of ${fileName(workspace)}`}
              hint={workspace}
              bytes={bytes}
              onDelete={() => deleteCheckpoints(workspace)}
            />
          ))}
        </Card>
      </Section>
      {keptWorktrees.length > 0 && (
        <Section
          title="Kept worktrees"
          description="Their sessions are deleted, but they held work."
        >
          <Card>
            {keptWorktrees.map((path) => (
              <div key={path} className={styles.row}>
                <div>{path}</div>
                <Button
                  size="small"
                  aria-description={path}
                  onClick={() => askToRemoveKeptWorktree(path, host).then(reload, showError)}
                >
                  Remove…
                </Button>
              </div>
            ))}
          </Card>
        </Section>
      )}
    </>
  )
}

function Row(props: { name: string; hint: string; bytes: number; onDelete?: () => void }) {
  const { name, hint, bytes, onDelete } = props
  return (
    <div className={styles.row}>
      <div>
        <strong>{name}</strong>
        <p>{hint}</p>
      </div>
      {onDelete && (
        <Button size="small" aria-description={name} onClick={onDelete}>
          Delete…
        </Button>
      )}
      <span>{formatBytes(bytes)}</span>
    </div>
  )
}
