import { useEffect } from 'react'

/** The engine reports the agent's changes. The person's own are made while this window is behind another. */
export function useReloadOnFocus(reload: () => void): void {
  useEffect(() => {
    window.addEventListener('focus', reload)
    return () => window.removeEventListener('focus', reload)
  }, [reload])
}
