/** What a signal or a closed output does to a command that prints a run. */

import { failureOf } from '../../shared/errors.ts'
import type { Client } from '../../shared/protocol/client.ts'
import { EXIT } from './exit-status.ts'
import { hostName, reprise } from './target.ts'
import { remark } from './terminal.ts'

/** A launcher passes on the Ctrl+C that the terminal has already sent to both. */
const ECHO_MS = 500
/** A link that has gone silent takes much longer to be noticed. */
const SLOW_STOP_MS = 2000

/** Ctrl+C is `stop`, and all else `quit`. */
type Cause = 'stop' | 'quit'

export interface Interruption {
  /** Aborts, with the cause, when the run is to be interrupted. */
  interrupted: AbortSignal
  /** Aborts, with what to say of it, when the command is to end and leave the run alone. */
  detached: AbortSignal
  /** As if by a signal. */
  interrupt(this: void, cause: Cause): Promise<void>
  /** Call it whenever a run has begun: it stops that, if the signal came first. */
  enforce(): Promise<void>
}

/** The first signal ends things cleanly. A later Ctrl+C leaves at once, which loses nothing either. */
function onSignals(interrupt: (cause: Cause) => void, beforeExit?: () => void): void {
  let firstAt: number | undefined
  function handle(cause: Cause): void {
    firstAt ??= performance.now()
    if (cause === 'quit' || performance.now() - firstAt <= ECHO_MS) return interrupt(cause)
    beforeExit?.()
    process.exit(EXIT.interrupted)
  }
  process.on('SIGINT', () => handle('stop'))
  process.on('SIGTERM', () => handle('quit'))
  process.on('SIGHUP', () => handle('quit'))
  process.stdout.on('error', () => handle('quit'))
}

/**
 * The runs of a command's own engine end with it. A host's engine is shared, so there only Ctrl+C
 * interrupts, and only this session. A command that `onlyWatches` leaves others' runs alone.
 */
export function watchForInterruption(
  client: Client,
  sessionId: string,
  onlyWatches: boolean,
): Interruption {
  const host = hostName()
  const [interrupting, detaching] = [new AbortController(), new AbortController()]
  const notStopped = `The run may not have been stopped. To stop it: ${reprise()} stop ${sessionId}`
  let hasBegun = false
  let stopping: Promise<void> | undefined

  async function sendStop(): Promise<void> {
    const waiting = `Waiting for ${host} to stop the run. Ctrl+C again leaves without that.`
    const timer = setTimeout(() => remark('yellow', waiting), SLOW_STOP_MS)
    await client.stop({ sessionId }).catch((error: unknown) => {
      const { code, message } = failureOf(error)
      detaching.abort(code === 'link_lost' ? notStopped : `${message} ${notStopped}`)
    })
    clearTimeout(timer)
  }
  const stopOnHost = () => (stopping ??= sendStop())

  async function interrupt(cause: Cause): Promise<void> {
    if (host !== undefined && cause === 'stop' && !onlyWatches) {
      interrupting.abort(cause)
      return hasBegun ? stopOnHost() : undefined
    }
    if (host !== undefined) return detaching.abort(`Detached. Nothing was stopped on ${host}.`)
    // An answer that was given here has made it this process's run.
    if (onlyWatches && !(await client.listRuns()).includes(sessionId)) {
      return detaching.abort('Detached. Nothing was stopped.')
    }
    interrupting.abort(cause)
    await client.interruptRuns({ cause })
  }

  onSignals(
    (cause) => void interrupt(cause),
    () => host !== undefined && !onlyWatches && remark('yellow', notStopped),
  )
  return {
    interrupted: interrupting.signal,
    detached: detaching.signal,
    interrupt,
    async enforce() {
      hasBegun = true
      if (!interrupting.signal.aborted) return
      await (host === undefined ? client.interruptRuns({ cause: 'stop' }) : stopOnHost())
    },
  }
}
