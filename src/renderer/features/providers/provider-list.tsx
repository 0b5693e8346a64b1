import { Ellipsis, KeyRound, Plus, Star, Trash2 } from 'lucide-react'
import { useState } from 'react'
import type { ProviderAccess, Verdict } from '../../../shared/model/providers.ts'
import type { Settings } from '../../../shared/model/settings.ts'
import { forWindow } from '../../../shared/setting-labels.ts'
import { plural } from '../../../shared/text.ts'
import { api } from '../../ipc/api.ts'
import { useAction } from '../../ipc/use-action.ts'
import { useSessionList } from '../../stores/sessions.ts'
import { useSettingsStore } from '../../stores/settings.ts'
import { Button, IconButton } from '../../ui/button.tsx'
import { confirm } from '../../ui/confirm.tsx'
import { formatTokens } from '../../ui/format.ts'
import { useHost } from '../../ui/machine.ts'
import { Menu, MenuItem } from '../../ui/menu.tsx'
import { Card, Section } from '../../ui/page.tsx'
import { Badge, Callout, Spinner } from '../../ui/status.tsx'
import { showError } from '../../ui/toast.tsx'
import { openProvider } from './actions.tsx'
import { FaultText } from './fault-text.tsx'
import { API_LABELS, providerLabel } from './labels.ts'
import styles from './providers.module.css'

export function ProviderList() {
  const host = useHost()
  const view = useSettingsStore((known) => known.view)
  const access = useSettingsStore((known) => known.access)
  if (!view || !access) return null
  const { providers, provider: chosen = null } = view.settings
  const add = (
    <Button icon={Plus} disabled={view.problem !== null} onClick={() => openProvider(host)}>
      Add a provider
    </Button>
  )
  return (
    <Section
      title="Providers"
      description="A session can switch among them between any two messages."
      action={add}
    >
      <Card>
        {access.providers.map((each) => {
          const saved = each.name === null ? undefined : providers[each.name]
          // What a test found holds only for what it tested.
          const key = JSON.stringify([each, saved])
          return <Row key={key} access={each} saved={saved} isDefault={each.name === chosen} />
        })}
      </Card>
    </Section>
  )
}

interface RowProps {
  access: ProviderAccess
  saved: Settings['providers'][string] | undefined
  isDefault: boolean
}

function factsOf({ access, saved }: RowProps): string {
  const { model, keyVariable, hasSavedKey, workspace } = access
  const facts = [
    model,
    saved && new URL(saved.baseUrl).host,
    saved && API_LABELS[saved.api ?? 'anthropic'],
    saved?.contextWindow && `${formatTokens(saved.contextWindow)} tokens`,
    keyVariable ? `key from ${keyVariable}` : hasSavedKey && 'key saved',
    !keyVariable && workspace,
  ]
  return facts.filter(Boolean).join(' · ')
}

async function remove(provider: string, host: string | undefined): Promise<void> {
  const sessions = [...useSessionList.getState().sessions.values()].filter((it) => it.host === host)
  const users = sessions.filter(({ options, child }) => options.provider === provider && !child)
  const stranded = users.length > 0 && `${plural(users.length, 'session')} will need another model.`
  const message = `Its address, headers and saved key are forgotten. ${stranded || ''}`
  const question = { title: `Remove ${provider}?`, message, action: 'Remove', danger: true }
  if (await confirm(question)) await api.at(host).removeProvider({ provider })
}

function Row(props: RowProps) {
  const { name: provider, ready, hasSavedKey } = props.access
  const host = useHost()
  const label = providerLabel(provider)
  const [verdict, setVerdict] = useState<Verdict>()
  const test = useAction(async () => {
    setVerdict(undefined)
    setVerdict(await api.at(host).testProvider({ provider }))
  })
  const fault = test.error ?? (verdict?.passed === false && verdict.message)
  return (
    <section className={styles.row} aria-label={label}>
      <div className={styles.about}>
        <div aria-live="polite">
          <strong>{label}</strong>
          {props.isDefault && <Badge tone="accent">Default</Badge>}
          {!ready && <Badge>No key</Badge>}
          {verdict?.passed && <Badge tone="success">Connected</Badge>}
        </div>
        <small>{factsOf(props)}</small>
      </div>
      {ready && (
        <Button size="small" aria-busy={test.busy} onClick={() => test.run()}>
          {test.busy && <Spinner />}
          Test
        </Button>
      )}
      <Button size="small" onClick={() => openProvider(host, provider)}>
        {ready ? 'Edit' : 'Add a key'}
      </Button>
      <Menu trigger={<IconButton size="small" icon={Ellipsis} label={`More for ${label}`} />}>
        <MenuItem
          icon={Star}
          disabled={props.isDefault}
          onSelect={() => api.at(host).chooseProvider({ provider }).catch(showError)}
        >
          Make it the default
        </MenuItem>
        <MenuItem
          icon={KeyRound}
          disabled={!hasSavedKey}
          onSelect={() => api.at(host).forgetKey({ provider }).catch(showError)}
        >
          Forget the key
        </MenuItem>
        {provider !== null && (
          <MenuItem icon={Trash2} danger onSelect={() => remove(provider, host).catch(showError)}>
            Remove…
          </MenuItem>
        )}
      </Menu>
      {verdict?.passed && verdict.caveat && <Callout tone="warning">{verdict.caveat}</Callout>}
      {fault && (
        <Callout tone="danger">
          <FaultText message={forWindow(fault)} />
        </Callout>
      )}
    </section>
  )
}
