import { GripVertical } from 'lucide-react'
import {
  type DragEvent,
  type KeyboardEvent,
  type ReactElement,
  type RefObject,
  useEffect,
  useRef,
  useState,
} from 'react'
import { Virtualizer, type VirtualizerHandle } from 'virtua'
import { classes } from '../../ui/classes.ts'
import { isKey } from '../../ui/keys.ts'
import styles from './rows.module.css'

const ROW_HEIGHT = 34

interface SortableListProps<Item> {
  label: string
  /** What one item is called: "part". */
  noun: string
  items: readonly Item[]
  idOf: (item: Item) => string
  /** The item at `from` is to take the place of the one at `to`. */
  onMove: (from: number, to: number) => void
  children: (item: Item, name: string) => ReactElement
}

/* oxlint-disable jsx-a11y/prefer-tag-over-role -- the virtual list puts its own elements between */
/** Rows that are reordered by dragging their handle, or by the arrow keys on it. */
export function SortableList<Item>(props: SortableListProps<Item>) {
  const { label, noun, items, idOf, onMove, children } = props
  const list = useRef<VirtualizerHandle>(null)
  const [drag, setDrag] = useState<{ from: number; to: number } | null>(null)
  useRevealAdded(list, items.length)

  function onKeyDown(event: KeyboardEvent, from: number): void {
    const to = isKey(event, 'ArrowUp') ? from - 1 : isKey(event, 'ArrowDown') ? from + 1 : -1
    if (to < 0 || to >= items.length) return
    event.preventDefault()
    onMove(from, to)
    list.current?.scrollToIndex(to, { align: 'nearest' })
  }

  function onDragStart(event: DragEvent, from: number): void {
    event.dataTransfer.setDragImage(event.currentTarget.parentElement ?? event.currentTarget, 8, 16)
    event.dataTransfer.effectAllowed = 'move'
    setDrag({ from, to: from })
  }

  const dropTarget = (to: number) =>
    drag && {
      onDragOver(event: DragEvent) {
        event.preventDefault()
        if (to !== drag.to) setDrag({ ...drag, to })
      },
      onDrop: () => onMove(drag.from, to),
    }

  const dropMark = (index: number) =>
    index === drag?.to && index !== drag.from && (index < drag.from ? styles.above : styles.below)

  return (
    <div role="list" aria-label={label} className={styles.list}>
      <Virtualizer
        ref={list}
        data={items}
        itemSize={ROW_HEIGHT}
        keepMounted={drag ? [drag.from] : []}
      >
        {(item, index) => (
          <div
            key={idOf(item)}
            role="listitem"
            aria-posinset={index + 1}
            aria-setsize={items.length}
            className={classes(styles.row, dropMark(index))}
            {...dropTarget(index)}
          >
            <button
              type="button"
              className={styles.handle}
              aria-label={`Move ${noun} ${index + 1}`}
              title="Drag, or press the up and down arrows"
              draggable
              onDragStart={(event) => onDragStart(event, index)}
              onDragEnd={() => setDrag(null)}
              onKeyDown={(event) => onKeyDown(event, index)}
            >
              <GripVertical aria-hidden />
            </button>
            {children(item, `${noun} ${index + 1}`)}
          </div>
        )}
      </Virtualizer>
    </div>
  )
}

function useRevealAdded(list: RefObject<VirtualizerHandle | null>, count: number): void {
  const shown = useRef(count)
  useEffect(() => {
    if (count > shown.current) list.current?.scrollToIndex(count - 1, { align: 'end' })
    shown.current = count
  }, [list, count])
}
