import { type SubmitEvent, useId, useState } from 'react'
import { type HostFault, nameForHost } from '../../../shared/model/hosts.ts'
import type { HostView } from '../../../shared/protocol/desktop.ts'
import { api } from '../../ipc/api.ts'
import { useAction } from '../../ipc/use-action.ts'
import { useTyped } from '../../stores/typed.ts'
import { Button } from '../../ui/button.tsx'
import { Dialog } from '../../ui/dialog.tsx'
import { Field, Input } from '../../ui/fields.tsx'
import { Callout, Spinner } from '../../ui/status.tsx'
import { showError } from '../../ui/toast.tsx'
import { FaultView } from './fault-view.tsx'
import styles from './hosts.module.css'

interface Props {
  saved: HostView | undefined
  /** Given the host's name once it is saved. */
  onClose: (name: string | null) => void
}

const bringIntoView = (element: HTMLElement | null) =>
  void element?.scrollIntoView({ block: 'nearest' })

export default function HostDialog({ saved, onClose }: Props) {
  const form = useId()
  const about = `host:${saved?.name ?? ''}`
  const destination = useTyped({ field: `${about}:destination` }, saved?.destination)
  const typedName = useTyped({ field: `${about}:name` }, saved?.name)
  // It may set a variable to a key.
  const command = useTyped({ field: `${about}:command`, secret: true }, saved?.command)
  const [fault, setFault] = useState<HostFault | null>(null)
  const name = typedName.text.trim() || nameForHost(destination.text)

  const check = useAction(async (words: string) => {
    setFault(null)
    const found = await api.addHost({
      name,
      destination: destination.text,
      command: words,
      replace: saved !== undefined,
    })
    setFault(found)
    if (!found) finish(name)
  })

  function finish(added: string | null): void {
    for (const field of [destination, typedName, command]) field.clear()
    onClose(added)
  }

  const afterCancelling = (leave: (added: null) => void) => () => {
    if (check.busy) api.cancelAddHost().catch(showError)
    leave(null)
  }

  function submit(event: SubmitEvent): void {
    event.preventDefault()
    check.run(command.text)
  }

  function adopt(words: string): void {
    command.set(words)
    check.run(words)
  }

  const suggested = fault?.suggestedCommand
  const actions = (
    <>
      <output className={styles.progress}>{check.busy && `Reaching ${name}…`}</output>
      <Button onClick={afterCancelling(finish)}>Cancel</Button>
      {suggested && <Button onClick={() => adopt(suggested)}>Use this command</Button>}
      <Button type="submit" form={form} variant="primary" aria-busy={check.busy}>
        {check.busy && <Spinner />}
        {fault ? 'Check again' : saved ? 'Check and save' : 'Check and add'}
      </Button>
    </>
  )
  return (
    <Dialog
      title={saved ? `Edit ${saved.name}` : 'Add a host'}
      description="Agents run on that machine, and go on when this one sleeps. It needs Reprise, and a login with an SSH key."
      size="roomy"
      actions={actions}
      onClose={afterCancelling(onClose)}
    >
      <form id={form} className={styles.form} onSubmit={submit}>
        <Field
          label="Destination"
          hint="As you give it to ssh: a name from ~/.ssh/config, or user@machine."
        >
          {(field) => <Input {...field} typed={destination} required />}
        </Field>
        <div className={styles.pair}>
          <Field label="Name" hint="For the sidebar and --host.">
            {(field) => (
              <Input
                {...field}
                typed={typedName}
                placeholder={name}
                disabled={saved !== undefined}
              />
            )}
          </Field>
          <Field label="Command" hint="Only if reprise is not on its PATH.">
            {(field) => <Input {...field} typed={command} placeholder="reprise" />}
          </Field>
        </div>
      </form>
      {check.error && <Callout tone="danger">{check.error}</Callout>}
      {fault && (
        <div role="alert" className={styles.refusal} ref={bringIntoView}>
          <FaultView fault={fault} />
        </div>
      )}
    </Dialog>
  )
}
