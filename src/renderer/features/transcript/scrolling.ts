/**
 * What the log's scroll position holds on to while rows change size: the bottom, something that a
 * search found, or nothing once the person has scrolled for themselves.
 */

import { createStore } from 'zustand'

/** Scrolling down to within this many pixels of the end follows it again. */
const NEAR_END = 32

export type Target = () => Range | Element | null | undefined

export function createScrolling() {
  const store = createStore(() => ({ following: true }))
  let log: HTMLElement | null = null
  let target: Target | null = null
  let last = { top: 0, height: 0 }

  const measure = () => ({ top: log?.scrollTop ?? 0, height: log?.scrollHeight ?? 0 })
  const toEnd = () => (log ? log.scrollHeight - log.scrollTop - log.clientHeight : 0)

  function hold(following: boolean, next: Target | null = null): void {
    target = next
    if (following !== store.getState().following) store.setState({ following })
  }

  /** Call after any change of size, before the paint. */
  function settle(): void {
    if (!log) return
    const found = target?.()
    if (store.getState().following) log.scrollTop = log.scrollHeight
    else if (found) bringIntoView(found, log)
    last = measure()
  }

  return {
    store,
    settle,
    toEnd,
    attach: (element: HTMLElement | null) => void (log = element),
    release: () => hold(false),
    follow() {
      hold(true)
      settle()
    },
    show(next: Target) {
      hold(false, next)
      settle()
    },
    /** `atSessionEnd`: whether the last row is the session's last. */
    scrolled(atSessionEnd: boolean) {
      const now = measure()
      // Rows that go away above move the position up by as much, which is not the person's doing.
      const shrunk = Math.max(0, last.height - now.height)
      const moved = now.top - last.top
      last = now
      if (moved < -shrunk - 0.5 && toEnd() > 1) hold(false)
      else if (moved > 0.5) hold(atSessionEnd && (store.getState().following || toEnd() < NEAR_END))
    },
  }
}

export type Scrolling = ReturnType<typeof createScrolling>

/** Scrolls the log, and any box between it and `found`, unless `found` is already well in sight. */
function bringIntoView(found: Range | Element, log: HTMLElement): void {
  const start = found instanceof Range ? found.startContainer : found
  for (let box = start.parentElement; box && log.contains(box); box = box.parentElement) {
    if (box.scrollHeight <= box.clientHeight) continue
    const offset = found.getBoundingClientRect().top - box.getBoundingClientRect().top
    const share = offset / box.clientHeight
    if (share < 0.15 || share > 0.7) box.scrollTop += offset - box.clientHeight / 3
  }
}
