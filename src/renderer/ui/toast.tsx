import { CircleAlert, Info, X } from 'lucide-react'
import { create } from 'zustand'
import { isLinkFailure, messageOf } from '../../shared/errors.ts'
import { Button, IconButton } from './button.tsx'
import styles from './toast.module.css'

interface ToastOptions {
  /** An error stays until it is dismissed. */
  tone?: 'info' | 'error'
  action?: { label: string; run: () => void }
}

type Toast = ToastOptions & { message: string }

const SHOWN_MS = 6000
const MAX_TOASTS = 4

const useToasts = create<Toast[]>(() => [])

const dismiss = (gone: Toast) =>
  useToasts.setState((all) => all.filter((shown) => shown !== gone), true)

export function toast(message: string, options: ToastOptions = {}): void {
  const added = { message, ...options }
  useToasts.setState(
    (all) => [added, ...all.filter((shown) => shown.message !== message)].slice(0, MAX_TOASTS),
    true,
  )
  if (options.tone !== 'error') setTimeout(() => dismiss(added), SHOWN_MS)
}

/** For the end of a promise that nothing else waits on: `.catch(showError)`. */
export const showError = (error: unknown): void => toast(messageOf(error), { tone: 'error' })

/** For what the person did not ask for. That a host is away is said once, by its own line. */
export function showUnlessAway(error: unknown): void {
  if (!isLinkFailure(error)) showError(error)
}

/** `below` is for content that starts at the top, which a toast above it would move. */
export function Toasts({ below }: { below?: boolean }) {
  return (
    <div className={styles.toasts} data-below={below || undefined} aria-live="polite">
      {useToasts().map((shown) => (
        <ToastCard key={shown.message} shown={shown} />
      ))}
    </div>
  )
}

function ToastCard({ shown }: { shown: Toast }) {
  const { message, tone, action } = shown
  const act = () => {
    dismiss(shown)
    action?.run()
  }
  return (
    <div className={styles.toast} role={tone === 'error' ? 'alert' : 'status'}>
      {tone === 'error' ? <CircleAlert className={styles.error} /> : <Info />}
      <p>{message}</p>
      {action && (
        <Button size="small" onClick={act}>
          {action.label}
        </Button>
      )}
      <IconButton size="small" icon={X} label="Dismiss" onClick={() => dismiss(shown)} />
    </div>
  )
}
