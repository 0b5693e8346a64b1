import { create } from 'zustand'
import type { Greeting as Whole } from '../../shared/protocol/index.ts'
import { useHost } from '../ui/machine.ts'

type Greeting = Pick<Whole, 'userFolder' | 'toolLabels'>

const UNKNOWN: Greeting = { userFolder: '', toolLabels: {} }

const useAll = create<ReadonlyMap<string | undefined, Greeting>>(() => new Map())

export const putGreeting = (greeting: Greeting, host?: string): void =>
  useAll.setState((all) => new Map(all).set(host, greeting), true)

/** What the engine of the machine in view last said of itself. */
export function useGreeting<T>(select: (greeting: Greeting) => T): T {
  const host = useHost()
  return useAll((all) => select(all.get(host) ?? UNKNOWN))
}

/** A path as a shell would show it, with `~` for the home directory. */
export function useShortPath(path: string): string {
  const home = useGreeting(({ userFolder }) => userFolder)
  return home && `${path}/`.startsWith(`${home}/`) ? `~${path.slice(home.length)}` : path
}
