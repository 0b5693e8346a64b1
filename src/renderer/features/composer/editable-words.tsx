import { useRef, useState } from 'react'
import { flushSync } from 'react-dom'
import { oneLine } from '../../../shared/text.ts'
import { classes } from '../../ui/classes.ts'
import styles from './rows.module.css'
import { WordsEditor } from './words-editor.tsx'

interface EditableWordsProps {
  label: string
  words: string
  /** Shown in place of no words. */
  placeholder?: string
  onSave: (words: string) => void
  /** Otherwise every key saves. That is wrong for words which could be sent at any moment. */
  savesAtEnd?: boolean
}

/** One line of text that opens, whole, for editing. Escape takes the edit back. */
export function EditableWords(props: EditableWordsProps) {
  const { label, words, placeholder, onSave, savesAtEnd } = props
  const [before, setBefore] = useState<string | null>(null)
  const opener = useRef<HTMLButtonElement>(null)

  function end(final: string): void {
    if (final !== words || final !== before) onSave(final)
    setBefore(null)
  }

  function endByKey(final: string): void {
    flushSync(() => end(final))
    opener.current?.focus()
  }

  if (before === null) {
    return (
      <button
        ref={opener}
        type="button"
        className={classes(styles.words, !words && styles.muted)}
        title="Edit"
        dir="auto"
        onClick={() => setBefore(words)}
      >
        {oneLine(words, 200) || placeholder}
      </button>
    )
  }
  return (
    <WordsEditor
      takesFocus
      label={label}
      initial={before}
      onChange={savesAtEnd ? undefined : onSave}
      onEnter={endByKey}
      onEscape={() => endByKey(before)}
      // A switch to another window is no end of the edit.
      onBlur={(final) => document.hasFocus() && end(final)}
    />
  )
}
