/** Messages that a host does not have yet, or has refused. One that arrives promptly never shows. */

import { Copy } from 'lucide-react'
import { useEffect, useEffectEvent, useState } from 'react'
import { wordsOf } from '../../../../shared/model/drafts.ts'
import { ANSWER_MS, partsOfParcel, type StoredParcel } from '../../../../shared/model/parcels.ts'
import { oneLine, plural } from '../../../../shared/text.ts'
import { api } from '../../../ipc/api.ts'
import { useQuery } from '../../../ipc/use-query.ts'
import { useIsReached } from '../../../stores/hosts.ts'
import { Button, IconButton } from '../../../ui/button.tsx'
import { classes } from '../../../ui/classes.ts'
import { type DraftHandle, useDraft, useDraftState } from '../draft.ts'
import { PartContent } from '../part-content.tsx'
import { tooLarge } from '../submit.ts'
import { MAX_PARTS_SHOWN } from './queue.tsx'
import rows from '../rows.module.css'
import styles from './queue.module.css'

/** How long a message may take over a link that is up, before it gets a row. */
const UNSEEN_MS = 700
const MAX_ROWS = 50

export default function Parcels({ host }: { host: string }) {
  const { sessionId } = useDraft()
  const { data = [] } = useQuery('listParcels', { sessionId }, { topics: ['parcels'], sessionId })
  const isAway = !useIsReached(host)
  const returning = useReturnOfRefused(data)
  const parcels = data.filter(({ parcel }) => parcel.id !== returning)
  const isSlow = useIsOlder(parcels[0]?.packedAt, UNSEEN_MS)
  const waiting = parcels.filter(({ state }) => state.status !== 'refused').length
  if (parcels.length === 0 || (waiting === parcels.length && !isAway && !isSlow)) return null

  return (
    <section aria-label={`Messages for ${host}`} className={styles.queue}>
      <output className={rows.heading}>
        <p>
          <strong>{plural(waiting || parcels.length, 'message')}</strong>
          {waiting === 0
            ? ` · refused by ${host}`
            : isAway
              ? ` · waiting for ${host}`
              : ` · on the way to ${host}`}
        </p>
      </output>
      <ul className={classes(rows.list, styles.parcels)}>
        {parcels.slice(0, MAX_ROWS).map((stored, index) => (
          <ParcelRow
            key={stored.parcel.id}
            stored={stored}
            host={host}
            name={`message ${index + 1}`}
          />
        ))}
        {parcels.length > MAX_ROWS && (
          <li className={rows.heading}>and {parcels.length - MAX_ROWS} more</li>
        )}
      </ul>
    </section>
  )
}

function ParcelRow({ stored, host, name }: { stored: StoredParcel; host: string; name: string }) {
  const draft = useDraft()
  const { parcel, state } = stored
  const parts = partsOfParcel(parcel)
  const unseen = parts.length - MAX_PARTS_SHOWN
  const remark =
    state.status === 'refused'
      ? `Not sent. ${state.reason}`
      : state.problem && `Trying again every few seconds. ${host} says: ${state.problem}`
  const copy = () => api.copyText({ text: parts.map(wordsOf).join('\n\n') }).catch(draft.fail)

  return (
    <li className={classes(rows.row, styles.parcel)}>
      <div className={rows.stack}>
        {parts.slice(0, MAX_PARTS_SHOWN).map((part) => (
          <div key={part.id}>
            <PartContent part={part} name={name}>
              <span className={rows.words} dir="auto">
                {oneLine(wordsOf(part), 200)}
              </span>
            </PartContent>
          </div>
        ))}
        {unseen > 0 && <div className={rows.muted}>and {unseen} more</div>}
        {remark && <p className={styles.remark}>{remark}</p>}
      </div>
      {state.status === 'underway' ? (
        <>
          <span className={styles.doubt}>May have arrived</span>
          <IconButton size="small" icon={Copy} label={`Copy ${name}`} onClick={copy} />
        </>
      ) : (
        <Button size="small" variant="ghost" onClick={() => takeBack(draft, stored)}>
          Put in the box
        </Button>
      )}
    </li>
  )
}

function takeBack(draft: DraftHandle, { parcel, state }: StoredParcel): Promise<void> {
  return draft.putBack(async () => {
    const text = await api.unpackParcel({ parcelId: parcel.id })
    if (state.status !== 'refused') return text
    if (state.divisible === undefined) draft.fail(state.reason)
    else draft.store.setState({ notice: tooLarge(draft, state) })
    return text
  })
}

/** Does with a message that was refused just now what a local engine does. Gives its id meanwhile. */
function useReturnOfRefused(parcels: readonly StoredParcel[]): string | undefined {
  const draft = useDraft()
  const lastSentId = useDraftState((state) => state.lastSentId)
  const last = parcels.find(({ parcel }) => parcel.id === lastSentId)
  const isLate = useIsOlder(last?.packedAt, ANSWER_MS)
  const returning = last?.state.status === 'refused' && !isLate ? last.parcel.id : undefined
  const giveBack = useEffectEvent(() => last && takeBack(draft, last))
  useEffect(() => {
    if (returning) void giveBack()
  }, [returning])
  return returning
}

/** Whether `time` lies that far back. False without one. */
function useIsOlder(time: number | undefined, ms: number): boolean {
  const [aged, setAged] = useState<number>()
  useEffect(() => {
    if (time === undefined) return
    const timer = setTimeout(setAged, Math.min(ms, time + ms - Date.now()), time)
    return () => clearTimeout(timer)
  }, [time, ms])
  return time !== undefined && aged !== undefined && aged >= time
}
