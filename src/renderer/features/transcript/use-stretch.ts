import { useMemo, useRef, useState } from 'react'
import type { Entry } from '../../../shared/model/entries.ts'
import type { Span } from '../../../shared/model/history.ts'
import type { Transcript } from '../../../shared/model/transcript.ts'
import { api } from '../../ipc/api.ts'
import { showUnlessAway } from '../../ui/toast.tsx'
import { foldCalls } from './rows/fold-calls.ts'
import { layOut, withoutRestated } from './rows/lay-out.ts'
import { withOpenReply } from './rows/reply-rows.ts'
import type { Row } from './rows/row.ts'
import { endOf, extend, startOf } from './rows/stretch.ts'

const PAGE = 100

/** The entries on display: the newest, with the pages scrolled through, or those around a jump. */
export function useStretch(sessionId: string, newest: readonly Entry[]) {
  // `epoch` counts the times that the stretch was replaced rather than extended.
  const [held, setHeld] = useState({ entries: newest, epoch: 0 })
  const entries = extend(held.entries, newest)
  if (entries !== held.entries) setHeld({ ...held, entries })
  const loading = useRef(false)
  const jumps = useRef(0)
  const attached = endOf(entries) >= endOf(newest)

  function addPageBefore(position: number): void {
    if (loading.current) return
    loading.current = true
    api
      .entriesBefore({ sessionId, position, limit: PAGE })
      .finally(() => (loading.current = false))
      .then(
        (page) => setHeld((now) => ({ ...now, entries: extend(now.entries, page) })),
        showUnlessAway,
      )
  }

  return {
    entries,
    epoch: held.epoch,
    /** Whether the stretch reaches the end of the session. */
    attached,
    loadEarlier: () => startOf(entries) > 1 && addPageBefore(startOf(entries)),
    loadLater: () => !attached && addPageBefore(endOf(entries) + 1 + PAGE),
    /** Lets go of every page but the newest. */
    reset() {
      jumps.current++
      setHeld(({ epoch }) => ({ entries: newest, epoch: attached ? epoch : epoch + 1 }))
    },
    /** Loads what is around `position`, and nothing between. False if a later jump overtook it. */
    async reach(position: number): Promise<boolean> {
      const jump = ++jumps.current
      if (position >= startOf(entries) && (attached || position <= endOf(entries))) return true
      const page = await api.entriesBefore({
        sessionId,
        position: position + PAGE,
        limit: 2 * PAGE,
      })
      if (jump === jumps.current) setHeld(({ epoch }) => ({ entries: page, epoch: epoch + 1 }))
      return jump === jumps.current
    },
  }
}

/** A new word makes anew only the open reply's rows; the others keep their identity. */
export function useRows(
  { live: { reply }, session: { state } }: Transcript,
  { entries, attached }: { entries: readonly Entry[]; attached: boolean },
  spans: readonly Span[],
  opened: ReadonlySet<string>,
): readonly Row[] {
  const layout = useMemo(() => {
    const flat = layOut(entries, spans, opened)
    return { ...flat, rows: foldCalls(flat.rows, opened) }
  }, [entries, spans, opened])
  return useMemo(() => {
    if (!attached) return layout.rows
    return reply
      ? withOpenReply(layout, reply, endOf(entries) + 1)
      : withoutRestated(layout.rows, state)
  }, [layout, attached, reply, entries, state])
}
