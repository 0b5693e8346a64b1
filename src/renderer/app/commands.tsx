import { useEffect } from 'react'
import { COMMAND_IDS, COMMANDS } from '../../shared/commands.ts'
import { showImport } from '../features/import/open.tsx'
import { addFolder, addHostAndFolder, newSession, runDemo } from '../features/sessions/actions.tsx'
import { useSessionCommands } from '../features/sessions/session-commands.ts'
import { toggleTerminal } from '../features/terminal/focus.ts'
import { api, useNotification } from '../ipc/api.ts'
import { runCommand, useCommand, useHandlers } from '../stores/commands.ts'
import { openScreen, openSettings, useNavigation } from '../stores/navigation.ts'
import { isKey } from '../ui/keys.ts'
import { showError } from '../ui/toast.tsx'
import { showPalette } from './palette.tsx'
import { usePanes } from './panes.ts'

/** Carries out the window's own commands, and brings all commands in from keys and native menus. */
export function Commands() {
  const panes = usePanes()
  const hasSession = useNavigation((state) => state.sessionId !== null)
  const available = useHandlers()

  useCommand('newSession', newSession)
  useCommand('addFolder', addFolder)
  useCommand('addHost', addHostAndFolder)
  useCommand('runDemo', runDemo)
  useCommand('import', showImport)
  useCommand('palette', showPalette)
  useCommand('settings', openSettings)
  useCommand('overview', () => openScreen('overview'))
  useCommand('search', () => openScreen('search'))
  useCommand('cost', () => openScreen('cost'))
  useCommand('toggleSidebar', panes.toggleSidebar)
  useCommand('toggleInspector', panes.toggleInspector, hasSession)
  useCommand('terminal', toggleTerminal, hasSession)
  useSessionCommands()

  useNotification('command', (id) => isInDialog() || runCommand(id))

  useEffect(() => {
    window.addEventListener('keydown', onKeyDown)
    return () => window.removeEventListener('keydown', onKeyDown)
  }, [])

  useEffect(() => {
    api.enableCommands({ commandIds: [...available.keys()] }).catch(showError)
  }, [available])

  return null
}

const isInDialog = () => Boolean(document.activeElement?.closest('[role="dialog"]'))

function onKeyDown(event: KeyboardEvent): void {
  if (event.defaultPrevented || isInDialog()) return
  const id = COMMAND_IDS.find((candidate) => {
    const { keys } = COMMANDS[candidate]
    return keys && isKey(event, keys)
  })
  if (id) {
    // On macOS this also keeps the menu's own accelerator from running it again.
    event.preventDefault()
    void runCommand(id)
  } else if (isKey(event, 'Escape') && useNavigation.getState().screen) {
    if (!document.querySelector('select:open')) openScreen(null)
  }
}
