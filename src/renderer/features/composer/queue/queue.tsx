import { X, Zap } from 'lucide-react'
import { partsOfQueued } from '../../../../shared/model/drafts.ts'
import { canStop } from '../../../../shared/model/session-state.ts'
import {
  type Delivery,
  isBeingEdited,
  type QueuedMessage,
} from '../../../../shared/model/session.ts'
import { plural } from '../../../../shared/text.ts'
import { api } from '../../../ipc/api.ts'
import { useSessionList } from '../../../stores/sessions.ts'
import { useTranscript } from '../../../stores/transcripts.ts'
import { IconButton } from '../../../ui/button.tsx'
import { Select } from '../../../ui/fields.tsx'
import { type DraftHandle, useDraft } from '../draft.ts'
import { PartContent } from '../part-content.tsx'
import { SortableList } from '../sortable-list.tsx'
import { QueuedWords } from './queued-words.tsx'
import rows from '../rows.module.css'
import styles from './queue.module.css'

/** More parts than this wait unseen, so that one message cannot fill the list. */
export const MAX_PARTS_SHOWN = 20

const TIMES = [
  { value: 'after_run', label: 'After the run' },
  { value: 'next_step', label: 'At the next step' },
] as const

export default function Queue({ sessionId }: { sessionId: string }) {
  const { queueStep } = useDraft()
  const queue = useTranscript(sessionId, (transcript) => transcript.queue) ?? []
  const busy = useTranscript(sessionId, ({ session }) => canStop(session.state))

  function move(from: number, to: number): void {
    const ids = queue.map(({ id }) => id)
    ids.splice(to, 0, ...ids.splice(from, 1))
    void queueStep(() => api.reorderQueue({ sessionId, messageIds: ids }))
  }

  return (
    <section aria-label="Queue" className={styles.queue}>
      <div className={rows.heading}>
        <p>
          <strong>{queue.length} queued</strong>
          {queue.some(isBeingEdited)
            ? ' · waiting until you finish the edit'
            : !busy && ' · waiting until a run finishes, or until you deliver one'}
        </p>
      </div>
      <SortableList
        label="Queued"
        noun="queued item"
        items={queue}
        idOf={({ id }) => id}
        onMove={move}
      >
        {(message, name) => <QueuedRow {...{ message, name }} index={queue.indexOf(message)} />}
      </SortableList>
    </section>
  )
}

interface Placed {
  message: QueuedMessage
  index: number
}

/** The messages behind each offer to undo, latest first, so that one Undo covers several in a row. */
const undoable = new WeakMap<object, Placed[]>()

function remove({ sessionId, store, queueStep }: DraftHandle, placed: Placed): void {
  void queueStep(async () => {
    await api.removeQueued({ sessionId, messageId: placed.message.id })
    const shown = store.getState().notice
    const removed = [placed, ...((shown && undoable.get(shown)) ?? [])]
    async function restore(): Promise<void> {
      for (const { message, index } of removed) {
        const delivery = message.delivery === 'interrupt' ? 'next_step' : message.delivery
        await api.restoreQueued({ sessionId, message, delivery, index })
      }
    }
    const notice = {
      tone: 'neutral' as const,
      message: `Removed ${plural(removed.length, 'queued message')}.`,
      action: { label: 'Undo', run: () => queueStep(restore) },
    }
    undoable.set(notice, removed)
    store.setState({ notice })
  })
}

function QueuedRow({ message, index, name }: Placed & { name: string }) {
  const draft = useDraft()
  const { sessionId, queueStep } = draft
  const { id, delivery } = message
  const host = useSessionList(({ sessions }) => sessions.get(sessionId)?.host)
  const parts = partsOfQueued(message)
  const unseen = parts.length - MAX_PARTS_SHOWN
  const retime = (time: Delivery) =>
    queueStep(() => api.setQueuedDelivery({ sessionId, messageId: id, delivery: time }))

  return (
    <>
      <div className={rows.stack}>
        {parts.slice(0, MAX_PARTS_SHOWN).map((part) => (
          <div key={part.id}>
            <PartContent {...{ part, name, host }}>
              <QueuedWords {...{ message, part, name }} />
            </PartContent>
          </div>
        ))}
        {unseen > 0 && <div className={rows.muted}>and {unseen} more</div>}
      </div>
      {!isBeingEdited(message) && (
        <>
          <Select
            quiet
            aria-label={`When to deliver ${name}`}
            value={delivery === 'interrupt' ? 'next_step' : delivery}
            options={TIMES}
            onChange={retime}
          />
          <IconButton
            size="small"
            icon={Zap}
            label={`Deliver ${name} now`}
            onClick={() => queueStep(() => api.sendQueuedNow({ sessionId, messageId: id }))}
          />
          <IconButton
            size="small"
            icon={X}
            label={`Remove ${name}`}
            onClick={() => remove(draft, { message, index })}
          />
        </>
      )}
    </>
  )
}
