/** Words typed for a request or a queued message that went away before they were used. */

import { useEffect } from 'react'
import {
  FIELDS,
  fieldsOfAsk,
  partsOfQueued,
  type TypedWords,
  wordsOf,
} from '../../../shared/model/drafts.ts'
import type { Entry } from '../../../shared/model/entries.ts'
import { askIdOf, type QueuedMessage } from '../../../shared/model/session.ts'
import type { Transcript } from '../../../shared/model/transcript.ts'
import { oneLine } from '../../../shared/text.ts'
import { api } from '../../ipc/api.ts'
import { useQuery } from '../../ipc/use-query.ts'
import { useTranscript } from '../../stores/transcripts.ts'
import { setTyped } from '../../stores/typed.ts'
import { Button } from '../../ui/button.tsx'
import { Callout } from '../../ui/status.tsx'
import { useDraft, useDraftState } from './draft.ts'
import styles from './composer.module.css'

const KINDS: Record<string, string> = {
  answer: 'Your answer',
  plan: 'Your edit of the plan',
  rules: 'Your edit of a rule',
  queued: 'Your edit of a queued message',
} satisfies Record<keyof typeof FIELDS, string>

/** The fields that are on the screen, as one text that is the same until they change. */
function openFields({ session, queue }: Transcript): string {
  const askId = askIdOf(session)
  return JSON.stringify([
    ...(askId ? fieldsOfAsk(askId) : []),
    ...queue.flatMap(({ id, editing = [] }) => editing.map((partId) => FIELDS.queued(id, partId))),
  ])
}

/** Whether the words got there all the same, as when a link dropped before the host could say so. */
function areAmong(
  items: readonly (Entry | QueuedMessage)[],
  field: string,
  words: string,
): boolean {
  const bare = (text: string) => text.replace(/\s+/g, ' ').trim()
  const areSame = (other: unknown) => bare([other].flat().join('\n')) === bare(words)
  return items.some((item) => {
    if ('kind' in item && item.kind !== 'user') {
      const answers = item.kind === 'decision' && field.endsWith(`:${item.callId}`)
      return answers && Object.values(item.answer).some(areSame)
    }
    if (!field.startsWith(FIELDS.queued(item.id, ''))) return false
    return partsOfQueued(item).map(wordsOf).some(areSame)
  })
}

/** A host may have taken the words in an entry that is too far back to be loaded. */
const isInDoubt = ({ session, entries }: Transcript) =>
  session.host !== undefined && (entries[0]?.position ?? 1) > 1

export function LeftWords({ sessionId }: { sessionId: string }) {
  const open = useTranscript(sessionId, openFields)
  // Read afresh when a field goes: the commit that took it away has usually used its words too.
  return open && <Offers key={open} sessionId={sessionId} open={JSON.parse(open)} />
}

function Offers({ sessionId, open }: { sessionId: string; open: string[] }) {
  const { data = [] } = useQuery('listTypedWords', { sessionId }, { topics: ['typed'], sessionId })
  const opening = useDraftState((state) => state.opening)
  const shown = [...open, ...opening]
  const left = data.filter(({ field, words }) => words.trim() && !shown.includes(field))
  return (
    <div className={styles.notice}>
      {left.map((typed) => (
        <Offer key={typed.field} {...typed} />
      ))}
    </div>
  )
}

function Offer({ field, words }: TypedWords) {
  const { sessionId, store, type, step } = useDraft()
  const kind = KINDS[field.slice(0, field.indexOf(':'))]
  const arrived = useTranscript(sessionId, ({ entries }) => areAmong(entries, field, words))
  // These are not forgotten yet: they may be the first key in an editor that another window is opening.
  const isQueued = useTranscript(sessionId, ({ queue }) => areAmong(queue, field, words))
  const inDoubt = useTranscript(sessionId, isInDoubt)
  useEffect(() => {
    if (kind && arrived) void setTyped({ sessionId, field }, null)
  }, [kind, arrived, sessionId, field])
  if (!kind || arrived || isQueued) return null
  const discard = () => setTyped({ sessionId, field }, null)
  function take(): void {
    const text = [store.getState().text, words].filter(Boolean).join('\n\n')
    type(text)
    void step(() => api.setDraftText({ sessionId, text: store.getState().text }).then(discard))
  }
  const actions = (
    <>
      <Button size="small" onClick={take}>
        Put in the box
      </Button>
      <Button size="small" variant="ghost" onClick={discard}>
        Discard
      </Button>
    </>
  )
  return (
    <Callout action={actions}>
      {kind} {inDoubt ? 'may not have arrived' : 'was not sent'}: “{oneLine(words, 60)}”
    </Callout>
  )
}
