import { create } from 'zustand'
import { useShallow } from 'zustand/shallow'
import type { HostView } from '../../shared/protocol/desktop.ts'
import { api } from '../ipc/api.ts'
import { showUnlessAway } from '../ui/toast.tsx'
import { putGreeting } from './greeting.ts'
import { loadSettings } from './settings.ts'

/** Every host, with the state of its link. */
export const useHosts = create<readonly HostView[]>(() => [])

export const useHostView = (name: string | undefined): HostView | undefined =>
  useHosts((all) => all.find((host) => host.name === name))

const isConnected = ({ state }: HostView) => state.status === 'connected'

/** This machine always is. */
export const useIsReached = (name: string | undefined): boolean =>
  useHosts((all) => name === undefined || all.some((it) => it.name === name && isConnected(it)))

/** Runs `action` at once, unless that host is away: then when it is back, or removed. */
export function afterAbsence(name: string | undefined, action: () => void): void {
  const isAway = () => useHosts.getState().some((it) => it.name === name && !isConnected(it))
  if (!isAway()) return action()
  const stop = useHosts.subscribe(() => {
    if (isAway()) return
    stop()
    action()
  })
}

/** Those that can be asked now. This one comes first, as undefined. */
export const useReachedMachines = (): (string | undefined)[] =>
  useHosts(useShallow((all) => [undefined, ...all.filter(isConnected).map(({ name }) => name)]))

function put(hosts: HostView[]): void {
  for (const { name, state } of hosts) {
    if (state.status === 'connected') putGreeting(state.greeting, name)
  }
  useHosts.setState(hosts, true)
}

export async function loadHosts(): Promise<void> {
  const before = useHosts.getState()
  const hosts = await api.listHosts()
  // A notification that came meanwhile may be newer.
  if (useHosts.getState() === before) put(hosts)
  for (const { name } of hosts.filter(isConnected)) loadSettings(name).catch(showUnlessAway)
}

api.on('hosts', put)
