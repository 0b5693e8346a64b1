/** Why a session has paused, with the ways on from there. */

import {
  Anchor,
  ArrowLeftRight,
  Ban,
  CircleAlert,
  CirclePause,
  FlaskConical,
  Gauge,
  Repeat,
} from 'lucide-react'
import type { ReactNode } from 'react'
import { raisedLimit } from '../../../../shared/model/limits.ts'
import type { Pause } from '../../../../shared/model/session-state.ts'
import type { Tally } from '../../../../shared/model/session.ts'
import { forWindow } from '../../../../shared/setting-labels.ts'
import { plural } from '../../../../shared/text.ts'
import { api } from '../../../ipc/api.ts'
import { useAction } from '../../../ipc/use-action.ts'
import { openSettings } from '../../../stores/navigation.ts'
import { useSession } from '../../../stores/sessions.ts'
import { useIsRemoved, useProviderAccess } from '../../../stores/settings.ts'
import { Button } from '../../../ui/button.tsx'
import { LongText } from '../../../ui/long-text.tsx'
import { useHost } from '../../../ui/machine.ts'
import { Callout } from '../../../ui/status.tsx'
import { openProvider } from '../../providers/actions.tsx'
import { FaultText } from '../../providers/fault-text.tsx'
import { providerLabel } from '../../providers/labels.ts'
import { type ModelChoice, ModelMenu } from '../../providers/model-menu.tsx'
import { locateFolder } from '../../worktrees/actions.tsx'
import { Line, Scroller } from '../views/line.tsx'
import { Card } from './card.tsx'
import styles from './card.module.css'

interface PauseProps {
  sessionId: string
  provider: string | null
  pause: Exclude<Pause, { reason: 'approval' | 'waiting' | 'children' | 'queued' }>
}

type Step = () => Promise<unknown>

function raiseLabel({ limit, value }: Extract<Pause, { limit: string }>, tally: Tally): string {
  const raised = raisedLimit(limit, value, tally)
  if (raised === value * 2) return 'Double the limit and continue'
  const amount =
    limit === 'maxSessionCostUsd'
      ? `$${raised.toFixed(2)}`
      : plural(raised, limit === 'sessionTimeoutSecs' ? 'second' : 'turn')
  return `Raise the limit to ${amount} and continue`
}

export function PauseView({ sessionId, provider, pause }: PauseProps) {
  const { run, error } = useAction((step: Step) => step())
  const host = useHost()
  const tally = useSession(sessionId)?.tally
  const message = forWindow(pause.message)
  const resume = () => api.resume({ sessionId })
  const switchTo = (choice: ModelChoice) => api.switchModel({ sessionId, ...choice }).then(resume)
  const goOnWith = (model: string) => () => switchTo({ model, provider })
  const way = (label: string, step: Step, variant: 'primary' | 'secondary' = 'secondary') => (
    <Button key={label} variant={variant} onClick={() => run(step)}>
      {label}
    </Button>
  )
  const resumeButton = way('Resume', resume, 'primary')
  const otherModel = (
    <ModelMenu
      key="model"
      label="Try another model"
      provider={provider}
      onPick={(choice) => run(() => switchTo(choice))}
    />
  )

  // After a switch that was undone, the provider at fault is not the session's.
  const atFault = 'provider' in pause && pause.provider !== undefined ? pause.provider : provider
  const mend = async () => openProvider(host, atFault)
  const isRemoved = useIsRemoved(provider)
  const lacksKey = useProviderAccess(provider)?.ready === false
  const settingsCure = lacksKey
    ? way('Add a key', mend)
    : way('Open settings', async () => openSettings())

  const remedies = {
    key: way('Check the key', mend),
    provider: [way(`Edit ${providerLabel(atFault)}`, mend), otherModel],
    // The banner of a removed provider has the cure.
    settings: !isRemoved && settingsCure,
    model: otherModel,
    folder: way('Locate folder…', () => locateFolder(sessionId, host)),
    plain_text: way('Go on from plain text', () => api.continueAsPlainText({ sessionId })),
  }

  function content(): ReactNode {
    switch (pause.reason) {
      case 'interrupted':
        return (
          <Line icon={CirclePause} actions={resumeButton}>
            {message}
          </Line>
        )
      case 'error':
        return (
          <Line
            icon={CircleAlert}
            tone="danger"
            actions={[resumeButton, pause.remedy && remedies[pause.remedy]].flat()}
          >
            <FaultText message={message} />
          </Line>
        )
      case 'refusal':
        return (
          <Line icon={Ban} tone="warning" actions={[resumeButton, otherModel]}>
            {message}
          </Line>
        )
      case 'hook':
        return (
          <Line icon={Anchor} tone="warning" actions={!pause.isFinal && resumeButton}>
            {pause.message}
          </Line>
        )
      case 'check_failed': {
        const drop = () => api.updateSession({ sessionId, options: { until: null } })
        return (
          <Line
            icon={FlaskConical}
            tone="warning"
            actions={[resumeButton, way('Go on without the check', () => drop().then(resume))]}
          >
            {message}
          </Line>
        )
      }
      case 'model_switched': {
        const ways = [
          way('Continue on this model', goOnWith(pause.to), 'primary'),
          way('Switch back', goOnWith(pause.from)),
        ]
        return (
          <Line icon={ArrowLeftRight} tone="warning" actions={ways}>
            {message}
          </Line>
        )
      }
      case 'loop': {
        const unwatched = () =>
          api.updateSession({ sessionId, options: { loopDetection: false } }).then(resume)
        return (
          <Card icon={Repeat} title="The agent seems to be going in circles">
            <p>{pause.evidence.description} Say what to try instead, or let it go on.</p>
            <Scroller code>
              <LongText text={pause.evidence.sample} />
            </Scroller>
            <div className={styles.actions}>
              {way('Continue', resume, 'primary')}
              {way('Turn off loop detection for this session', unwatched)}
            </div>
          </Card>
        )
      }
      default: {
        const raise = way(
          tally ? raiseLabel(pause, tally) : '',
          () => api.raiseLimit({ sessionId }),
          'primary',
        )
        return (
          <Line
            icon={Gauge}
            tone="warning"
            actions={pause.limit === 'maxTurns' ? resumeButton : raise}
          >
            {message}
          </Line>
        )
      }
    }
  }

  return (
    <>
      {content()}
      {error && <Callout tone="danger">{error}</Callout>}
    </>
  )
}
