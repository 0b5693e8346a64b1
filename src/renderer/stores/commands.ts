import { useEffect, useEffectEvent } from 'react'
import { create } from 'zustand'
import type { CommandId } from '../../shared/commands.ts'
import { showError } from '../ui/toast.tsx'

type Handler = () => unknown

/** The commands that apply now. */
export const useHandlers = create<ReadonlyMap<CommandId, Handler>>(() => new Map())

/**
 * Carries out a command of shared/commands.ts while the component is mounted, whether it comes from
 * a menu, a shortcut or the palette. A handler that fails shows its message.
 */
export function useCommand(id: CommandId, handler: Handler, enabled = true): void {
  const handle = useEffectEvent(handler)
  useEffect(() => {
    if (!enabled) return
    const registered = () => handle()
    useHandlers.setState((all) => new Map(all).set(id, registered), true)
    return () =>
      useHandlers.setState((all) => new Map([...all].filter(([, it]) => it !== registered)), true)
  }, [id, enabled])
}

export async function runCommand(id: CommandId): Promise<void> {
  try {
    await useHandlers.getState().get(id)?.()
  } catch (error) {
    showError(error)
  }
}
