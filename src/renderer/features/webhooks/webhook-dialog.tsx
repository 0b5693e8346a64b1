import { useId } from 'react'
import { WEBHOOK_EVENTS } from '../../../shared/model/settings.ts'
import type { Webhook, WebhookEvent } from '../../../shared/model/webhooks.ts'
import { useAction } from '../../ipc/use-action.ts'
import { useMachineTyped } from '../../stores/machine-typed.ts'
import { Button } from '../../ui/button.tsx'
import { Dialog } from '../../ui/dialog.tsx'
import { Field, Input, Select, TextArea } from '../../ui/fields.tsx'
import { Callout } from '../../ui/status.tsx'
import { formOf, webhookOf } from './webhook-form.ts'
import styles from './webhooks.module.css'

export const EVENT_LABELS: Record<WebhookEvent, string> = {
  'agent.completed': 'Completed',
  'agent.needs_approval': 'Needs approval',
  'agent.paused': 'Paused',
  'agent.failed': 'Failed',
}

const METHODS = (['POST', 'PUT', 'PATCH'] as const).map((value) => ({ value, label: value }))
const SEPARATORS = [
  { value: '\n\n', label: 'A blank line' },
  { value: '\n', label: 'A line break' },
] as const

interface Props {
  index: number
  webhook: Webhook | undefined
  onSave: (webhook: Webhook) => Promise<unknown>
  onClose: () => void
}

export function WebhookDialog({ index, webhook, onSave, onClose }: Props) {
  const id = useId()
  const saved = formOf(webhook)
  // Another webhook may take this place in the list, and an address is secret but for its host.
  const name = webhook ? `webhook:${index}:${new URL(webhook.url).host}` : 'webhook:new'
  const fields = {
    url: useMachineTyped({ field: `${name}:url`, secret: true }, saved.url),
    headers: useMachineTyped({ field: `${name}:headers`, secret: true }, saved.headers),
    secret: useMachineTyped({ field: `${name}:secret`, secret: true }, saved.secret),
    idle: useMachineTyped({ field: `${name}:idle` }, saved.idleDelaySecs),
    method: useMachineTyped({ field: `${name}:method` }, saved.method),
    separator: useMachineTyped({ field: `${name}:separator` }, saved.separator),
    events: useMachineTyped({ field: `${name}:events` }, saved.events.join(' ')),
  }
  const form = {
    url: fields.url.text,
    headers: fields.headers.text,
    secret: fields.secret.text,
    idleDelaySecs: fields.idle.text,
    method: METHODS.find(({ value }) => value === fields.method.text)?.value ?? saved.method,
    separator:
      SEPARATORS.find(({ value }) => value === fields.separator.text)?.value ?? saved.separator,
    events: WEBHOOK_EVENTS.filter((event) => fields.events.text.split(' ').includes(event)),
  }
  const toggle = (event: WebhookEvent) =>
    fields.events.set(
      WEBHOOK_EVENTS.filter((each) => form.events.includes(each) !== (each === event)).join(' '),
    )
  const finish = () => {
    onClose()
    for (const field of Object.values(fields)) field.clear()
  }
  const save = useAction(async () => {
    await onSave(webhookOf(form))
    finish()
  })

  const actions = (
    <>
      <Button onClick={finish}>Cancel</Button>
      <Button type="submit" form={id} variant="primary">
        Save
      </Button>
    </>
  )
  return (
    <Dialog title={webhook ? 'Edit webhook' : 'Add webhook'} actions={actions} onClose={onClose}>
      <form
        id={id}
        className={styles.form}
        onSubmit={(event) => {
          event.preventDefault()
          save.run()
        }}
      >
        {save.error && <Callout tone="danger">{save.error}</Callout>}
        <Field label="Address">
          {(field) => <Input {...field} typed={fields.url} placeholder="https://" />}
        </Field>
        <fieldset>
          <legend>Events</legend>
          {WEBHOOK_EVENTS.map((event) => (
            <label key={event}>
              <input
                type="checkbox"
                checked={form.events.includes(event)}
                onChange={() => toggle(event)}
              />
              {EVENT_LABELS[event]}
            </label>
          ))}
        </fieldset>
        <div className={styles.columns}>
          <Field label="Method">
            {(field) => (
              <Select
                {...field}
                options={METHODS}
                value={form.method}
                onChange={fields.method.set}
              />
            )}
          </Field>
          <Field label="Idle seconds first">
            {(field) => <Input {...field} typed={fields.idle} inputMode="decimal" />}
          </Field>
          <Field label="Between parts">
            {(field) => (
              <Select
                {...field}
                options={SEPARATORS}
                value={form.separator}
                onChange={fields.separator.set}
              />
            )}
          </Field>
        </div>
        <Field label="Headers" hint="One on each line, as Name: value.">
          {(field) => <TextArea {...field} typed={fields.headers} spellCheck={false} />}
        </Field>
        <Field label="Secret" hint="Signs each request with HMAC-SHA256. Kept in settings.json.">
          {(field) => <Input {...field} typed={fields.secret} type="password" />}
        </Field>
      </form>
    </Dialog>
  )
}
