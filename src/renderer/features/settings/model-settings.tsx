import { useId } from 'react'
import { EFFORTS } from '../../../shared/model/models.ts'
import { api } from '../../ipc/api.ts'
import { useQuery } from '../../ipc/use-query.ts'
import { useSettings } from '../../stores/settings.ts'
import { useHost } from '../../ui/machine.ts'
import { Card, Section } from '../../ui/page.tsx'
import { ProviderList } from '../providers/provider-list.tsx'
import { ChoiceSetting, NumberSetting, SwitchSetting, TextSetting } from './controls.tsx'

const named = (value: string) => ({ value, label: value })

export default function ModelSettings() {
  return (
    <>
      <ProviderList />
      <Defaults />
    </>
  )
}

function Defaults() {
  const host = useHost()
  const settings = useSettings()
  const list = useId()
  const models =
    useQuery('listModels', { provider: settings?.provider ?? null }, { host }).data ?? []
  const providers = Object.keys(settings?.providers ?? {}).map(named)
  return (
    <Section title="Defaults" description="What a session starts with.">
      <Card>
        <ChoiceSetting
          name="provider"
          label="Provider"
          options={[{ value: '', label: 'Anthropic' }, ...providers]}
          save={(name) => api.at(host).chooseProvider({ provider: name || null })}
        />
        <TextSetting name="model" label="Model" list={list} />
        <ChoiceSetting
          name="effort"
          label="Effort"
          options={[{ value: '', label: 'The model’s own' }, ...EFFORTS.map(named)]}
        />
        <TextSetting
          name="fallbackModel"
          label="Fallback model"
          hint="Takes over when the first is overloaded or out of quota."
          placeholder="None"
          list={list}
        />
        <SwitchSetting
          name="continueOnFallback"
          label="Go on after a fallback"
          hint="Otherwise the session pauses to ask."
        />
        <NumberSetting
          name="contextWindow"
          label="Context window"
          hint="In tokens, for every provider that sets none of its own."
          placeholder="The model’s own"
        />
      </Card>
      <datalist id={list}>
        {models.map(({ id, name }) => (
          <option key={id} value={id}>
            {name}
          </option>
        ))}
      </datalist>
    </Section>
  )
}
