import { X } from 'lucide-react'
import { awaitingTrust, describeItems, seenOf } from '../../../shared/model/trust.ts'
import { api } from '../../ipc/api.ts'
import { useFresh, useQuery } from '../../ipc/use-query.ts'
import { useSessionList } from '../../stores/sessions.ts'
import { Button, IconButton } from '../../ui/button.tsx'
import { useHost } from '../../ui/machine.ts'
import { Callout } from '../../ui/status.tsx'
import { showError } from '../../ui/toast.tsx'
import { reviewTrust } from './dialogs.tsx'
import { PersonalBanner } from './personal-banner.tsx'
import styles from './context.module.css'

export function TrustBanner({ sessionId }: { sessionId: string }) {
  const workspace = useSessionList(({ sessions }) => sessions.get(sessionId)?.workspace)
  const status = useSessionList(({ sessions }) => sessions.get(sessionId)?.state.status)
  return workspace && <Banner workspace={workspace} cue={status} />
}

function Banner({ workspace, cue }: { workspace: string; cue?: string }) {
  const host = useHost()
  const { data, reload } = useQuery('reviewWorkspace', { workspace }, { topics: ['trust'], host })
  useFresh(reload, cue)
  if (!data) return null
  // One question at a time.
  if (data.dismissed) return <PersonalBanner />
  const waiting = awaitingTrust(data)
  const changed = waiting.some((item) => item.status === 'changed')
  const dismiss = () =>
    api
      .at(host)
      .dismissTrust({ workspace, seen: seenOf(waiting) })
      .catch(showError)
  const actions = (
    <>
      <Button size="small" onClick={() => reviewTrust({ path: workspace, host })}>
        Review…
      </Button>
      <IconButton size="small" icon={X} label="Not now" onClick={dismiss} />
    </>
  )
  return (
    <section className={styles.banner} aria-label="Workspace trust">
      <Callout action={actions}>
        {changed
          ? 'Changed since you trusted this workspace'
          : 'Off until you trust this workspace'}
        : {describeItems(waiting)}.
      </Callout>
    </section>
  )
}
