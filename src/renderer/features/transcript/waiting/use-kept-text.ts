import { useState } from 'react'

/**
 * Text typed in answer to a call. It outlasts a switch of session or a restart, in a slot that
 * the next call takes over.
 */
export function useKeptText(slot: string, callId: string, initial = '') {
  const mark = `${callId}\n`
  const [text, setText] = useState(() => {
    const kept = localStorage.getItem(slot)
    return kept?.startsWith(mark) ? kept.slice(mark.length) : initial
  })
  return {
    text,
    change(next: string) {
      setText(next)
      localStorage.setItem(slot, mark + next)
    },
    forget: () => localStorage.removeItem(slot),
  }
}
