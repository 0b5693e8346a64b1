import { tail } from './text.ts'

/** As much as a terminal replays. */
const KEPT_CHARS = 200_000

export interface Spillway {
  push(text: string): void
  /** Passes on what was held back, if there is room again. */
  drain(): void
}

/** Passes a terminal's output on. While there is no room for it, only the latest is kept. */
export function createSpillway(hasRoom: () => boolean, pass: (text: string) => void): Spillway {
  let held = ''
  function drain(): void {
    if (held === '' || !hasRoom()) return
    const text = held
    held = ''
    pass(text)
  }
  return {
    push(text) {
      held = tail(held, KEPT_CHARS) + text
      drain()
    },
    drain,
  }
}
