import '@fontsource-variable/inter/index.css'
import '@fontsource-variable/jetbrains-mono/index.css'
import { loadHosts } from './stores/hosts.ts'
import './ui/base.css'
import { flushSync } from 'react-dom'
import { createRoot, type Root } from 'react-dom/client'
import { messageOf } from '../shared/errors.ts'
import { PROTOCOL_VERSION } from '../shared/protocol/client.ts'
import { App } from './app/app.tsx'
import { carryOverReleasedWords } from './app/released-words.ts'
import { restoreView } from './app/remembered-view.ts'
import { restCaretWhenIdle } from './app/resting-caret.ts'
import { api } from './ipc/api.ts'
import { putGreeting } from './stores/greeting.ts'
import { showSession } from './stores/navigation.ts'
import { loadSessionList } from './stores/sessions.ts'
import { loadSettings } from './stores/settings.ts'
import { loadTyped } from './stores/typed.ts'
import { Fault } from './ui/boundary.tsx'
import { showError } from './ui/toast.tsx'

restCaretWhenIdle()
api.on('showSession', showSession)
api.on('engine', (event) => event.type === 'alert' && showError(event.message))

async function start(root: Root): Promise<void> {
  const [greeting, { alerts, ...view }] = await Promise.all([
    api.initialize({ version: PROTOCOL_VERSION }),
    api.getOpening(),
    loadSettings(),
    loadTyped(),
  ])
  putGreeting(greeting)
  restoreView(view)
  // The open session comes first, so that a long list of others never delays typing.
  flushSync(() => root.render(<App />))
  alerts.forEach(showError)
  await Promise.all([loadSessionList(), loadHosts()])
  await carryOverReleasedWords()
}

const container = document.getElementById('root')
if (container) {
  const root = createRoot(container)
  start(root).catch((error: unknown) =>
    root.render(<Fault title="Reprise could not start">{messageOf(error)}</Fault>),
  )
}
