import type { ReactNode } from 'react'
import styles from './page.module.css'

/** The scrolling, centred column of a full screen. The window's header holds its title. */
export function Page({ children }: { children: ReactNode }) {
  return (
    <div className={styles.page}>
      <div className={styles.column}>{children}</div>
    </div>
  )
}

interface SectionProps {
  title: string
  description?: ReactNode
  action?: ReactNode
  children?: ReactNode
}

export function Section({ title, description, action, children }: SectionProps) {
  return (
    <section className={styles.section}>
      <div className={styles.heading}>
        <div>
          <h2>{title}</h2>
          {description && <p>{description}</p>}
        </div>
        {action}
      </div>
      {children}
    </section>
  )
}

/** A bordered group, such as a list of inline fields. */
export const Card = ({ children }: { children: ReactNode }) => (
  <div className={styles.card}>{children}</div>
)
