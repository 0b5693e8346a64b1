import type { SessionOptions } from '../../../shared/model/session.ts'
import { useQuery } from '../../ipc/use-query.ts'
import { useIsRemoved, useSettingsStore } from '../../stores/settings.ts'
import { Button } from '../../ui/button.tsx'
import { useHost } from '../../ui/machine.ts'
import { Menu, MenuItem, MenuSeparator } from '../../ui/menu.tsx'
import { openProvider } from './actions.tsx'
import { providerLabel } from './labels.ts'

/** The picker beside the message box searches a longer list. */
const MAX_LISTED = 20

export type ModelChoice = Pick<SessionOptions, 'model' | 'provider'>

interface Offer {
  provider: string | null
  onPick: (choice: ModelChoice) => void
}

/** The models of a session's provider, then the one that each other provider starts with. */
export function ModelMenu(props: Offer & { label: string; size?: 'small' }) {
  const { provider, onPick, label, size } = props
  const host = useHost()
  const isRemoved = useIsRemoved(provider)
  const all = useSettingsStore(({ access }) => access?.providers) ?? []
  const others = all.flatMap(({ name, model, ready }) =>
    name !== provider && ready && model ? [{ provider: name, model }] : [],
  )
  return (
    <Menu trigger={<Button size={size}>{label}</Button>}>
      {!isRemoved && <Listed provider={provider} onPick={onPick} />}
      {!isRemoved && <MenuSeparator />}
      {others.map((other) => (
        <MenuItem key={other.provider ?? ''} onSelect={() => onPick(other)}>
          {other.model} · {providerLabel(other.provider)}
        </MenuItem>
      ))}
      <MenuItem onSelect={() => openProvider(host)}>Add a provider…</MenuItem>
    </Menu>
  )
}

function Listed({ provider, onPick }: Offer) {
  const host = useHost()
  const { data, error } = useQuery('listModels', { provider }, { host })
  if (!data?.length) {
    return (
      <MenuItem disabled onSelect={() => {}}>
        {error ?? (data ? 'This server lists no models.' : 'Loading…')}
      </MenuItem>
    )
  }
  return data.slice(0, MAX_LISTED).map(({ id, name }) => (
    <MenuItem key={id} onSelect={() => onPick({ model: id, provider })}>
      {name}
    </MenuItem>
  ))
}
