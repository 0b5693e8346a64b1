import { Command } from 'cmdk'
import { Check } from 'lucide-react'
import { useState } from 'react'
import type { ModelInfo } from '../../../../shared/model/models.ts'
import type { Session } from '../../../../shared/model/session.ts'
import { forWindow } from '../../../../shared/setting-labels.ts'
import { api } from '../../../ipc/api.ts'
import { useAction } from '../../../ipc/use-action.ts'
import { useQuery } from '../../../ipc/use-query.ts'
import { useIsReached } from '../../../stores/hosts.ts'
import { useIsRemoved, useProviderAccess, useSettings } from '../../../stores/settings.ts'
import { Button } from '../../../ui/button.tsx'
import { Input, Select } from '../../../ui/fields.tsx'
import { formatTokens } from '../../../ui/format.ts'
import { useHost } from '../../../ui/machine.ts'
import { Callout } from '../../../ui/status.tsx'
import { openProvider } from '../../providers/actions.tsx'
import { providerLabel } from '../../providers/labels.ts'

const MAX_SHOWN = 100

type Offered = Pick<ModelInfo, 'id' | 'name'> & Partial<ModelInfo>

const focus = (input: HTMLInputElement | null) => input?.focus()

export default function ModelList(props: { session: Session; onDone: () => void }) {
  const { id, options } = props.session
  const host = useHost()
  const providers = Object.keys(useSettings()?.providers ?? {})
  const isRemoved = useIsRemoved(options.provider)
  const [provider, setProvider] = useState(isRemoved ? null : options.provider)
  const own = useProviderAccess(provider)?.model
  const preferred = provider === options.provider ? options.model : own
  const [search, setSearch] = useState('')
  const { data: models, error } = useQuery('listModels', { provider }, { host })
  const choose = useAction(async (model: string) => {
    await api.switchModel({ sessionId: id, model, provider })
    // What the session may be waiting out is the other model's.
    if (model !== options.model || provider !== options.provider) {
      await api.retryNow({ sessionId: id })
    }
    props.onDone()
  })
  const typed = search.trim()
  // A server need not list what it serves.
  const unlisted = models && own && !models.some((model) => model.id === own)
  const offered: Offered[] = [...(unlisted ? [{ id: own, name: own }] : []), ...(models ?? [])]
  const rank = (model: Offered) => (model.id === preferred ? 0 : 1)
  const matches = offered
    .filter((model) => `${model.id} ${model.name}`.toLowerCase().includes(typed.toLowerCase()))
    .toSorted((a, b) => (offered.length > MAX_SHOWN ? rank(a) - rank(b) : 0))
    .slice(0, MAX_SHOWN)
  const needsSetUp = useIsReached(host) && error !== null
  const fault = choose.error ?? error
  function setUp(): void {
    props.onDone()
    openProvider(host, needsSetUp ? provider : undefined)
  }

  return (
    <>
      {providers.length > 0 && (
        <Select
          aria-label="Provider"
          value={provider ?? ''}
          options={['', ...providers].map((value) => ({ value, label: value || 'Anthropic' }))}
          onChange={(name) => setProvider(name || null)}
        />
      )}
      <Command
        key={provider}
        label="Find a model"
        shouldFilter={false}
        defaultValue={preferred ?? ''}
      >
        <Command.Input asChild value={search} onValueChange={setSearch}>
          <Input typed="filter" ref={focus} placeholder="Find a model, or type its id" />
        </Command.Input>
        <Command.List>
          {!models && !error && <Command.Loading>Asking for the list…</Command.Loading>}
          {matches.map((model) => (
            <Command.Item key={model.id} value={model.id} onSelect={() => choose.run(model.id)}>
              <span>{model.name}</span>
              {model.id === options.model && provider === options.provider && (
                <Check aria-label="in use" />
              )}
              {model.contextWindow && <small>{formatTokens(model.contextWindow)}</small>}
            </Command.Item>
          ))}
          {typed && !matches.some((model) => model.id === typed) && (
            <Command.Item value={`use ${typed}`} onSelect={() => choose.run(typed)}>
              <span>Use “{typed}”</span>
            </Command.Item>
          )}
        </Command.List>
      </Command>
      {fault && <Callout tone="danger">{forWindow(fault)}</Callout>}
      <Button size="small" variant={needsSetUp ? 'secondary' : 'ghost'} onClick={setUp}>
        {needsSetUp ? `Set up ${providerLabel(provider)}…` : 'Add a provider…'}
      </Button>
    </>
  )
}
