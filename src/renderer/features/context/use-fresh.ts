import { useEffect, useRef } from 'react'

/** Files change unannounced: reads again when the person comes back to the window, or `cue` changes. */
export function useFresh(reload: () => void, cue?: string): void {
  const lastCue = useRef(cue)
  useEffect(() => {
    if (lastCue.current !== cue) reload()
    lastCue.current = cue
    window.addEventListener('focus', reload)
    return () => window.removeEventListener('focus', reload)
  }, [reload, cue])
}
