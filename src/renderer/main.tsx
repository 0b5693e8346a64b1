import '@fontsource-variable/inter/index.css'
import '@fontsource-variable/jetbrains-mono/index.css'
import './ui/base.css'
import { flushSync } from 'react-dom'
import { createRoot, type Root } from 'react-dom/client'
import { messageOf } from '../shared/errors.ts'
import { App } from './app/app.tsx'
import { restoreView } from './app/remembered-view.ts'
import { restCaretWhenIdle } from './app/resting-caret.ts'
import { api, onPush } from './ipc/api.ts'
import { showSession } from './stores/navigation.ts'
import { loadCatalogue } from './stores/sessions.ts'
import { loadSettings } from './stores/settings.ts'
import { useUserFolder } from './stores/user-folder.ts'
import { Fault } from './ui/boundary.tsx'
import { showError } from './ui/toast.tsx'

restCaretWhenIdle()
onPush('showSession', showSession)
onPush('engine', (event) => event.type === 'alert' && showError(event.message))

async function start(root: Root): Promise<void> {
  const [{ alerts, userFolder, ...view }] = await Promise.all([api.getOpening(), loadSettings()])
  useUserFolder.setState(userFolder)
  restoreView(view)
  // The open session comes first, so that a long list of others never delays typing.
  flushSync(() => root.render(<App />))
  alerts.forEach(showError)
  await loadCatalogue()
}

const container = document.getElementById('root')
if (container) {
  const root = createRoot(container)
  start(root).catch((error: unknown) =>
    root.render(<Fault title="Reprise could not start">{messageOf(error)}</Fault>),
  )
}
