/** The end of the transcript: what the session is doing, or what it waits for. */

import { CirclePause, Hourglass, Timer } from 'lucide-react'
import { memo, useState } from 'react'
import { type Child, describeChildEnd } from '../../../../shared/model/children.ts'
import type { Pause } from '../../../../shared/model/session-state.ts'
import { askIdOf, elicitationOf } from '../../../../shared/model/session.ts'
import type { Transcript } from '../../../../shared/model/transcript.ts'
import { forWindow } from '../../../../shared/setting-labels.ts'
import { api } from '../../../ipc/api.ts'
import { useSession } from '../../../stores/sessions.ts'
import { useTranscript } from '../../../stores/transcripts.ts'
import { Button } from '../../../ui/button.tsx'
import { Spinner } from '../../../ui/status.tsx'
import { showError } from '../../../ui/toast.tsx'
import { useNow } from '../../../ui/use-now.ts'
import { useIsHeld } from '../../children/use-activity.ts'
import { Line } from '../views/line.tsx'
import { AskCard } from './ask-card.tsx'
import { ChildrenNeeds } from './children-needs.tsx'
import { ElicitationCard } from './elicitation-card.tsx'
import { PauseView } from './pause-view.tsx'
import { WaitView } from './wait-view.tsx'

/** When the next attempt is due, while a run waits to retry. */
function retryDue({ entries, live }: Transcript): number | null {
  const last = entries.findLast((entry) =>
    entry.kind === 'notice' ? entry.notice.type !== 'job_ended' : entry.kind !== 'side_request',
  )
  const waits = !live.reply && last?.kind === 'notice'
  return waits && last.notice.type === 'retry' ? last.at + last.notice.delayMs : null
}

export const StateView = memo(({ sessionId }: { sessionId: string }) => {
  const state = useTranscript(sessionId, ({ session }) => session.state)
  const provider = useTranscript(sessionId, ({ session }) => session.options.provider) ?? null
  const askId = useTranscript(sessionId, ({ session }) => askIdOf(session)) ?? ''
  const child = useTranscript(sessionId, ({ session }) => session.child)
  const asks = useTranscript(sessionId, ({ session }) => elicitationOf(session))
  const due = useTranscript(sessionId, retryDue)
  const isHeld = useIsHeld(useSession(child ? sessionId : null))
  if (!state || state.status === 'idle') return null
  if (asks) return <ElicitationCard key={asks.id} sessionId={sessionId} asks={asks} />
  if (state.status !== 'paused') {
    return due ? <Countdown key={due} sessionId={sessionId} due={due} /> : <Working />
  }
  if (state.reason === 'approval') {
    const { callId, ask, later } = state
    return <AskCard key={askId} {...{ sessionId, askId, callId, ask, later }} />
  }
  if (isHeld) return <Line icon={Hourglass}>It goes on when you resume its parent.</Line>
  if (state.reason === 'waiting') {
    return <WaitView key={state.until} sessionId={sessionId} wait={state} />
  }
  return (
    <>
      <ChildrenNeeds sessionId={sessionId} />
      {state.reason === 'children' && !state.stalled && <Working />}
      {state.reason !== 'children' && child && <ChildPause pause={state} child={child} />}
      {state.reason !== 'children' && state.reason !== 'queued' && !child && (
        <PauseView key={state.message} sessionId={sessionId} provider={provider} pause={state} />
      )}
    </>
  )
})

/** Every way on is its parent's, so it has no buttons. */
function ChildPause({ pause, child: { outcome } }: { pause: Pause; child: Child }) {
  if (pause.reason === 'queued') return <Line icon={Hourglass}>{pause.message}</Line>
  if (!outcome) {
    return <Line icon={CirclePause}>{forWindow(pause.message)} It goes on with its parent.</Line>
  }
  const cause = outcome === 'error' || outcome === 'loop' ? ` ${forWindow(pause.message)}` : ''
  return <Line icon={CirclePause}>{`This sub-agent ${describeChildEnd(outcome)}.${cause}`}</Line>
}

const Working = () => (
  <output aria-label="Working">
    <Spinner />
  </output>
)

function Countdown({ sessionId, due }: { sessionId: string; due: number }) {
  const seconds = Math.ceil((due - useNow()) / 1000)
  const [hurried, setHurried] = useState(false)
  if (seconds <= 0 || hurried) return <Working />
  const hurry = () => api.retryNow({ sessionId }).then(() => setHurried(true), showError)
  return (
    <Line icon={Timer} actions={<Button onClick={hurry}>Retry now</Button>}>
      <span role="timer">Retrying in {seconds} s</span>
    </Line>
  )
}
