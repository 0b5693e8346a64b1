import {
  type ComponentType,
  lazy,
  type RefObject,
  Suspense,
  useEffect,
  useRef,
  useState,
} from 'react'
import { useStore } from 'zustand'
import { asksQuestion, awaitsChildren, canStop } from '../../../shared/model/session-state.ts'
import { api } from '../../ipc/api.ts'
import { useCommand } from '../../stores/commands.ts'
import { useSessionList, useStateIs } from '../../stores/sessions.ts'
import { useTranscript } from '../../stores/transcripts.ts'
import { classes } from '../../ui/classes.ts'
import { isKey } from '../../ui/keys.ts'
import { UntilChip } from '../checks/until.tsx'
import { EditorChip } from '../context/editor-chip.tsx'
import { ProgramChip } from '../context/program-chip.tsx'
import { DraftContext, openDraft, useDraft } from './draft.ts'
import { useFileDrop } from './intake.ts'
import { LeftWords } from './left-words.tsx'
import { MessageBox } from './message-box.tsx'
import { Notice } from './notice.tsx'
import { LoopChip } from './options/loop-chip.tsx'
import { Parts } from './parts/parts.tsx'
import { Toolbar } from './toolbar.tsx'
import { Clips } from './voice/clips.tsx'
import styles from './composer.module.css'

/** What else goes with a message, shown under its text. Each renders nothing while it has no news. */
const COMPOSER_CHIPS: ComponentType<{ sessionId: string }>[] = [
  UntilChip,
  EditorChip,
  ProgramChip,
  LoopChip,
]

const Parcels = lazy(() => import('./queue/parcels.tsx'))
const Queue = lazy(() => import('./queue/queue.tsx'))

export function Composer({ sessionId }: { sessionId: string }) {
  const [draft] = useState(() => openDraft(sessionId))
  const loaded = useStore(draft.store, (state) => state.loaded)
  const hasQueue = useTranscript(sessionId, ({ queue }) => queue.length > 0)
  const host = useSessionList(({ sessions }) => sessions.get(sessionId)?.host)
  const isAsked = useStateIs(sessionId, (state) =>
    awaitsChildren(state) ? state.asking : state.status === 'paused',
  )
  useEffect(() => draft.follow(), [draft])

  // There is no box until the stored draft is in it, so an empty one can never replace that draft.
  return (
    <DraftContext value={draft}>
      <div className={styles.composer} data-yields={isAsked || undefined}>
        <Suspense>{hasQueue && <Queue sessionId={sessionId} />}</Suspense>
        <Suspense>{loaded && host !== undefined && <Parcels host={host} />}</Suspense>
        {loaded && <LeftWords sessionId={sessionId} />}
        <Notice />
        {loaded && <Card />}
      </div>
    </DraftContext>
  )
}

function Card() {
  const draft = useDraft()
  const { sessionId } = draft
  const box = useRef<HTMLTextAreaElement>(null)
  const isDropping = useFileDrop(draft)
  const busy = useStateIs(sessionId, canStop)
  const answers = useStateIs(sessionId, asksQuestion)
  const focus = () => box.current?.focus()
  useCommand('focusComposer', focus)
  useFirstFocus(box)
  useEscapeToStop(box, busy)

  return (
    <section aria-label="Composer" className={classes(styles.card, isDropping && styles.dropping)}>
      <Parts onDone={focus} />
      <Clips onDone={focus} />
      <MessageBox box={box} busy={busy} answers={answers} />
      <div className={styles.chips}>
        {COMPOSER_CHIPS.map((Chip, index) => (
          <Chip key={index} sessionId={sessionId} />
        ))}
      </div>
      <Toolbar busy={busy} onDone={focus} />
    </section>
  )
}

const FIELDS = 'input, textarea, select, [role=dialog], [role=menu]'

/** Puts the caret after the draft, unless the person is typing somewhere else already. */
function useFirstFocus(box: RefObject<HTMLTextAreaElement | null>): void {
  useEffect(() => {
    const field = box.current
    field?.setSelectionRange(field.value.length, field.value.length)
    if (!document.activeElement?.closest(FIELDS)) field?.focus()
  }, [box])
}

/** In any other field or popup, Escape has a meaning of its own. */
function useEscapeToStop(box: RefObject<HTMLTextAreaElement | null>, stoppable: boolean): void {
  const { sessionId, fail } = useDraft()
  useEffect(() => {
    if (!stoppable) return
    const onKeyDown = (event: KeyboardEvent) => {
      const { target, defaultPrevented } = event
      const elsewhere =
        target !== box.current && target instanceof Element && target.closest(FIELDS)
      if (isKey(event, 'Escape') && !defaultPrevented && !elsewhere) {
        api.stop({ sessionId }).catch(fail)
      }
    }
    window.addEventListener('keydown', onKeyDown)
    return () => window.removeEventListener('keydown', onKeyDown)
  }, [box, stoppable, sessionId, fail])
}
