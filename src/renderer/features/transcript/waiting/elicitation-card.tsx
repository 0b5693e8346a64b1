/** What an MCP server asks in the middle of a call: a form, or a visit to a page. */

import { Plug } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { isRecord, parseJson } from '../../../../shared/json.ts'
import {
  type ElicitationAnswer,
  type FieldValue,
  type FormField,
  looksSecret,
  type OpenElicitation,
  problemWithValue,
  valueOfText,
} from '../../../../shared/model/elicitation.ts'
import { api } from '../../../ipc/api.ts'
import { useAction } from '../../../ipc/use-action.ts'
import { hostOf } from '../../../stores/sessions.ts'
import { useTyped } from '../../../stores/typed.ts'
import { Button } from '../../../ui/button.tsx'
import { Field, Input, Select, Switch } from '../../../ui/fields.tsx'
import { openAddress } from '../../../ui/host-address.tsx'
import { Callout } from '../../../ui/status.tsx'
import { Card } from './card.tsx'
import styles from './card.module.css'

export function ElicitationCard({ sessionId, asks }: { sessionId: string; asks: OpenElicitation }) {
  const fields = 'fields' in asks ? asks.fields : []
  const form = useForm(sessionId, asks, fields)
  const [wasTried, setTried] = useState(false)
  const { run, busy, error } = useAction(async (answer: ElicitationAnswer) => {
    if ('url' in asks && answer.action === 'accept') await openAddress(asks.url, hostOf(sessionId))
    await api.answerElicitation({ sessionId, id: asks.id, answer })
    form.clear()
  })

  function valueOf(field: FormField): FieldValue | undefined {
    const held = form.get(field)
    if (typeof held === 'string') return valueOfText(field, held)
    if (field.type === 'boolean') return held ?? false
    return Array.isArray(held) && held.length === 0 && !field.required ? undefined : held
  }

  function submit(): void {
    setTried(true)
    if (fields.some((field) => problemWithValue(field, valueOf(field)))) return
    const given = fields.map((field) => [field.name, valueOf(field)])
    const content = Object.fromEntries(given.filter(([, value]) => value !== undefined))
    run({ action: 'accept', content })
  }

  const go =
    'url' in asks ? `Open ${new URL(asks.url).host}` : fields.length > 0 ? 'Answer' : 'Accept'
  return (
    <Card icon={Plug} title={`The MCP server “${asks.server}” asks`} fits>
      <p className={styles.words} dir="auto">
        {asks.message}
      </p>
      {'url' in asks && <code className={styles.cause}>{asks.url}</code>}
      <form
        className={styles.form}
        noValidate
        onSubmit={(event) => {
          event.preventDefault()
          submit()
        }}
      >
        {fields.map((field) => (
          <Field
            key={field.name}
            label={
              field.required || field.type === 'boolean' ? field.label : `${field.label} (optional)`
            }
            hint={field.description}
            inline={field.type === 'boolean'}
            error={wasTried ? problemWithValue(field, valueOf(field)) : null}
          >
            {(ties) => controlFor(field, ties, form.get(field), (value) => form.set(field, value))}
          </Field>
        ))}
        {error && <Callout tone="danger">{error}</Callout>}
        <div className={styles.actions}>
          <Button type="submit" variant="primary" disabled={busy}>
            {go}
          </Button>
          <Button disabled={busy} onClick={() => run({ action: 'decline' })}>
            Decline
          </Button>
        </div>
      </form>
    </Card>
  )
}

/** The words are kept by question and not by its id, so they are back if it is asked again after a crash. */
function useForm(sessionId: string, { server, message }: OpenElicitation, fields: FormField[]) {
  const field = `elicitation:${server}:${message}:${fields.map(({ name }) => name)}`.slice(0, 300)
  const plain = useTyped({ sessionId, field }, '{}')
  const secret = useTyped({ sessionId, field: `secret-${field}`, secret: true }, '{}')
  const holderOf = (each: FormField) => (looksSecret(each) ? secret : plain)
  function valuesBeside(each: FormField) {
    const values = parseJson(holderOf(each).text)
    return new Map(Object.entries(isRecord(values) ? values : {}) as [string, FieldValue][])
  }
  return {
    get: (each: FormField) => valuesBeside(each).get(each.name) ?? each.initial,
    set: (each: FormField, value: FieldValue) =>
      holderOf(each).set(
        JSON.stringify(Object.fromEntries(valuesBeside(each).set(each.name, value))),
      ),
    clear: () => [plain, secret].forEach(({ clear }) => clear()),
  }
}

function controlFor(
  field: FormField,
  ties: { id: string },
  held: FieldValue | undefined,
  set: (value: FieldValue) => void,
): ReactNode {
  const { type, options } = field
  if (type === 'boolean') return <Switch {...ties} checked={held === true} onChange={set} />
  if (type === 'choice') {
    const none = { value: '', label: field.required ? 'Choose…' : 'None' }
    return (
      <Select {...ties} value={String(held ?? '')} options={[none, ...options]} onChange={set} />
    )
  }
  if (type !== 'choices') {
    const kind = looksSecret(field) ? 'password' : 'text'
    return <Input {...ties} type={kind} dir="auto" typed={{ text: String(held ?? ''), set }} />
  }
  const chosen = Array.isArray(held) ? held : []
  const toggle = (value: string) =>
    set(chosen.includes(value) ? chosen.filter((each) => each !== value) : [...chosen, value])
  return (
    <fieldset id={ties.id} aria-label={field.label}>
      {options.map(({ value, label }) => (
        <label key={value}>
          <input type="checkbox" checked={chosen.includes(value)} onChange={() => toggle(value)} />
          {label}
        </label>
      ))}
    </fieldset>
  )
}
