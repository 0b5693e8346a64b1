import { FolderPlus, Pencil, Plus, Trash2 } from 'lucide-react'
import type { HostView } from '../../../shared/protocol/desktop.ts'
import { api } from '../../ipc/api.ts'
import { runCommand } from '../../stores/commands.ts'
import { useHosts } from '../../stores/hosts.ts'
import { Button, IconButton } from '../../ui/button.tsx'
import { confirm } from '../../ui/confirm.tsx'
import { Card, Section } from '../../ui/page.tsx'
import { Badge, Callout } from '../../ui/status.tsx'
import { showError } from '../../ui/toast.tsx'
import { askForHost } from '../hosts/actions.tsx'
import { FaultView } from '../hosts/fault-view.tsx'
import { standingOf } from '../hosts/host-tag.tsx'
import { NextTry, TryNow } from '../hosts/link-line.tsx'
import styles from '../providers/providers.module.css'
import { addFolder } from '../sessions/actions.tsx'

const TONES = { Connected: 'success', Connecting: 'neutral', 'Not reached': 'warning' } as const

export default function HostSettings() {
  const hosts = useHosts()
  return (
    <Section
      title="Hosts"
      description="Other machines, reached with your ssh. Each has its own settings, keys and sessions."
      action={
        <Button icon={Plus} onClick={() => runCommand('addHost')}>
          Add a host
        </Button>
      }
    >
      {hosts.length === 0 ? (
        <Callout>No hosts yet. On one, a run goes on while this machine sleeps.</Callout>
      ) : (
        <Card>
          {hosts.map((host) => (
            <Row key={host.name} host={host} />
          ))}
        </Card>
      )}
    </Section>
  )
}

async function remove(name: string): Promise<void> {
  const message =
    'Its sessions, settings and keys stay there, and its runs go on. Add it again to see them. Whatever you have not sent to it yet is kept among the buffer’s templates.'
  const question = { title: `Remove ${name}?`, message, action: 'Remove', danger: true }
  if (await confirm(question)) await api.removeHost({ name })
}

function Row({ host }: { host: HostView }) {
  const { name, destination, command, state } = host
  const standing = standingOf(state)
  const fault = state.status === 'connected' ? undefined : state.fault
  return (
    <section className={styles.row} aria-label={name}>
      <div className={styles.about}>
        <div aria-live="polite">
          <strong>{name}</strong>
          <Badge tone={TONES[standing]}>{standing}</Badge>
        </div>
        <small>
          {[`ssh ${destination}`, command].filter(Boolean).join(' · ')}
          {fault && (
            <>
              {' '}
              · <NextTry state={state} />
            </>
          )}
        </small>
      </div>
      {fault && <TryNow name={name} />}
      {state.status === 'connected' && (
        <Button size="small" icon={FolderPlus} onClick={() => addFolder(name).catch(showError)}>
          Open a folder
        </Button>
      )}
      <IconButton icon={Pencil} label={`Edit ${name}`} onClick={() => askForHost(host)} />
      <IconButton
        icon={Trash2}
        label={`Remove ${name}`}
        onClick={() => remove(name).catch(showError)}
      />
      {fault && <FaultView fault={fault} />}
    </section>
  )
}
