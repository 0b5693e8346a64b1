import { useEffect, useState } from 'react'
import type { DraftHandle } from './draft.ts'
import { takeFiles } from './intake.ts'

const holdsFiles = (event: DragEvent) => event.dataTransfer?.types.includes('Files') === true

/** Takes files dropped anywhere in the window, and says whether some are over it now. */
export function useFileDrop(draft: DraftHandle): boolean {
  const [isOver, setOver] = useState(false)
  useEffect(() => {
    const listening = new AbortController()
    const on = (name: 'dragover' | 'dragleave' | 'drop', handle: (event: DragEvent) => void) =>
      window.addEventListener(name, (event) => holdsFiles(event) && handle(event), listening)

    on('dragover', (event) => {
      event.preventDefault()
      setOver(true)
    })
    on('dragleave', (event) => setOver(event.relatedTarget !== null))
    on('drop', (event) => {
      event.preventDefault()
      setOver(false)
      takeFiles(draft, [...(event.dataTransfer?.files ?? [])])
    })
    return () => listening.abort()
  }, [draft])
  return isOver
}
