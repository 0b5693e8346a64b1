import { useEffect } from 'react'
import { Composer } from '../features/composer/composer.tsx'
import { TrustBanner } from '../features/context/trust-banner.tsx'
import { Welcome } from '../features/first-run/welcome.tsx'
import { TranscriptView } from '../features/transcript/transcript-view.tsx'
import { api } from '../ipc/api.ts'
import { useCatalogue } from '../stores/sessions.ts'
import { useSettingsStore } from '../stores/settings.ts'
import { Boundary } from '../ui/boundary.tsx'
import { showError } from '../ui/toast.tsx'

/** Until there is a model, the ways to one stand in for an empty transcript. */
export function Conversation({ sessionId }: { sessionId: string }) {
  const ready = useSettingsStore(({ access }) => access?.ready)
  const unused = useCatalogue(({ sessions }) => {
    const session = sessions.get(sessionId)
    return session?.tally.promptAt === 0 && session.options.provider === null
  })
  useMarkRead(sessionId)
  useNoteInView(sessionId)
  return (
    <>
      <TrustBanner sessionId={sessionId} />
      <Boundary>
        {unused && !ready ? <Welcome /> : <TranscriptView sessionId={sessionId} />}
      </Boundary>
      <Composer sessionId={sessionId} />
    </>
  )
}

function useMarkRead(sessionId: string): void {
  const unread = useCatalogue(({ sessions }) => sessions.get(sessionId)?.unread)
  useEffect(() => {
    if (!unread) return
    const markRead = () => void api.updateSession(sessionId, { unread: false }).catch(showError)
    if (document.hasFocus()) return markRead()
    window.addEventListener('focus', markRead, { once: true })
    return () => window.removeEventListener('focus', markRead)
  }, [sessionId, unread])
}

/** No notification is raised for the conversation in the focused window. */
function useNoteInView(sessionId: string): void {
  useEffect(() => {
    api.noteConversation(sessionId).catch(showError)
    return () => void api.noteConversation(null).catch(showError)
  }, [sessionId])
}
