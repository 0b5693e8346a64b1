import { Sidebar } from '../features/sidebar/sidebar.tsx'
import { useNavigation } from '../stores/navigation.ts'
import { useSessionList } from '../stores/sessions.ts'
import { Boundary } from '../ui/boundary.tsx'
import { Machine } from '../ui/machine.ts'
import { Overlays } from '../ui/overlays.tsx'
import { Toasts } from '../ui/toast.tsx'
import { TooltipProvider } from '../ui/tooltip.tsx'
import styles from './app.module.css'
import { Centre } from './centre.tsx'
import { Commands } from './commands.tsx'
import { Header } from './header.tsx'
import { Inspector } from './inspector.tsx'
import { usePanes } from './panes.ts'

export function App() {
  const sessionId = useNavigation((state) => state.sessionId)
  const exists = useSessionList(({ sessions }) => sessionId !== null && sessions.has(sessionId))
  const openId = exists ? sessionId : null
  const hasScreen = useNavigation((state) => state.screen !== null)
  const host = useSessionList(({ sessions }) => sessions.get(sessionId ?? '')?.host)
  const panes = usePanes()

  return (
    <Boundary>
      <TooltipProvider delayDuration={500} disableHoverableContent>
        <Machine value={hasScreen ? undefined : host}>
          <div className={styles.app}>
            <Header />
            <div className={styles.panes}>
              {panes.sidebar && <Sidebar />}
              <main className={styles.centre} inert={panes.wide}>
                {!panes.wide && <Toasts below={hasScreen} />}
                <Centre sessionId={openId} />
              </main>
              {panes.inspector && openId && <Inspector sessionId={openId} wide={panes.wide} />}
            </div>
          </div>
        </Machine>
        <Overlays />
        <Commands />
      </TooltipProvider>
    </Boundary>
  )
}
