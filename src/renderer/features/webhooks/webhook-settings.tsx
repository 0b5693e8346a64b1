import { Pencil, Plus, Trash2 } from 'lucide-react'
import { useState } from 'react'
import type { DeliveryRecord, Webhook } from '../../../shared/model/webhooks.ts'
import { api } from '../../ipc/api.ts'
import { useAction } from '../../ipc/use-action.ts'
import { useQuery } from '../../ipc/use-query.ts'
import { useSettings } from '../../stores/settings.ts'
import { Button, IconButton } from '../../ui/button.tsx'
import { confirm } from '../../ui/confirm.tsx'
import { formatTime } from '../../ui/format.ts'
import { useHost } from '../../ui/machine.ts'
import { Card, Section } from '../../ui/page.tsx'
import { Badge, Callout, Spinner } from '../../ui/status.tsx'
import { showError } from '../../ui/toast.tsx'
import { EVENT_LABELS, WebhookDialog } from './webhook-dialog.tsx'
import styles from './webhooks.module.css'

const STATUSES = {
  pending: { tone: 'neutral', label: 'Waiting' },
  delivered: { tone: 'success', label: 'Delivered' },
  failed: { tone: 'danger', label: 'Not delivered' },
} as const

export default function WebhookSettings() {
  const host = useHost()
  const webhooks = useSettings()?.webhooks ?? []
  /** An index. One past the last adds a webhook. */
  const [editing, setEditing] = useState<number | null>(null)
  const replace = (index: number, ...next: Webhook[]) =>
    api.at(host).saveSetting({ key: 'webhooks', value: webhooks.toSpliced(index, 1, ...next) })

  async function remove(index: number, { url }: Webhook): Promise<void> {
    const message = `${new URL(url).host} will hear of no more runs.`
    const question = { title: 'Remove this webhook?', message, action: 'Remove', danger: true }
    if (await confirm(question)) await replace(index)
  }

  return (
    <>
      <Section
        title="Webhooks"
        description="Tell another service when an agent is done or needs you, also from the command line."
        action={
          <Button icon={Plus} onClick={() => setEditing(webhooks.length)}>
            Add webhook
          </Button>
        }
      >
        {webhooks.length > 0 && (
          <Card>
            {webhooks.map((webhook, index) => (
              <WebhookRow
                key={`${index} ${webhook.url}`}
                index={index}
                webhook={webhook}
                onEdit={() => setEditing(index)}
                onRemove={() => remove(index, webhook).catch(showError)}
              />
            ))}
          </Card>
        )}
      </Section>
      <LastResults />
      {editing !== null && (
        <WebhookDialog
          index={editing}
          webhook={webhooks[editing]}
          onSave={(webhook) => replace(editing, webhook)}
          onClose={() => setEditing(null)}
        />
      )}
    </>
  )
}

function WebhookRow(props: { index: number; webhook: Webhook; onEdit(): void; onRemove(): void }) {
  const { url, method, events, idleDelaySecs, secret } = props.webhook
  const host = useHost()
  const test = useAction(() => api.at(host).testWebhook({ index: props.index }))
  const { origin, pathname } = new URL(url)
  const facts = [
    method,
    events ? events.map((event) => EVENT_LABELS[event]).join(', ') || 'No events' : 'All events',
    idleDelaySecs > 0 && `after ${idleDelaySecs} s idle`,
    secret && 'signed',
  ]
  return (
    <div className={styles.row}>
      <div className={styles.text}>
        <div>{origin + pathname}</div>
        <small>{test.error ?? facts.filter(Boolean).join(' · ')}</small>
      </div>
      <Button size="small" aria-busy={test.busy} onClick={() => test.run()}>
        {test.busy && <Spinner />}
        Test
      </Button>
      <IconButton icon={Pencil} label="Edit webhook" onClick={props.onEdit} />
      <IconButton icon={Trash2} label="Remove webhook" onClick={props.onRemove} />
    </div>
  )
}

function LastResults() {
  const host = useHost()
  const { data, error } = useQuery('latestDeliveries', {}, { topics: ['webhooks'], host })
  const description = data?.length === 0 && 'None yet. Test sends a sample to a webhook.'
  return (
    <Section title="Last results" description={description}>
      {error && <Callout tone="danger">{error}</Callout>}
      <div aria-live="polite">
        {data && data.length > 0 && (
          <Card>
            {data.map((delivery) => (
              <Result key={delivery.id} {...delivery} />
            ))}
          </Card>
        )}
      </div>
    </Section>
  )
}

function Result({ host, eventType, status, attempts, result, at }: DeliveryRecord) {
  const { tone, label } = STATUSES[status]
  const facts = [formatTime(at), eventType, result, attempts > 1 && `${attempts} attempts`]
  return (
    <div className={styles.row}>
      <div className={styles.text}>
        <div>{host}</div>
        <small>{facts.filter(Boolean).join(' · ')}</small>
      </div>
      <Badge tone={tone}>{label}</Badge>
    </div>
  )
}
