import { useState } from 'react'
import { awaitingTrust, revealHidden, seenOf, type TrustItem } from '../../../shared/model/trust.ts'
import { api } from '../../ipc/api.ts'
import { useAction } from '../../ipc/use-action.ts'
import { useQuery } from '../../ipc/use-query.ts'
import { Button } from '../../ui/button.tsx'
import { CodeBlock } from '../../ui/code-block.tsx'
import { Dialog } from '../../ui/dialog.tsx'
import { useHost } from '../../ui/machine.ts'
import { Badge, Callout } from '../../ui/status.tsx'
import { Group, Hint, Row } from './parts.tsx'
import styles from './context.module.css'

/** Read once and never refreshed, so that what is trusted is what was on screen. */
export default function TrustDialog({
  workspace,
  onClose,
}: {
  workspace: string
  onClose: () => void
}) {
  const host = useHost()
  const { data: latest, error } = useQuery('reviewWorkspace', { workspace }, { host })
  // A host's is read again after each reconnect.
  const [data, setData] = useState(latest)
  if (latest && !data) setData(latest)
  const waiting = data ? awaitingTrust(data) : []
  const trust = useAction(() =>
    api
      .at(host)
      .trustWorkspace({ workspace, seen: seenOf(waiting) })
      .then(onClose),
  )
  const revoke = useAction(() => api.at(host).revokeTrust({ workspace }).then(onClose))
  const fault = error ?? trust.error ?? revoke.error
  if (!data && !error) return null

  const actions = (
    <>
      {data?.items.some((item) => item.status !== 'new') && (
        <Button onClick={revoke.run}>Withdraw trust</Button>
      )}
      <Button onClick={onClose}>{waiting.length > 0 ? 'Not now' : 'Close'}</Button>
      {waiting.length > 0 && (
        <Button variant="primary" onClick={trust.run}>
          Trust
        </Button>
      )}
    </>
  )
  return (
    <Dialog
      size="wide"
      title={waiting.length > 0 ? 'Trust this workspace?' : 'Workspace trust'}
      description="What you trust here runs with your rights. If one of these files changes, all but its guard hooks are off again until you have seen it."
      actions={actions}
      onClose={onClose}
    >
      {data?.items.map((item) => (
        <Item key={item.id} item={item} />
      ))}
      {data?.items.length === 0 && <Hint>This workspace brings nothing that needs trust.</Hint>}
      {fault && <Callout tone="danger">{fault}</Callout>}
    </Dialog>
  )
}

const TITLES = {
  program: 'Prompt program',
  mcp: 'MCP servers',
  settings: 'Settings',
  check: 'Check',
  allow: 'Allow rules',
  hooks: 'Hooks',
  claude: 'Claude Code settings',
  command: 'Command',
}
const STATUSES = {
  trusted: <Badge tone="success">Trusted</Badge>,
  new: <Badge>Not trusted</Badge>,
  changed: <Badge tone="warning">Changed</Badge>,
}

function Item({ item }: { item: TrustItem }) {
  return (
    <div className={styles.item}>
      <Group title={TITLES[item.kind]} aside={STATUSES[item.status]}>
        {item.files.length === 0 && <Hint>{item.id}</Hint>}
        {item.problem ? (
          <Callout tone="warning">{revealHidden(item.problem)}</Callout>
        ) : (
          <ul>
            {item.effects.map((effect, index) => (
              <li key={index}>{revealHidden(effect)}</li>
            ))}
          </ul>
        )}
        {item.files.map(({ path, text }) => (
          <Row key={path} name={revealHidden(path)}>
            <CodeBlock code={revealHidden(text)} language={path} />
          </Row>
        ))}
      </Group>
    </div>
  )
}
