/** What the forms that are saved by way of a check have in common. */

import { type ReactNode, useState } from 'react'
import type { Refused } from '../../../shared/model/providers.ts'
import { forWindow } from '../../../shared/setting-labels.ts'
import { api } from '../../ipc/api.ts'
import { useAction } from '../../ipc/use-action.ts'
import { useQuery } from '../../ipc/use-query.ts'
import type { Typed } from '../../stores/typed.ts'
import { Button } from '../../ui/button.tsx'
import { Field, Input } from '../../ui/fields.tsx'
import { useHost } from '../../ui/machine.ts'
import { Callout, Spinner } from '../../ui/status.tsx'
import { showError } from '../../ui/toast.tsx'
import { FaultText } from './fault-text.tsx'
import styles from './providers.module.css'

/** `save` resolves to the refusal, or to null once it has saved. */
export function useCheck(save: (unchecked: boolean) => Promise<Refused | null>) {
  const [refusal, setRefusal] = useState<Refused | null>(null)
  /** These outlast the refusal that brought them. */
  const [asksWorkspace, setAsksWorkspace] = useState(false)
  const [models, setModels] = useState<string[]>([])
  const action = useAction(async (unchecked: boolean) => {
    setRefusal(null)
    const refused = await save(unchecked)
    setRefusal(refused)
    if (refused?.needs === 'workspace') setAsksWorkspace(true)
    if (refused) setModels(refused.models)
  })
  return { ...action, refusal, asksWorkspace, models }
}

interface CheckFormProps {
  check: ReturnType<typeof useCheck>
  action: string
  /** Whether enough is known to save it without a check. */
  isComplete: boolean
  /** Where there is a way out, which discards what was typed. */
  onCancel?: () => void
  children: ReactNode
}

export function CheckForm({ check, action, isComplete, onCancel, children }: CheckFormProps) {
  const host = useHost()
  const { run, busy, error, refusal } = check
  const message = error ?? refusal?.message
  function cancel(): void {
    if (busy) api.at(host).cancelChecks().catch(showError)
    onCancel?.()
  }
  return (
    <form
      className={styles.form}
      onSubmit={(event) => {
        event.preventDefault()
        run(false)
      }}
    >
      {host !== undefined && (
        <Callout>
          What you enter here, a key too, is sent to {host} over SSH and kept there. Requests are
          made from {host}.
        </Callout>
      )}
      <div className={styles.fields}>{children}</div>
      {message && (
        <div role={refusal?.needs ? 'alert' : undefined}>
          <Callout tone={refusal?.needs ? 'accent' : 'danger'}>
            <FaultText
              message={refusal?.needs === 'workspace' ? ASKS_WORKSPACE : forWindow(message)}
            />
          </Callout>
        </div>
      )}
      <div className={styles.buttons}>
        <output>{busy && 'Trying a short request with the agent’s tools…'}</output>
        {refusal && !refusal.needs && isComplete && (
          <Button variant="ghost" onClick={() => run(true)}>
            Save anyway
          </Button>
        )}
        {(onCancel || busy) && <Button onClick={cancel}>Cancel</Button>}
        <Button type="submit" variant="primary" aria-busy={busy}>
          {busy && <Spinner />}
          {action}
        </Button>
      </div>
    </form>
  )
}

const ASKS_WORKSPACE =
  'This key is not tied to one workspace, so Anthropic has to be told which to use. Enter its ID.'

export const focusOnce = (input: HTMLInputElement | null): void => input?.focus()

export function WorkspaceField({ typed, isAsked }: { typed: Typed; isAsked: boolean }) {
  return (
    <Field label="Workspace ID" hint="In Anthropic’s console, under Settings, Workspaces.">
      {(field) => (
        <Input {...field} typed={typed} ref={isAsked ? focusOnce : null} placeholder="wrkspc_…" />
      )}
    </Field>
  )
}

export function useKeyHint(): string | undefined {
  const host = useHost()
  const hasKeyring = useQuery('hasKeyring', {}, { host }).data
  if (hasKeyring === undefined) return undefined
  return hasKeyring
    ? `It is encrypted with ${host ?? 'this system'}’s keyring.`
    : `${host ?? 'This system'} has no keyring, so the key is kept without real encryption, in a file that only your account can read.`
}

export const KEEPS_KEY = 'Leave it empty to keep the saved key'
