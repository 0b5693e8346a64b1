import { CircleAlert, Info, LoaderCircle, type LucideIcon } from 'lucide-react'
import type { ReactNode } from 'react'
import { classes } from './classes.ts'
import styles from './status.module.css'

export type Tone = 'neutral' | 'accent' | 'success' | 'warning' | 'danger'

interface EmptyStateProps {
  icon?: LucideIcon
  title: string
  /** What to do next. */
  children?: ReactNode
  action?: ReactNode
}

export function EmptyState({ icon: Icon, title, children, action }: EmptyStateProps) {
  return (
    <div className={styles.empty}>
      {Icon && <Icon aria-hidden />}
      <strong>{title}</strong>
      {children && <p>{children}</p>}
      {action && <div className={styles.action}>{action}</div>}
    </div>
  )
}

/** A boxed message in the flow of a screen. */
export function Callout(props: { tone?: Tone; action?: ReactNode; children: ReactNode }) {
  const { tone = 'neutral', action, children } = props
  return (
    <div
      className={classes(styles.callout, styles[tone])}
      role={tone === 'danger' ? 'alert' : undefined}
    >
      {tone === 'danger' || tone === 'warning' ? <CircleAlert /> : <Info />}
      <div>{children}</div>
      {action}
    </div>
  )
}

export function Badge({ tone = 'neutral', children }: { tone?: Tone; children: ReactNode }) {
  return <span className={classes(styles.badge, styles[tone])}>{children}</span>
}

/** Only for work that is under way: an idle window animates nothing. */
export const Spinner = () => <LoaderCircle className={styles.spinner} aria-hidden />
