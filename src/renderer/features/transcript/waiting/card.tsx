import type { LucideIcon } from 'lucide-react'
import type { ReactNode } from 'react'
import styles from './card.module.css'

interface CardProps {
  icon: LucideIcon
  title: string
  hint?: string
  children: ReactNode
}

/** Something that only the person can decide. It never takes the focus: they may be typing. */
export function Card({ icon: Icon, title, hint, children }: CardProps) {
  return (
    <section className={styles.card} aria-label={title}>
      <header>
        <Icon aria-hidden />
        <h2>{title}</h2>
        {hint && <span>{hint}</span>}
      </header>
      {children}
    </section>
  )
}
