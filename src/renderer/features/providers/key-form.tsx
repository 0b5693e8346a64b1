import { api } from '../../ipc/api.ts'
import { useMachineTyped } from '../../stores/machine-typed.ts'
import { useProviderAccess } from '../../stores/settings.ts'
import { Field, Input } from '../../ui/fields.tsx'
import { useHost } from '../../ui/machine.ts'
import { Callout } from '../../ui/status.tsx'
import { toast } from '../../ui/toast.tsx'
import { CheckForm, KEEPS_KEY, useCheck, useKeyHint, WorkspaceField } from './check-form.tsx'

/** The key of the default endpoint. */
export function KeyForm({ onClose }: { onClose?: () => void }) {
  const host = useHost()
  const access = useProviderAccess(null)
  const hint = useKeyHint()
  const key = useMachineTyped({ field: 'anthropic:key', secret: true })
  // Secret only because a key is easily pasted into the wrong one of two fields.
  const workspace = useMachineTyped(
    { field: 'anthropic:workspace', secret: true },
    access?.workspace ?? '',
  )
  function finish(): void {
    key.clear()
    workspace.clear()
    onClose?.()
  }
  const check = useCheck(async (unchecked) => {
    const verdict = await api
      .at(host)
      .saveKey({ key: key.text, workspace: workspace.text, unchecked })
    if (verdict?.passed === false) return verdict
    finish()
    toast(
      verdict ? `The key works with ${verdict.model}, and is saved.` : 'Saved, but not checked.',
    )
    return null
  })

  if (access?.keyVariable === 'ANTHROPIC_API_KEY') {
    return (
      <Callout>
        The key in ANTHROPIC_API_KEY is in use{host !== undefined && ` on ${host}`}, with the
        workspace in ANTHROPIC_WORKSPACE_ID if that is set. Change them, or unset them to enter a
        key here, and{' '}
        {host === undefined ? (
          'start Reprise again'
        ) : (
          <>
            run <code>reprise serve --stop</code> there
          </>
        )}
        .
      </Callout>
    )
  }
  const isSaved = access?.hasSavedKey
  return (
    <CheckForm
      check={check}
      action={host === undefined ? 'Check and save' : `Send to ${host}`}
      isComplete
      onCancel={onClose && finish}
    >
      <Field label="API key" hint={hint}>
        {(field) => (
          <Input
            {...field}
            typed={key}
            type="password"
            placeholder={isSaved ? KEEPS_KEY : 'sk-ant-…'}
            required={!isSaved}
          />
        )}
      </Field>
      {(check.asksWorkspace || workspace.text !== '' || access?.workspace) && (
        <WorkspaceField typed={workspace} isAsked={check.asksWorkspace} />
      )}
    </CheckForm>
  )
}
