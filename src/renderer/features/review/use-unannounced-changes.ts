import { useEffect } from 'react'
import { useCatalogue } from '../../stores/sessions.ts'

/**
 * The engine announces the changes of its own runs. The person's are made while this window is behind
 * another, and a run on the command line shows only in the session's state.
 */
export function useUnannouncedChanges(sessionId: string, reload: () => void): void {
  useEffect(() => {
    window.addEventListener('focus', reload)
    const unsubscribe = useCatalogue.subscribe((now, before) => {
      const [next, last] = [now, before].map(
        ({ sessions }) => sessions.get(sessionId)?.state.status,
      )
      if (next && next !== last) reload()
    })
    return () => {
      window.removeEventListener('focus', reload)
      unsubscribe()
    }
  }, [sessionId, reload])
}
