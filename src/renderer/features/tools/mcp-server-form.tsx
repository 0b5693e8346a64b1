import { formOfServer, isAddress } from '../../../shared/model/mcp-config.ts'
import { api } from '../../ipc/api.ts'
import { useAction } from '../../ipc/use-action.ts'
import { useMachineTyped } from '../../stores/machine-typed.ts'
import { useSettings } from '../../stores/settings.ts'
import { Button } from '../../ui/button.tsx'
import { Field, Input, TextArea } from '../../ui/fields.tsx'
import { useHost } from '../../ui/machine.ts'
import { Card } from '../../ui/page.tsx'
import { Callout } from '../../ui/status.tsx'
import { showError } from '../../ui/toast.tsx'
import styles from './tools.module.css'

/** The fields of the form for a new server, or for the one that it `replaces`. */
export function useServerForm(replaces?: string) {
  const before = formOfServer(useSettings()?.mcpServers[replaces ?? ''])
  const field = (name: string) =>
    replaces === undefined ? `mcp:${name}` : `mcp:${name}:${replaces}`
  return {
    name: useMachineTyped({ field: field('name') }, replaces),
    // What an existing entry holds may be a secret, which would then be copied into the database.
    target: useMachineTyped(
      { field: field('target'), secret: replaces !== undefined },
      before.target,
    ),
    pairs: useMachineTyped({ field: field('pairs'), secret: true }, before.lines),
  }
}

interface FormProps {
  sessionId: string | null
  replaces?: string
  onClose: () => void
}

export function McpServerForm({ sessionId, replaces, onClose }: FormProps) {
  const host = useHost()
  const form = useServerForm(replaces)
  const isRemote = isAddress(form.target.text)
  const finish = () => {
    onClose()
    for (const field of Object.values(form)) field.clear()
  }

  const save = useAction(async () => {
    const name = form.name.text.trim()
    await api
      .at(host)
      .saveMcpServer({ name, target: form.target.text, lines: form.pairs.text, replaces })
    finish()
    api.at(host).connectMcpServer({ sessionId, name }).catch(showError)
  })

  return (
    <Card>
      <form
        className={styles.server}
        aria-label={replaces === undefined ? 'New server' : `Edit ${replaces}`}
        onSubmit={(event) => {
          event.preventDefault()
          save.run()
        }}
      >
        <Field label="Name">{(field) => <Input {...field} typed={form.name} required />}</Field>
        <Field
          label="Command or address"
          hint="Such as npx -y some-server, or https://example.com/mcp."
        >
          {(field) => <Input {...field} typed={form.target} required />}
        </Field>
        <Field
          label={isRemote ? 'Headers' : 'Variables'}
          hint={`One a line, as ${isRemote ? 'Name: value' : 'NAME=value'}. Write \${NAME} to take a secret from your environment.`}
        >
          {(field) => <TextArea {...field} typed={form.pairs} rows={2} spellCheck={false} />}
        </Field>
        {save.error && <Callout tone="danger">{save.error}</Callout>}
        <div className={styles.row}>
          <Button type="submit" variant="primary" disabled={save.busy}>
            Save and connect
          </Button>
          <Button onClick={finish}>Cancel</Button>
        </div>
      </form>
    </Card>
  )
}
