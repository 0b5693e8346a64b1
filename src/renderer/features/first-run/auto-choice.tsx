import { api } from '../../ipc/api.ts'
import { useAction } from '../../ipc/use-action.ts'
import { useFresh, useQuery } from '../../ipc/use-query.ts'
import { useSettingsStore } from '../../stores/settings.ts'
import { Field, Switch } from '../../ui/fields.tsx'
import { saidOn, useHost } from '../../ui/machine.ts'
import styles from './first-run.module.css'

const OFFER =
  'Edits and commands run without asking, in a sandbox that keeps them in the project and off the network. Otherwise an agent asks before each change.'

/** Recommends the mode `auto`, which stays off until the person turns it on. */
export function AutoChoice() {
  const host = useHost()
  const view = useSettingsStore((state) => state.view)
  const { data: sandbox, reload } = useQuery('getSandbox', {}, { host })
  useFresh(reload)
  const save = useAction((on: boolean) =>
    api.at(host).saveSetting({ key: 'approve', value: on ? 'auto' : undefined }),
  )
  const mode = view?.settings.approve
  const isOpen = !view?.problem && !view?.overridden.approve && (mode === 'ask' || mode === 'auto')
  if (!isOpen) return null
  const isMissing = sandbox?.available === false
  return (
    <div className={styles.auto}>
      <Field
        inline
        label={isMissing ? 'Auto mode needs a sandbox' : 'Auto mode (recommended)'}
        hint={isMissing ? saidOn(host, sandbox.problem) : OFFER}
        error={save.error}
      >
        {(tie) => (
          <Switch
            {...tie}
            checked={mode === 'auto'}
            disabled={isMissing && mode !== 'auto'}
            onChange={save.run}
          />
        )}
      </Field>
    </div>
  )
}
