import type { ReactNode } from 'react'
import { Button } from './button.tsx'
import { Dialog } from './dialog.tsx'
import { showOverlay } from './overlays.tsx'

interface Question {
  title: string
  message: ReactNode
  /** The verb on the button that agrees. */
  action: string
  danger?: boolean
}

export function confirm({ title, message, action, danger }: Question): Promise<boolean> {
  return new Promise((resolve) => {
    showOverlay((close) => {
      const answer = (agreed: boolean) => () => {
        close()
        resolve(agreed)
      }
      const actions = (
        <>
          <Button onClick={answer(false)}>Cancel</Button>
          <Button variant={danger ? 'danger' : 'primary'} onClick={answer(true)}>
            {action}
          </Button>
        </>
      )
      return (
        <Dialog title={title} description={message} actions={actions} onClose={answer(false)} />
      )
    })
  })
}
