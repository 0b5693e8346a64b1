import { Tabs as Radix } from 'radix-ui'
import type { ReactNode } from 'react'
import styles from './tabs.module.css'

interface TabsProps {
  label: string
  tabs: readonly { id: string; label: string }[]
  value: string
  onChange: (id: string) => void
  /** The chosen tab's panel: a flex column that scrolls. */
  children: ReactNode
}

export function Tabs(props: TabsProps) {
  const { label, tabs, value, onChange, children } = props
  return (
    <Radix.Root className={styles.tabs} value={value} onValueChange={onChange}>
      <Radix.List className={styles.list} aria-label={label}>
        {tabs.map((tab) => (
          <Radix.Trigger key={tab.id} className={styles.tab} value={tab.id}>
            {tab.label}
          </Radix.Trigger>
        ))}
      </Radix.List>
      <Radix.Content key={value} className={styles.panel} value={value}>
        {children}
      </Radix.Content>
    </Radix.Root>
  )
}
