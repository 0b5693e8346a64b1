/** The models of all providers that can be reached. A slow server holds up no session. */

import { setTimeout as delay } from 'node:timers/promises'
import type { ProviderAccess } from '../../shared/model/providers.ts'
import type { Client } from '../../shared/protocol/client.ts'
import type { ModelChoice } from './mapping/options.ts'

const PATIENCE_MS = 1500

export interface Models {
  known(): ModelChoice[]
  /** Asks the servers again, and tells `onLate` of each list that comes after it has resolved. */
  refresh(onLate: () => void): Promise<void>
}

export function createModels(client: Client): Models {
  let lists = new Map<string | null, ModelChoice[]>()

  /** A server without a list, or one that is down, still offers the model in its settings. */
  const configured = ({ name: provider, model }: ProviderAccess): ModelChoice[] =>
    model ? [{ provider, model, name: model }] : []

  async function read({ name: provider }: ProviderAccess): Promise<void> {
    const listed = await client.listModels({ provider }).catch(() => [])
    const choices = listed.map(({ id, name }) => ({ provider, model: id, name }))
    if (choices.length > 0 && lists.has(provider)) lists.set(provider, choices)
  }

  return {
    known: () => [...lists.values()].flat(),
    async refresh(onLate) {
      const ready = (await client.getAccess()).providers.filter((provider) => provider.ready)
      lists = new Map(ready.map((it) => [it.name, lists.get(it.name) ?? configured(it)]))
      let isLate = false
      const reading = ready.map((provider) => read(provider).then(() => isLate && onLate()))
      await Promise.race([Promise.all(reading), delay(PATIENCE_MS, null, { ref: false })])
      isLate = true
    },
  }
}
