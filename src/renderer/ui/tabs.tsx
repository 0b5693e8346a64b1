import { Tabs as Radix } from 'radix-ui'
import type { ReactNode } from 'react'
import { classes } from './classes.ts'
import styles from './tabs.module.css'

interface TabsProps {
  label: string
  tabs: readonly { id: string; label: string }[]
  value: string
  onChange: (id: string) => void
  orientation?: 'horizontal' | 'vertical'
  /** The chosen tab's panel: a flex column that scrolls. */
  children: ReactNode
}

export function Tabs(props: TabsProps) {
  const { label, tabs, value, onChange, orientation = 'horizontal', children } = props
  return (
    <Radix.Root
      className={classes(styles.tabs, styles[orientation])}
      value={value}
      onValueChange={onChange}
      orientation={orientation}
    >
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
