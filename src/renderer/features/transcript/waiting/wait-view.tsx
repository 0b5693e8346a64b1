/** A session that waits for its server: why, until when, and the two ways to end that. */

import { Hourglass } from 'lucide-react'
import { formatDelay, formatDue, headlineOf, type Wait } from '../../../../shared/model/waits.ts'
import { forWindow } from '../../../../shared/setting-labels.ts'
import { api } from '../../../ipc/api.ts'
import { Button } from '../../../ui/button.tsx'
import { showError } from '../../../ui/toast.tsx'
import { useNow } from '../../../ui/use-now.ts'
import { Indented, Line } from '../views/line.tsx'
import styles from './card.module.css'

interface WaitProps {
  sessionId: string
  wait: Wait & { message: string }
}

export function WaitView({ sessionId, wait: { cause, until, message } }: WaitProps) {
  const leftMs = until - useNow()
  const actions = (
    <>
      <Button onClick={() => api.retryNow({ sessionId }).catch(showError)}>Try now</Button>
      <Button onClick={() => api.stop({ sessionId }).catch(showError)}>Stop</Button>
    </>
  )
  return (
    <div>
      <Line icon={Hourglass} actions={actions}>
        <span className={styles.headline}>{headlineOf(cause)}.</span>{' '}
        <span role="timer">
          {leftMs > 0 ? `Goes on at ${formatDue(until)}, in ${formatDelay(leftMs)}.` : 'Going on…'}
        </span>
      </Line>
      <Indented>
        <p className={styles.cause}>{forWindow(message)}</p>
      </Indented>
    </div>
  )
}
