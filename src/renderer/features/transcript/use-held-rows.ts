import { useEffect, useEffectEvent, useState } from 'react'
import type { Row } from './rows/row.ts'

/** A longer selection keeps only its ends. */
const MAX_HELD = 300

function keyOfRowAround(node: Node | null | undefined): string | undefined {
  const element = node instanceof Element ? node : node?.parentElement
  return element?.closest<HTMLElement>('[data-row]')?.dataset.row
}

/** The indexes of the rows that are selected, and so must stay in the page when out of view. */
export function useHeldRows(rows: readonly Row[], onSelect: () => void): number[] {
  const [ends, setEnds] = useState<[string?, string?]>([])
  const update = useEffectEvent(() => {
    const selection = getSelection()
    const range = selection?.type === 'Range' ? selection : null
    const [anchor, focus] = [keyOfRowAround(range?.anchorNode), keyOfRowAround(range?.focusNode)]
    if (anchor === ends[0] && focus === ends[1]) return
    setEnds([anchor, focus])
    if (anchor) onSelect()
  })
  useEffect(() => {
    const listener = () => update()
    document.addEventListener('selectionchange', listener)
    return () => document.removeEventListener('selectionchange', listener)
  }, [])

  const indexes = ends
    .map((key) => rows.findIndex((row) => row.key === key))
    .filter((at) => at >= 0)
  const [first, last] = [Math.min(...indexes), Math.max(...indexes)]
  if (indexes.length === 0 || last - first > MAX_HELD) return indexes
  return Array.from({ length: last - first + 1 }, (_, offset) => first + offset)
}
