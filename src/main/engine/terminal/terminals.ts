import { existsSync } from 'node:fs'
import { UserError } from '../../../shared/errors.ts'
import type { TerminalEvent } from '../../../shared/protocol/events.ts'
import type { TerminalSize } from '../../../shared/protocol/tools.ts'
import { announce, type Core } from '../core/core.ts'
import { childEnvironment } from '../system/child-environment.ts'
import type { Terminal } from './pty.ts'

const QUIET_MS = 500
/** Each announcement has every view of the files read them again. */
const ANNOUNCE_EVERY_MS = 3000

interface View {
  sessionId: string
  send(event: TerminalEvent): void
  /** Aborts when the view's client goes away without detaching. */
  gone: AbortSignal
  /** False until it has been sent the replay, which holds all earlier output. */
  joined?: boolean
}

export type Terminals = ReturnType<typeof createTerminals>

/** The person's own shell in each session's folder. It outlives the views that show it. */
export function createTerminals(core: Core) {
  const terminals = new Map<string, Terminal>()
  const folders = new Map<string, string>()
  const views = new Map<string, View>()
  let quiet: NodeJS.Timeout | undefined
  let mayAnnounceAt = 0

  core.on((event) => {
    if (event.type === 'session_removed') terminals.get(event.sessionId)?.close()
    if (event.type !== 'session') return
    // A shell must not stay behind in a folder that its session has left.
    const { id, folder } = event.session
    if ((folders.get(id) ?? folder) === folder) return
    terminals.get(id)?.close()
    forget(id, 0)
  })

  function forget(sessionId: string, code: number): void {
    terminals.delete(sessionId)
    folders.delete(sessionId)
    broadcast(sessionId, { type: 'exit', code })
  }

  function broadcast(sessionId: string, event: TerminalEvent): void {
    for (const [viewId, view] of views) {
      if (view.gone.aborted) views.delete(viewId)
      else if (view.joined && view.sessionId === sessionId) view.send(event)
    }
  }

  /** A shell that falls quiet may have ended a command, and no step tells what that changed. */
  function announceOnceQuiet(): void {
    clearTimeout(quiet)
    quiet = setTimeout(
      () => {
        mayAnnounceAt = performance.now() + ANNOUNCE_EVERY_MS
        void announce(core, 'files')
      },
      Math.max(QUIET_MS, mayAnnounceAt - performance.now()),
    )
  }

  async function terminalOf(sessionId: string, size: TerminalSize): Promise<Terminal> {
    const [{ openTerminal }, { folder }, env] = await Promise.all([
      import('./pty.ts'),
      core.store.getSession(sessionId),
      childEnvironment(core.env, core.settings(), core.alert),
    ])
    const running = terminals.get(sessionId)
    if (running) return running
    if (!existsSync(folder)) throw new UserError(`${folder} no longer exists: restore it first.`)
    // One that was left behind may take a moment to end, and is heard no more.
    const isCurrent = () => terminals.get(sessionId) === terminal
    const terminal: Terminal = openTerminal({
      folder,
      env,
      size,
      onOutput(text) {
        if (!isCurrent()) return
        broadcast(sessionId, { type: 'output', text })
        announceOnceQuiet()
      },
      onExit: (code) => isCurrent() && forget(sessionId, code),
    })
    terminals.set(sessionId, terminal)
    folders.set(sessionId, folder)
    return terminal
  }

  return {
    async attach(viewId: string, view: View, size: TerminalSize): Promise<void> {
      views.set(viewId, view)
      const terminal = await terminalOf(view.sessionId, size)
      view.send({ type: 'replay', text: terminal.replay() })
      view.joined = true
      terminal.resize(size)
    },
    detach: (viewId: string) => views.delete(viewId),
    get: (sessionId: string) => terminals.get(sessionId),
    count: () => terminals.size,
    close() {
      clearTimeout(quiet)
      for (const terminal of terminals.values()) terminal.close()
      terminals.clear()
    },
  }
}
