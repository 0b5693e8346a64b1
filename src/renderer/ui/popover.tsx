import { Popover as Radix } from 'radix-ui'
import type { ReactElement, ReactNode } from 'react'
import { ignoreWhileComposing } from './dialog.tsx'
import styles from './popup.module.css'

interface PopoverProps extends Pick<Radix.PopoverProps, 'open' | 'onOpenChange'> {
  trigger: ReactElement
  label: string
  align?: 'start' | 'end'
  children: ReactNode
}

export function Popover({ trigger, label, align = 'end', children, ...state }: PopoverProps) {
  return (
    <Radix.Root {...state}>
      <Radix.Trigger asChild>{trigger}</Radix.Trigger>
      <Radix.Portal>
        <Radix.Content
          className={styles.popover}
          aria-label={label}
          align={align}
          sideOffset={6}
          collisionPadding={8}
          onEscapeKeyDown={ignoreWhileComposing}
        >
          {children}
        </Radix.Content>
      </Radix.Portal>
    </Radix.Root>
  )
}
