import { useEffect, useRef, useState } from 'react'
import { FIELDS, wordsOf } from '../../../../shared/model/drafts.ts'
import type { QueuedMessage } from '../../../../shared/model/session.ts'
import { api } from '../../../ipc/api.ts'
import { useTyped } from '../../../stores/typed.ts'
import { Button } from '../../../ui/button.tsx'
import { useDraft } from '../draft.ts'
import { ClosedWords, labelOf, type NamedPart } from '../editable-words.tsx'
import { WordsEditor } from '../words-editor.tsx'

/** The editor is open in every window and across a restart, and the message waits for it. */
export function QueuedWords({ message, ...named }: NamedPart & { message: QueuedMessage }) {
  const { sessionId, store, queueStep } = useDraft()
  const { part } = named
  const target = { sessionId, messageId: message.id, partId: part.id }
  const field = FIELDS.queued(message.id, part.id)
  const typed = useTyped({ sessionId, field }, wordsOf(part))
  // It opens before the engine knows, so that no key is lost.
  const [opening, setOpening] = useState(false)
  const isHeld = message.editing?.includes(part.id) ?? false
  if (opening && isHeld) setOpening(false)
  const isOpen = opening || isHeld
  useEffect(() => {
    if (!opening) return
    store.setState((state) => ({ opening: [...state.opening, field] }))
    return () =>
      store.setState((state) => ({ opening: state.opening.filter((it) => it !== field) }))
  }, [opening, store, field])
  const opener = useRef<HTMLButtonElement>(null)
  const closedHere = useRef(false)
  useEffect(() => {
    if (!isOpen && closedHere.current) opener.current?.focus()
    closedHere.current = false
  }, [isOpen])

  function open(): void {
    setOpening(true)
    void queueStep(() => api.setQueuedEditing({ ...target, editing: true }))
  }

  const closeBy = (call: () => Promise<void>) => () => {
    closedHere.current = true
    void queueStep(() => call().then(() => setOpening(false)))
  }
  const save = closeBy(() => api.editQueuedPart({ ...target, words: typed.text }))
  const cancel = closeBy(() => api.setQueuedEditing({ ...target, editing: false }))

  if (!isOpen) return <ClosedWords {...named} ref={opener} onOpen={open} />
  return (
    <>
      <WordsEditor
        takesFocus={opening}
        label={labelOf(named)}
        typed={typed}
        onEnter={save}
        onEscape={cancel}
      />
      <Button size="small" variant="primary" onClick={save}>
        Save
      </Button>
      <Button size="small" variant="ghost" onClick={cancel}>
        Cancel
      </Button>
    </>
  )
}
