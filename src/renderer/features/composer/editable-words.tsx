import { Pencil } from 'lucide-react'
import { useRef, useState } from 'react'
import { flushSync } from 'react-dom'
import { oneLine } from '../../../shared/text.ts'
import { IconButton } from '../../ui/button.tsx'
import { classes } from '../../ui/classes.ts'
import styles from './rows.module.css'
import { WordsEditor } from './words-editor.tsx'

interface EditableWordsProps {
  /** What the words belong to: "part 2". */
  name: string
  /** What they are: "Caption". */
  kind: string
  words: string
  /** Shown in place of no words. */
  placeholder: string
  onSave: (words: string) => void
  /** Otherwise every key saves. That is wrong for words which could be sent at any moment. */
  savesAtEnd?: boolean
}

/** One line of text that opens, whole, for editing. Escape takes the edit back. */
export function EditableWords(props: EditableWordsProps) {
  const { name, kind, words, placeholder, onSave, savesAtEnd } = props
  const [before, setBefore] = useState<string | null>(null)
  const opener = useRef<HTMLButtonElement>(null)
  const open = () => setBefore(words)

  function end(final: string): void {
    if (final !== words || final !== before) onSave(final)
    setBefore(null)
  }

  function endByKey(final: string): void {
    flushSync(() => end(final))
    opener.current?.focus()
  }

  if (before !== null) {
    return (
      <WordsEditor
        takesFocus
        label={`${kind} of ${name}`}
        initial={before}
        onChange={savesAtEnd ? undefined : onSave}
        onEnter={endByKey}
        onEscape={() => endByKey(before)}
        // A switch to another window is no end of the edit.
        onBlur={(final) => document.hasFocus() && end(final)}
      />
    )
  }
  return (
    <>
      <span
        role="presentation"
        className={classes(styles.words, styles.editable, !words && styles.muted)}
        dir="auto"
        onClick={open}
      >
        {oneLine(words, 200) || placeholder}
      </span>
      <IconButton ref={opener} size="small" icon={Pencil} label={`Edit ${name}`} onClick={open} />
    </>
  )
}
