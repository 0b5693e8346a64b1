import { ArrowLeft, Command, PanelLeft, PanelRight } from 'lucide-react'
import { useEffect } from 'react'
import { COMMANDS } from '../../shared/commands.ts'
import { DEMO, type Session } from '../../shared/model/session.ts'
import { HostTag } from '../features/hosts/host-tag.tsx'
import { SessionMenu } from '../features/sessions/session-menu.tsx'
import { runCommand } from '../stores/commands.ts'
import { openScreen, type Screen, useNavigation } from '../stores/navigation.ts'
import { titleOf, useSession } from '../stores/sessions.ts'
import { Boundary } from '../ui/boundary.tsx'
import { IconButton } from '../ui/button.tsx'
import { Badge } from '../ui/status.tsx'
import { usePanes } from './panes.ts'
import { HEADER_ITEMS } from './slots.ts'
import styles from './header.module.css'

export function Header() {
  const screen = useNavigation((state) => state.screen)
  const session = useSession(useNavigation((state) => state.sessionId))
  const panes = usePanes()
  const title = screen ? COMMANDS[screen].label : session && titleOf(session)

  useEffect(() => {
    document.title = title ? `${title} – Reprise` : 'Reprise'
  }, [title])

  return (
    <header className={styles.header}>
      <div className={panes.sidebar ? styles.overSidebar : styles.start}>
        <IconButton
          icon={PanelLeft}
          label="Sidebar"
          keys={COMMANDS.toggleSidebar.keys}
          aria-expanded={panes.sidebar}
          onClick={panes.toggleSidebar}
        />
        {panes.sidebar && <span className={styles.name}>Reprise</span>}
      </div>
      <div className={styles.place}>
        {screen && <ScreenTitle screen={screen} />}
        {!screen && session && <SessionTitle session={session} />}
        {!screen && !session && <h1 className={styles.title}>Welcome</h1>}
      </div>
      <IconButton
        icon={Command}
        label={COMMANDS.palette.label}
        keys={COMMANDS.palette.keys}
        onClick={() => runCommand('palette')}
      />
      {!screen && session && (
        <>
          <SessionMenu session={session} label="Session actions" />
          <IconButton
            icon={PanelRight}
            label="Inspector"
            keys={COMMANDS.toggleInspector.keys}
            aria-expanded={panes.inspector}
            onClick={panes.toggleInspector}
          />
        </>
      )}
    </header>
  )
}

function ScreenTitle({ screen }: { screen: Screen }) {
  return (
    <>
      <IconButton icon={ArrowLeft} label="Back" keys="Escape" onClick={() => openScreen(null)} />
      <h1 className={styles.title}>{COMMANDS[screen].label}</h1>
    </>
  )
}

function SessionTitle({ session }: { session: Session }) {
  return (
    <>
      <h1 className={styles.title}>{titleOf(session)}</h1>
      {session.host !== undefined && <HostTag host={session.host} />}
      {session.options.provider === DEMO && <Badge tone="warning">Scripted demo</Badge>}
      {session.child && <Badge>Sub-agent</Badge>}
      {session.archived && <Badge>Archived</Badge>}
      {HEADER_ITEMS.map((Item, index) => (
        <Boundary key={`${session.id} ${index}`}>
          <Item sessionId={session.id} />
        </Boundary>
      ))}
    </>
  )
}
