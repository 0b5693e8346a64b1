/** What the window says while a host's link is down or silent: once in each place, and calmly. */

import { Hourglass, ServerOff } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { HostState } from '../../../shared/model/hosts.ts'
import { formatDelay } from '../../../shared/model/waits.ts'
import type { HostView } from '../../../shared/protocol/desktop.ts'
import { api } from '../../ipc/api.ts'
import { useHosts, useHostView, useIsReached } from '../../stores/hosts.ts'
import { Button } from '../../ui/button.tsx'
import { useHost } from '../../ui/machine.ts'
import { EmptyState } from '../../ui/status.tsx'
import { showError } from '../../ui/toast.tsx'
import { useNow } from '../../ui/use-now.ts'
import { FaultView } from './fault-view.tsx'
import styles from './hosts.module.css'

/** `children` say what follows from it here. */
function LinkLine({ host, children }: { host: HostView; children?: ReactNode }) {
  const { name, state } = host
  if (state.status === 'connected') return host.isLagging && <Lagging name={name} />
  const { fault } = state
  return (
    <section className={styles.line} aria-label={`Link to ${name}`}>
      <ServerOff aria-hidden />
      <p>
        <output>
          <strong>{fault ? `${name} cannot be reached.` : `Connecting to ${name}…`}</strong>{' '}
          {children}
        </output>{' '}
        {fault && <NextTry state={state} />}
      </p>
      {fault && <TryNow name={name} />}
      {fault && (
        // A network comes back by itself. Anything else needs the person.
        <details open={fault.kind !== 'network'}>
          <summary>Why</summary>
          <FaultView fault={fault} />
        </details>
      )}
    </section>
  )
}

const Lagging = ({ name }: { name: string }) => (
  <section className={styles.line} aria-label={`Link to ${name}`}>
    <Hourglass aria-hidden />
    <p>
      <output>
        <strong>Waiting for {name}…</strong> The link is slow or silent.
      </output>
    </p>
  </section>
)

export function NextTry({ state }: { state: HostState }) {
  const now = useNow()
  const leftMs = state.status === 'unreachable' ? state.retryAt - now : 0
  return <span role="timer">{leftMs > 0 ? `Next try in ${formatDelay(leftMs)}.` : 'Trying…'}</span>
}

export const TryNow = ({ name }: { name: string }) => (
  <Button
    size="small"
    aria-description={name}
    onClick={() => api.retryHost({ name }).catch(showError)}
  >
    Try now
  </Button>
)

/** Of the machine in view. */
export function HostLine() {
  const host = useHostView(useHost())
  return host && <LinkLine host={host} />
}

/** Above the composer. */
export function LinkBanner() {
  const host = useHostView(useHost())
  if (!host || (host.state.status === 'connected' && !host.isLagging)) return null
  return (
    <div className={styles.banner}>
      <LinkLine host={host}>Runs go on there, and your messages wait here.</LinkLine>
    </div>
  )
}

/** For a screen that covers all machines. */
export function Unreached({ children }: { children: string }) {
  return useHosts().map((host) => (
    <LinkLine key={host.name} host={host}>
      {children}
    </LinkLine>
  ))
}

/** Stands in for what has to be read from the machine in view, while that is away. */
export function NotReached() {
  const host = useHost()
  if (useIsReached(host)) return null
  return <EmptyState title={`This is on ${host}`}>It shows as soon as the link is up.</EmptyState>
}

/** Holds its children back until they can be read. From then on they stay, whatever the link does. */
export function OnceReached({ children }: { children: ReactNode }) {
  const isReached = useIsReached(useHost())
  const [wasReached, setWasReached] = useState(isReached)
  if (isReached && !wasReached) setWasReached(true)
  return wasReached ? children : <NotReached />
}
