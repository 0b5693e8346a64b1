/** An xterm.js screen that is joined to a session's shell. */

import '@xterm/xterm/css/xterm.css'
import { FitAddon } from '@xterm/addon-fit'
import { Terminal } from '@xterm/xterm'
import { COMMANDS } from '../../../shared/commands.ts'
import { isLinkFailure } from '../../../shared/errors.ts'
import { createSpillway } from '../../../shared/spillway.ts'
import { api } from '../../ipc/api.ts'
import { hostOf } from '../../stores/sessions.ts'
import { openAddress } from '../../ui/host-address.tsx'
import { isKey } from '../../ui/keys.ts'
import { showError, toast } from '../../ui/toast.tsx'
import { takeFocusRequest } from './focus.ts'

/** Past this, output comes faster than it can be drawn, and Ctrl+C would show ever later. */
const MAX_UNDRAWN_CHARS = 500_000

export interface ScreenEvents {
  onExit(code: number): void
  onError(error: unknown): void
}

/** Gives the function that removes the screen again. The shell goes on. */
export function mountScreen(host: HTMLElement, sessionId: string, events: ScreenEvents) {
  const viewId = crypto.randomUUID()
  const terminal = new Terminal({
    fontFamily: getComputedStyle(host).fontFamily,
    fontSize: 12,
    lineHeight: 1.2,
    scrollback: 5000,
    minimumContrastRatio: 4.5,
    theme: themeOf(host),
    linkHandler: {
      activate: (_, url) => void openAddress(url, hostOf(sessionId)).catch(showError),
    },
  })
  const fit = new FitAddon()
  terminal.loadAddon(fit)
  terminal.open(host)
  terminal.attachCustomKeyEventHandler((event) => isForShell(event, terminal))
  fit.fit()
  // A click gives its tab the focus only after this has run.
  const focusing = setTimeout(() => takeFocusRequest() && terminal.focus())

  let undrawn = 0
  const newSpillway = () => createSpillway(() => undrawn <= MAX_UNDRAWN_CHARS, draw)
  let output = newSpillway()
  function draw(text: string): void {
    undrawn += text.length
    terminal.write(text, () => {
      undrawn -= text.length
      output.drain()
    })
  }

  // Old output may hold questions to the terminal, whose answers would now be typed at the prompt.
  let replaying = false
  const stopListening = api.on('terminal', ({ viewId: target, event }) => {
    if (target !== viewId) return
    if (event.type === 'exit') return events.onExit(event.code)
    if (event.type === 'output') return output.push(event.text)
    // A replay includes what was still held back.
    output = newSpillway()
    replaying = event.text !== ''
    terminal.write(event.text, () => (replaying = false))
  })

  const attached = api
    .attachTerminal({ sessionId, viewId, size: { cols: terminal.cols, rows: terminal.rows } })
    .catch(events.onError)
  const whenAttached = (action: () => Promise<void>) =>
    void attached.then(action).catch(showFailure)
  terminal.onData(
    (input) => replaying || whenAttached(() => api.typeInTerminal({ sessionId, input })),
  )
  terminal.onResize((size) => whenAttached(() => api.resizeTerminal({ sessionId, size })))

  const sizes = new ResizeObserver(() => fit.fit())
  sizes.observe(host)
  const scheme = matchMedia('(prefers-color-scheme: dark)')
  const repaint = () => (terminal.options.theme = themeOf(host))
  scheme.addEventListener('change', repaint)

  return () => {
    scheme.removeEventListener('change', repaint)
    clearTimeout(focusing)
    sizes.disconnect()
    stopListening()
    terminal.dispose()
    void api.detachTerminal({ viewId })
  }
}

function showFailure(error: unknown): void {
  if (isLinkFailure(error)) toast('The link is down: terminal input is not sent.')
  else showError(error)
}

function isForShell(event: KeyboardEvent, terminal: Terminal): boolean {
  if (isKey(event, 'Ctrl+Shift+C')) {
    if (event.type === 'keydown') api.copyText({ text: terminal.getSelection() }).catch(showError)
    return false
  }
  // The shell takes Tab, so these are the keyboard's ways out.
  const { terminal: toggle, nextSession, previousSession } = COMMANDS
  return ![toggle, nextSession, previousSession].some(({ keys }) => keys && isKey(event, keys))
}

/** xterm.js cannot read `light-dark()`, so the host wears the tokens and the browser resolves them. */
function themeOf(host: HTMLElement) {
  const { color, backgroundColor, caretColor } = getComputedStyle(host)
  return {
    foreground: color,
    background: backgroundColor,
    cursor: caretColor,
    cursorAccent: backgroundColor,
    selectionBackground: 'rgba(125, 135, 225, 0.35)',
  }
}
