import { ChevronRight } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { LongText } from '../../ui/long-text.tsx'
import styles from './context.module.css'

export function Group(props: { title: string; aside?: ReactNode; children: ReactNode }) {
  return (
    <section className={styles.group} aria-label={props.title}>
      <header>
        <h2>{props.title}</h2>
        {props.aside}
      </header>
      {props.children}
    </section>
  )
}

interface RowProps {
  name: string
  gist?: string
  aside?: ReactNode
  children: ReactNode
}

/** One line that opens to its detail, which is not built until then. */
export function Row({ name, gist, aside, children }: RowProps) {
  const [open, setOpen] = useState(false)
  return (
    <details className={styles.row} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <ChevronRight aria-hidden />
        <span className={styles.name}>{name}</span>
        <span className={styles.gist}>{gist}</span>
        {aside}
      </summary>
      {open && <div className={styles.detail}>{children}</div>}
    </details>
  )
}

export const Hint = ({ children }: { children: ReactNode }) => (
  <p className={styles.hint}>{children}</p>
)

export const Figure = ({ children }: { children: ReactNode }) => (
  <span className={styles.figure}>{children}</span>
)

export const Verbatim = ({ text }: { text: string }) => (
  <pre className={styles.text}>
    <LongText text={text} />
  </pre>
)
