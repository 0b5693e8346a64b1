/** Notices that something has stopped happening. */

/** A peer has this many beats to show a sign of life. */
const MISSED_BEATS = 5

export interface Watchdog {
  feed(this: void): void
  stop(this: void): void
}

interface Terms {
  beatMs: number
  onBeat(this: void): void
  onSilence(this: void): void
}

/** It counts beats and reads no clock, so a sleep of any length, or a blocked thread, is one beat. */
export function startWatchdog({ beatMs, onBeat, onSilence }: Terms): Watchdog {
  let missed = 0
  const timer = setInterval(() => {
    onBeat()
    if (++missed <= MISSED_BEATS) return
    clearInterval(timer)
    onSilence()
  }, beatMs).unref()
  return { feed: () => void (missed = 0), stop: () => clearInterval(timer) }
}

export const patienceInWords = (beatMs: number): string =>
  `${(MISSED_BEATS * beatMs) / 1000} seconds`
