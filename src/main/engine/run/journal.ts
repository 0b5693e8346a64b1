import {
  applyDelta,
  type Delta,
  type Live,
  NOTHING_LIVE,
  pushDelta,
} from '../../../shared/model/deltas.ts'
import type { NewEntry } from '../../../shared/model/entries.ts'
import type { Activity } from '../../../shared/model/session.ts'
import type { Run } from './run.ts'

/** Commits fall on a shared beat of about a frame, so that all sessions' batches share one sync. */
const BEAT_MS = 16

export interface Seal {
  entries: NewEntry[]
  /** What the run turns to with them. */
  activity?: Activity
}

export interface Journal {
  /** Nobody sees the delta until it is committed. A failed commit aborts the run. */
  push(delta: Delta): void
  /** Stores what is left of the deltas together with the entries that replace them all. */
  seal(sealOf: (live: Live) => Seal | Promise<Seal>): Promise<void>
}

/** `owner` is the id of the reply or the tool call that the deltas belong to. */
export function openJournal(run: Run, owner: string): Journal {
  let pending: Delta[] = []
  let live = NOTHING_LIVE
  let timer: NodeJS.Timeout | undefined
  let writing: Promise<void> | undefined
  let sealed = false

  function take() {
    const deltas = pending
    pending = []
    live = deltas.reduce(applyDelta, live)
    return deltas.length > 0 ? { journal: { owner, deltas } } : {}
  }

  function schedule(delayMs: number): void {
    clearTimeout(timer)
    timer = setTimeout(write, delayMs)
  }

  function write(): void {
    timer = undefined
    // After a failure `writing` stays set: a later batch would leave a hole in the text.
    writing = run.commit(take()).then(() => {
      writing = undefined
      if (pending.length > 0 && !sealed) schedule(untilBeat())
    })
    writing.catch(run.abort)
  }

  return {
    push(delta) {
      if (sealed) return
      pushDelta(pending, delta)
      if (writing) return
      if (delta.type === 'close') schedule(0)
      else if (!timer) schedule(untilBeat())
    },
    async seal(sealOf) {
      sealed = true
      clearTimeout(timer)
      await writing
      const rest = take()
      const { entries, activity = null } = await sealOf(live)
      if (entries.length > 0) await run.commit({ ...rest, entries, patch: { activity } })
    },
  }
}

const untilBeat = () => BEAT_MS - (Date.now() % BEAT_MS)
