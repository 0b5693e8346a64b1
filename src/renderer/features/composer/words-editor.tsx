import { type KeyboardEvent, useState } from 'react'
import { TextArea } from '../../ui/fields.tsx'
import { isKey } from '../../ui/keys.ts'
import styles from './rows.module.css'

interface WordsEditorProps {
  label: string
  placeholder?: string
  /** Read once: while it is open, the editor has the last word. */
  initial: string
  takesFocus?: boolean
  onChange?: (words: string) => void
  onEnter: (words: string) => void
  onEscape?: () => void
  onBlur?: (words: string) => void
}

function focusAtEnd(field: HTMLTextAreaElement | null): void {
  field?.focus()
  field?.setSelectionRange(field.value.length, field.value.length)
}

/** Edits a part, a clip or a queued message in place. Shift+Enter breaks the line. */
export function WordsEditor(props: WordsEditorProps) {
  const [words, setWords] = useState(props.initial)

  function onKeyDown(event: KeyboardEvent): void {
    if (isKey(event, 'Enter')) props.onEnter(words)
    else if (isKey(event, 'Escape')) props.onEscape?.()
    else return
    event.preventDefault()
  }

  return (
    <TextArea
      ref={props.takesFocus ? focusAtEnd : null}
      className={styles.editor}
      aria-label={props.label}
      placeholder={props.placeholder}
      dir="auto"
      rows={1}
      value={words}
      onChange={({ target }) => {
        setWords(target.value)
        props.onChange?.(target.value)
      }}
      onKeyDown={onKeyDown}
      onBlur={() => props.onBlur?.(words)}
    />
  )
}
