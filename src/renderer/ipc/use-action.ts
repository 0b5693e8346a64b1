import { useState } from 'react'
import { messageOf } from '../../shared/errors.ts'

/** Wraps the work behind a button or a form, with what it needs to show progress and failure. */
export function useAction<Args extends unknown[]>(action: (...args: Args) => Promise<unknown>) {
  const [busy, setBusy] = useState(false)
  const [error, setError] = useState<string | null>(null)
  function run(...args: Args): void {
    if (busy) return
    setBusy(true)
    setError(null)
    action(...args)
      .catch((fault: unknown) => setError(messageOf(fault)))
      .finally(() => setBusy(false))
  }
  return { run, busy, error }
}
