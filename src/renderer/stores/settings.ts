import { create } from 'zustand'
import type { Access, ProviderAccess } from '../../shared/model/providers.ts'
import { DEMO } from '../../shared/model/session.ts'
import type { Settings, SettingsView } from '../../shared/model/settings.ts'
import { api } from '../ipc/api.ts'
import { useHost } from '../ui/machine.ts'
import { showUnlessAway } from '../ui/toast.tsx'

interface Known {
  view?: SettingsView
  access?: Access
}

const useAll = create<ReadonlyMap<string | undefined, Known>>(() => new Map())

/** Of the machine in view. */
export function useSettingsStore<T>(select: (known: Known) => T): T {
  const host = useHost()
  return useAll((all) => select(all.get(host) ?? {}))
}

/** Undefined for a host that has not answered yet. */
export const useSettings = (): Settings | undefined =>
  useSettingsStore(({ view }) => view?.settings)

export const useProviderAccess = (name: string | null | undefined): ProviderAccess | undefined =>
  useSettingsStore(({ access }) => access?.providers.find((each) => each.name === name))

/** Broken settings hide every provider, which is no removal. */
export const useIsRemoved = (name: string | null | undefined): boolean =>
  useSettingsStore(({ view }) =>
    name && name !== DEMO && view?.problem === null
      ? !Object.hasOwn(view.settings.providers, name)
      : false,
  )

export async function loadSettings(host?: string): Promise<void> {
  const [view, access] = await Promise.all([api.at(host).getSettings(), api.at(host).getAccess()])
  useAll.setState((all) => new Map(all).set(host, { view, access }), true)
}

api.on('engine', (event) => {
  if (event.type === 'changed' && event.topic === 'settings') {
    loadSettings(event.host).catch(showUnlessAway)
  }
})
api.on('connected', ({ host }) => void loadSettings(host).catch(showUnlessAway))
