import { api } from '../../ipc/api.ts'
import { useSessionList } from '../../stores/sessions.ts'
import { useIsRemoved } from '../../stores/settings.ts'
import { Button } from '../../ui/button.tsx'
import { useHost } from '../../ui/machine.ts'
import { Callout } from '../../ui/status.tsx'
import { showError } from '../../ui/toast.tsx'
import { openProvider } from './actions.tsx'
import { ModelMenu } from './model-menu.tsx'
import styles from './providers.module.css'

/** Says, before a message is sent, that the session's provider is gone. */
export function RemovedBanner({ sessionId }: { sessionId: string }) {
  const host = useHost()
  const provider = useSessionList(({ sessions }) => sessions.get(sessionId)?.options.provider)
  if (!useIsRemoved(provider) || !provider) return null
  const actions = (
    <>
      <ModelMenu
        provider={provider}
        label="Choose another model"
        size="small"
        onPick={(choice) => api.switchModel({ sessionId, ...choice }).catch(showError)}
      />
      <Button size="small" onClick={() => openProvider(host, provider)}>
        Add it again
      </Button>
    </>
  )
  return (
    <section className={styles.banner} aria-label="Removed provider">
      <Callout tone="warning" action={actions}>
        This session’s provider, {provider}, has been removed.
      </Callout>
    </section>
  )
}
