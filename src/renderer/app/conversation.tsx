import { useEffect } from 'react'
import { isChild } from '../../shared/model/session.ts'
import { ChildBar } from '../features/children/child-bar.tsx'
import { Composer } from '../features/composer/composer.tsx'
import { TrustBanner } from '../features/context/trust-banner.tsx'
import { Welcome } from '../features/first-run/welcome.tsx'
import { LinkBanner } from '../features/hosts/link-line.tsx'
import { RemovedBanner } from '../features/providers/removed-banner.tsx'
import { TranscriptView } from '../features/transcript/transcript-view.tsx'
import { api } from '../ipc/api.ts'
import { useSessionList } from '../stores/sessions.ts'
import { useSettingsStore } from '../stores/settings.ts'
import { Boundary } from '../ui/boundary.tsx'
import { showUnlessAway } from '../ui/toast.tsx'

/** Until there is a model, the ways to one stand in for an empty transcript. */
export function Conversation({ sessionId }: { sessionId: string }) {
  const ready = useSettingsStore(({ access }) => access?.ready)
  const unused = useSessionList(({ sessions }) => {
    const session = sessions.get(sessionId)
    return session?.tally.promptAt === 0 && session.options.provider === null
  })
  const child = useSessionList(({ sessions }) => {
    const session = sessions.get(sessionId)
    return session && isChild(session) ? session : undefined
  })
  useReportInView(sessionId)
  return (
    <>
      <TrustBanner sessionId={sessionId} />
      <Boundary>
        {unused && ready === false ? <Welcome /> : <TranscriptView sessionId={sessionId} />}
      </Boundary>
      {!child && <RemovedBanner sessionId={sessionId} />}
      <LinkBanner />
      {child ? <ChildBar session={child} /> : <Composer sessionId={sessionId} />}
    </>
  )
}

/** The conversation in the focused window counts as read, and raises no notification. */
function useReportInView(sessionId: string): void {
  useEffect(() => {
    const report = (inView: boolean) =>
      void api.setInView({ sessionId: inView ? sessionId : null }).catch(showUnlessAway)
    const shown = new AbortController()
    window.addEventListener('focus', () => report(true), { signal: shown.signal })
    window.addEventListener('blur', () => report(false), { signal: shown.signal })
    report(document.hasFocus())
    return () => {
      shown.abort()
      report(false)
    }
  }, [sessionId])
}
