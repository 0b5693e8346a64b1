/** The page's client: the engine's calls and the desktop's, over the preload's bridge. */

import { useEffect, useEffectEvent } from 'react'
import { CallError } from '../../shared/errors.ts'
import { type Channel, type Methods, withMethods } from '../../shared/protocol/client.ts'
import type {
  Bridge,
  DesktopCalls,
  HostCalls,
  WindowNotifications,
} from '../../shared/protocol/desktop.ts'
import type { EngineCalls } from '../../shared/protocol/index.ts'

declare global {
  interface Window {
    reprise: Bridge
  }
}

type WindowCalls = EngineCalls & DesktopCalls & HostCalls

export type Api = Methods<WindowCalls>

const channelTo = (host?: string): Pick<Channel, 'call'> => ({
  async call(name, params) {
    const settled = await window.reprise.call(name, params, host)
    if ('failure' in settled) throw new CallError(settled.failure)
    return settled.value
  },
})

const channel = {
  ...channelTo(),
  on: window.reprise.on,
  /** For a call that names no session, which would otherwise be this machine's. */
  at: (host: string | undefined) =>
    withMethods<WindowCalls, Pick<Channel, 'call'>>(channelTo(host)),
}

/** A call that fails rejects with a message that is fit to show. */
export const api = withMethods<WindowCalls, typeof channel>(channel)

export function useNotification<Name extends keyof WindowNotifications>(
  name: Name,
  listener: (data: WindowNotifications[Name]) => void,
): void {
  const handle = useEffectEvent(listener)
  useEffect(() => api.on(name, (data) => handle(data)), [name])
}

/** Bytes as the protocol carries them. */
export const base64Of = (bytes: Uint8Array): string => bytes.toBase64()
