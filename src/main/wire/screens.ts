/** Keeps a program that prints faster than the link carries from burying all other messages. */

import type { TerminalEvent } from '../../shared/protocol/events.ts'
import { createSpillway, type Spillway } from '../../shared/spillway.ts'

interface ViewEvent {
  viewId: string
  event: TerminalEvent
}

export function paceScreens(hasRoom: () => boolean, send: (data: ViewEvent) => void) {
  /** The views that have output waiting, the longest wait first. */
  const waiting = new Map<string, Spillway>()
  let isForced = false

  function spillwayOf(viewId: string): Spillway {
    const spillway =
      waiting.get(viewId) ??
      createSpillway(
        () => isForced || hasRoom(),
        (text) => {
          waiting.delete(viewId)
          send({ viewId, event: { type: 'output', text } })
        },
      )
    waiting.set(viewId, spillway)
    return spillway
  }

  return {
    take(this: void, { viewId, event }: ViewEvent): void {
      if (event.type === 'output') return spillwayOf(viewId).push(event.text)
      // An exit or a replay must not overtake the output before it.
      isForced = true
      waiting.get(viewId)?.drain()
      isForced = false
      send({ viewId, event })
    },
    drain(): void {
      for (const spillway of waiting.values()) spillway.drain()
    },
  }
}
