import {
  AppWindow,
  Archive,
  ArchiveRestore,
  Braces,
  Ellipsis,
  FileText,
  FolderOpen,
  Pencil,
  Trash2,
} from 'lucide-react'
import type { Session } from '../../../shared/model/session.ts'
import { api } from '../../ipc/api.ts'
import { IconButton } from '../../ui/button.tsx'
import { Menu, MenuItem, MenuSeparator } from '../../ui/menu.tsx'
import { showError } from '../../ui/toast.tsx'
import { revealFolder } from '../hosts/actions.tsx'
import { askToDeleteSession } from '../worktrees/actions.tsx'
import { exportSession, renameSession, toggleArchived } from './actions.tsx'

interface SessionMenuProps {
  session: Session
  label: string
  size?: 'small'
  open?: boolean
  onOpenChange?: (open: boolean) => void
}

export function SessionMenu({ session, label, size, ...state }: SessionMenuProps) {
  return (
    <Menu trigger={<IconButton icon={Ellipsis} label={label} size={size} />} {...state}>
      <MenuItem icon={Pencil} onSelect={() => renameSession(session)}>
        Rename…
      </MenuItem>
      <MenuItem
        icon={AppWindow}
        onSelect={() => api.openInWindow({ sessionId: session.id }).catch(showError)}
      >
        Open in its own window
      </MenuItem>
      <MenuItem icon={FolderOpen} onSelect={() => revealFolder(session).catch(showError)}>
        {session.host === undefined ? 'Show its folder' : 'Copy its folder’s path'}
      </MenuItem>
      <MenuSeparator />
      <MenuItem
        icon={FileText}
        onSelect={() => exportSession(session, 'markdown').catch(showError)}
      >
        Export as Markdown…
      </MenuItem>
      <MenuItem icon={Braces} onSelect={() => exportSession(session, 'json').catch(showError)}>
        Export as JSON…
      </MenuItem>
      {!session.child && (
        <>
          <MenuSeparator />
          <MenuItem
            icon={session.archived ? ArchiveRestore : Archive}
            onSelect={() => toggleArchived(session).catch(showError)}
          >
            {session.archived ? 'Restore' : 'Archive'}
          </MenuItem>
          <MenuItem
            icon={Trash2}
            danger
            onSelect={() => askToDeleteSession(session).catch(showError)}
          >
            Delete…
          </MenuItem>
        </>
      )}
    </Menu>
  )
}
