import { type KeyboardEvent, type PointerEvent, useState } from 'react'
import { OnceReached } from '../features/hosts/link-line.tsx'
import { openInspector, useNavigation } from '../stores/navigation.ts'
import { Boundary } from '../ui/boundary.tsx'
import { Tabs } from '../ui/tabs.tsx'
import { Toasts } from '../ui/toast.tsx'
import styles from './app.module.css'
import { INSPECTOR_TABS } from './slots.ts'

const MIN_WIDTH = 320
const MAX_WIDTH = 1400
const KEY_STEPS: Record<string, number> = { ArrowLeft: 32, ArrowRight: -32 }

const clamp = (width: number) => Math.round(Math.min(MAX_WIDTH, Math.max(MIN_WIDTH, width)))

export function Inspector({ sessionId, wide }: { sessionId: string; wide: boolean }) {
  const chosen = useNavigation((state) => state.inspectorTab)
  const { width, handle } = useResizing()
  const tab = INSPECTOR_TABS.find(({ id }) => id === chosen) ?? INSPECTOR_TABS[0]
  if (!tab) return null
  return (
    <aside
      className={styles.inspector}
      style={wide ? undefined : { width }}
      data-wide={wide || undefined}
      aria-label="Inspector"
    >
      {!wide && <hr className={styles.resizer} aria-label="Inspector width" {...handle} />}
      <Tabs label="Inspector" tabs={INSPECTOR_TABS} value={tab.id} onChange={openInspector}>
        <Boundary key={sessionId}>
          <OnceReached>
            <tab.View sessionId={sessionId} />
          </OnceReached>
        </Boundary>
      </Tabs>
      {wide && <Toasts />}
    </aside>
  )
}

/** The width is stored when a drag ends, not at each of its steps. */
function useResizing() {
  const stored = useNavigation((state) => state.inspectorWidth)
  const [dragged, setDragged] = useState<number | null>(null)
  const width = dragged ?? stored
  const store = (inspectorWidth: number) => useNavigation.setState({ inspectorWidth })
  const handle = {
    tabIndex: 0,
    'aria-orientation': 'vertical' as const,
    'aria-valuenow': width,
    'aria-valuemin': MIN_WIDTH,
    'aria-valuemax': MAX_WIDTH,
    onKeyDown: ({ key }: KeyboardEvent) => store(clamp(width + (KEY_STEPS[key] ?? 0))),
    onPointerDown: (event: PointerEvent) => {
      event.preventDefault()
      event.currentTarget.setPointerCapture(event.pointerId)
    },
    onPointerMove: ({ currentTarget, pointerId, clientX }: PointerEvent) => {
      if (currentTarget.hasPointerCapture(pointerId)) setDragged(clamp(innerWidth - clientX))
    },
    onLostPointerCapture: () => {
      store(width)
      setDragged(null)
    },
  }
  return { width, handle }
}
