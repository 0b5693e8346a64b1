import { Pencil, Plus, Trash2 } from 'lucide-react'
import { useState } from 'react'
import { describeOffers, type McpServerStatus } from '../../../shared/model/mcp.ts'
import { forWindow } from '../../../shared/setting-labels.ts'
import { api } from '../../ipc/api.ts'
import { useAction } from '../../ipc/use-action.ts'
import { useQuery } from '../../ipc/use-query.ts'
import { useNavigation } from '../../stores/navigation.ts'
import { useSession } from '../../stores/sessions.ts'
import { Button, IconButton } from '../../ui/button.tsx'
import { confirm } from '../../ui/confirm.tsx'
import { Switch } from '../../ui/fields.tsx'
import { useHost } from '../../ui/machine.ts'
import { Card, Section } from '../../ui/page.tsx'
import { Badge, Callout } from '../../ui/status.tsx'
import { McpServerForm, useServerForm } from './mcp-server-form.tsx'
import { McpSignIn } from './mcp-sign-in.tsx'
import styles from './tools.module.css'

const STATES = {
  off: { label: 'Off', tone: 'neutral' },
  idle: { label: 'Not started', tone: 'neutral' },
  connecting: { label: 'Connecting', tone: 'accent' },
  ready: { label: 'Connected', tone: 'success' },
  failed: { label: 'Failed', tone: 'danger' },
  locked: { label: 'Signed out', tone: 'warning' },
} as const

/** A form with words in it is open again when the person comes back. */
const useFormOpen = (replaces?: string) =>
  useState(Object.values(useServerForm(replaces)).some(({ edited }) => edited))

export default function McpSettings() {
  const host = useHost()
  const session = useSession(useNavigation((state) => state.sessionId))
  const sessionId = session && session.host === host ? session.id : null
  const { data: servers, error } = useQuery(
    'listMcpServers',
    { sessionId },
    {
      topics: ['mcp', 'trust', 'settings'],
      host,
    },
  )
  const [adding, setAdding] = useFormOpen()
  const add = (
    <Button icon={Plus} disabled={adding} onClick={() => setAdding(true)}>
      Add server
    </Button>
  )
  return (
    <Section
      title="MCP servers"
      description="More tools for the agent. Each call goes through approval, like a command."
      action={add}
    >
      {error && <Callout tone="danger">{error}</Callout>}
      {adding && <McpServerForm sessionId={sessionId} onClose={() => setAdding(false)} />}
      {servers?.length === 0 && !adding && (
        <Callout>
          No servers yet. Add one here, or trust a workspace that has a .mcp.json file.
        </Callout>
      )}
      {servers?.map((server) => (
        <Server key={server.name} server={server} sessionId={sessionId} />
      ))}
    </Section>
  )
}

function Server({ server, sessionId }: { server: McpServerStatus; sessionId: string | null }) {
  const { name, source, target, confined, apart, state, signIn, offInFile } = server
  const host = useHost()
  const [editing, setEditing] = useFormOpen(name)
  const connect = useAction(() => api.at(host).connectMcpServer({ sessionId, name }))
  const turn = useAction((on: boolean) => api.at(host).switchMcpServer({ sessionId, name, on }))
  const remove = useAction(async () => {
    const message = 'Its entry is taken out of your settings, with any variables and headers.'
    if (!(await confirm({ title: `Remove ${name}?`, message, action: 'Remove', danger: true }))) {
      return
    }
    if (signIn) await api.at(host).signOutMcpServer({ sessionId, name })
    await api.at(host).removeMcpServer({ name })
  })
  if (editing && source === 'settings') {
    return <McpServerForm sessionId={sessionId} replaces={name} onClose={() => setEditing(false)} />
  }

  // The row for signing in says that, and has the button for it.
  const isLocked = state === 'failed' && signIn === 'needed' && server.error?.includes('HTTP 401')
  const error = connect.error ?? turn.error ?? remove.error ?? (isLocked ? null : server.error)
  const { label, tone } = STATES[isLocked ? 'locked' : state]
  const origin = offInFile ? 'switched off in .mcp.json' : 'from .mcp.json'
  return (
    <Card>
      <article className={styles.server} aria-label={name}>
        <div className={styles.row}>
          <strong>{name}</strong>
          <Badge tone={tone}>{label}</Badge>
          {confined && <Badge>Sandboxed</Badge>}
          {apart && <Badge>Outside the workspace</Badge>}
          <span className={styles.detail} title={target}>
            {source === 'workspace' ? `${target} ${origin}` : target}
          </span>
          {state !== 'off' && (
            <Button size="small" disabled={connect.busy} onClick={() => connect.run()}>
              {state === 'idle' ? 'Connect' : 'Reconnect'}
            </Button>
          )}
          {source === 'settings' && (
            <>
              <IconButton
                size="small"
                icon={Pencil}
                label={`Edit ${name}`}
                onClick={() => setEditing(true)}
              />
              <IconButton
                size="small"
                icon={Trash2}
                label={`Remove ${name}`}
                onClick={() => remove.run()}
              />
            </>
          )}
          <Switch
            aria-label={`Use ${name}`}
            checked={state !== 'off'}
            disabled={offInFile}
            onChange={turn.run}
          />
        </div>
        {error && <Callout tone="danger">{forWindow(error)}</Callout>}
        {signIn && <McpSignIn {...{ sessionId, name, signIn }} />}
        <Offers server={server} />
      </article>
    </Card>
  )
}

function Offers({ server }: { server: McpServerStatus }) {
  const { tools, leftOut, revision } = server
  const summary = [describeOffers(server), leftOut.length > 0 && `${leftOut.length} left out`]
  if (!summary.some(Boolean)) return null
  return (
    <details>
      <summary>{summary.filter(Boolean).join('; ')}</summary>
      <dl>
        {tools.map((tool) => (
          <div key={tool.name}>
            <dt>{tool.name}</dt>
            <dd>{tool.description}</dd>
          </div>
        ))}
      </dl>
      {leftOut.map((reason) => (
        <p key={reason}>Left out: {reason}.</p>
      ))}
      <p>It speaks revision {revision} of the protocol.</p>
    </details>
  )
}
