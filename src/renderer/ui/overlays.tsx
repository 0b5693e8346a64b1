import { type ReactNode, Suspense } from 'react'
import { create } from 'zustand'

const useOverlays = create<ReadonlyMap<string, ReactNode>>(() => new Map())

/** Shows a dialog from anywhere, such as a menu item that is about to unmount. It may be lazy. */
export function showOverlay(render: (close: () => void) => ReactNode): void {
  const id = crypto.randomUUID()
  const close = () =>
    useOverlays.setState((all) => new Map([...all].filter(([key]) => key !== id)), true)
  useOverlays.setState((all) => new Map(all).set(id, render(close)), true)
}

export function Overlays() {
  return [...useOverlays()].map(([id, node]) => <Suspense key={id}>{node}</Suspense>)
}
