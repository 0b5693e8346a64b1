import { type ReactNode, Suspense } from 'react'
import { create } from 'zustand'
import { Machine } from './machine.ts'

const useOverlays = create<ReadonlyMap<string, ReactNode>>(() => new Map())

/**
 * Shows a dialog from anywhere, such as a menu item that is about to unmount. It may be lazy.
 * `host` is its machine, whatever comes into view behind it.
 */
export function showOverlay(render: (close: () => void) => ReactNode, host?: string): void {
  const id = crypto.randomUUID()
  const close = () =>
    useOverlays.setState((all) => new Map([...all].filter(([key]) => key !== id)), true)
  const node = <Machine value={host}>{render(close)}</Machine>
  useOverlays.setState((all) => new Map(all).set(id, node), true)
}

export function Overlays() {
  return [...useOverlays()].map(([id, node]) => <Suspense key={id}>{node}</Suspense>)
}
