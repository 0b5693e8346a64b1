import { ChevronDown, ChevronRight, Ellipsis, Plus, X } from 'lucide-react'
import {
  type KeyboardEvent,
  type ReactNode,
  useEffect,
  useEffectEvent,
  useId,
  useRef,
  useState,
} from 'react'
import { VList, type VListHandle } from 'virtua'
import type { Workspace } from '../../../shared/model/session.ts'
import { workspaceKey, workspaceLabel } from '../../../shared/model/workspaces.ts'
import { useNavigation } from '../../stores/navigation.ts'
import { useSessionList } from '../../stores/sessions.ts'
import { IconButton } from '../../ui/button.tsx'
import { Menu, MenuItem } from '../../ui/menu.tsx'
import { showError } from '../../ui/toast.tsx'
import { HostTag } from '../hosts/host-tag.tsx'
import { startSession } from '../sessions/actions.tsx'
import { SessionRow } from '../sessions/session-row.tsx'
import { askToRemoveWorkspace } from '../worktrees/actions.tsx'
import { NEW_SESSION_CHOICES } from './new-session-choices.ts'
import { type Row, sidebarRows } from './rows.ts'
import styles from './sidebar.module.css'

export function SessionList({ shownId }: { shownId: string | null }) {
  const { loaded, workspaces, sessions } = useSessionList()
  const collapsed = useNavigation((state) => state.collapsed)
  const [archiveOpen, setArchiveOpen] = useState(false)
  const list = useRef<VListHandle>(null)
  const rows = sidebarRows(workspaces, [...sessions.values()], { collapsed, archiveOpen, shownId })

  const reveal = useEffectEvent((id: string | null) => {
    const index = rows.findIndex((row) => row.key === id)
    if (index >= 0) list.current?.scrollToIndex(index, { align: 'nearest' })
  })
  useEffect(() => {
    if (loaded) reveal(shownId)
  }, [shownId, loaded])

  if (rows.length === 0) {
    return <p className={styles.none}>{loaded && 'No sessions yet.'}</p>
  }

  function render(row: Row) {
    if (row.type === 'session') {
      return <SessionRow key={row.key} session={row.session} current={row.key === shownId} />
    }
    if (row.type === 'workspace') {
      return (
        <WorkspaceRow key={row.key} workspace={row.workspace} count={row.count} place={row.place} />
      )
    }
    const toggle = () => setArchiveOpen(!archiveOpen)
    return (
      <Group key={row.key} name="Archived" count={row.count} open={archiveOpen} toggle={toggle} />
    )
  }

  return (
    <VList ref={list} className={styles.list} data={rows} itemSize={31} onKeyDown={moveFocus}>
      {render}
    </VList>
  )
}

const STEPS: Record<string, number> = { ArrowDown: 1, ArrowUp: -1 }

function moveFocus(event: KeyboardEvent<HTMLElement>): void {
  const step = STEPS[event.key]
  const links = [...event.currentTarget.querySelectorAll('a')]
  const at = links.findIndex((link) => link === event.target)
  if (!step || at < 0) return
  event.preventDefault()
  links[at + step]?.focus()
}

function WorkspaceRow({
  workspace,
  count,
  place,
}: {
  workspace: Workspace
  count: number
  place: string
}) {
  const { name, host } = workspace
  const key = workspaceKey(workspace)
  const label = workspaceLabel(workspace)
  const collapsed = useNavigation((state) => state.collapsed)
  const open = !collapsed.includes(key)
  const others = collapsed.filter((other) => other !== key)
  const toggle = () => useNavigation.setState({ collapsed: open ? [...others, key] : others })
  return (
    <Group {...{ name, place, host, count, open, toggle }} hint={key}>
      <Menu
        trigger={
          <IconButton
            size="small"
            icon={Ellipsis}
            label="Folder actions"
            aria-description={label}
          />
        }
      >
        {NEW_SESSION_CHOICES.map(({ label, icon, start }) => (
          <MenuItem key={label} icon={icon} onSelect={() => start(workspace).catch(showError)}>
            {label}
          </MenuItem>
        ))}
        <MenuItem icon={X} danger onSelect={() => askToRemoveWorkspace(workspace).catch(showError)}>
          Remove from Reprise…
        </MenuItem>
      </Menu>
      <IconButton
        size="small"
        icon={Plus}
        label="Start a session here"
        aria-description={label}
        onClick={() => startSession(workspace).catch(showError)}
      />
    </Group>
  )
}

interface GroupProps {
  name: string
  /** Tells it from another of its name. */
  place?: string
  host?: string
  hint?: string
  count: number
  open: boolean
  toggle: () => void
  children?: ReactNode
}

function Group({ name, place, host, hint, count, open, toggle, children }: GroupProps) {
  const id = useId()
  return (
    <div className={styles.group}>
      <div className={styles.heading} title={hint}>
        <button
          type="button"
          aria-label="Show sessions"
          aria-describedby={id}
          aria-expanded={open}
          onClick={toggle}
        >
          {open ? <ChevronDown /> : <ChevronRight />}
        </button>
        <h2 id={id}>
          {name}
          {place && <span className={styles.above}> in {place}</span>}
        </h2>
        {host !== undefined && <HostTag host={host} />}
        {!open && count}
      </div>
      <div className={styles.actions}>{children}</div>
    </div>
  )
}
