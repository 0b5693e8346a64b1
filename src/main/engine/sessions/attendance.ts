/**
 * Which sessions a command is looking after. That lasts as long as the command, so none of it is
 * stored: a session that was unattended asks again once a person opens it. Children are looked
 * after together with their head.
 */

import { headOf } from '../../../shared/model/children.ts'
import type { FileLock } from '../store/file-lock.ts'
import { tryAttendance } from './ownership.ts'

export interface Attendance {
  /** Until `gone` aborts. `unattended` says that there is nobody to ask. */
  attend(sessionId: string, unattended: boolean, gone: AbortSignal): void
  isUnattended(sessionId: string): boolean
  attends(sessionId: string): boolean
  /**
   * Whether this process may go on with a waiting session by itself, and so with its own keys. A
   * command may for the session that it attends, and the app for any that no command attends.
   */
  mayTakeUp(sessionId: string): boolean
}

interface Terms {
  /** Whether each said `unattended`, by its `gone`. A server may have several for one session. */
  clients: Map<AbortSignal, boolean>
  lock: FileLock | null
}

export function createAttendance(
  home: string,
  resident: boolean,
  runsUnattended: (sessionId: string) => boolean,
): Attendance {
  const attended = new Map<string, Terms>()
  return {
    attend(id, unattended, gone) {
      const sessionId = headOf(id)
      if (gone.aborted) return
      const terms = attended.get(sessionId) ?? {
        clients: new Map(),
        lock: tryAttendance(home, sessionId),
      }
      if (terms.clients.has(gone)) return
      attended.set(sessionId, terms)
      terms.clients.set(gone, unattended)
      gone.addEventListener('abort', () => {
        terms.clients.delete(gone)
        if (terms.clients.size > 0) return
        terms.lock?.release()
        attended.delete(sessionId)
      })
    },
    isUnattended: (sessionId) =>
      runsUnattended(sessionId) ||
      [...(attended.get(headOf(sessionId))?.clients.values() ?? [])].includes(true),
    attends: (sessionId) => attended.has(headOf(sessionId)),
    mayTakeUp(id) {
      const sessionId = headOf(id)
      const terms = attended.get(sessionId)
      if (terms) {
        // Another command may have held it then, or the app for a look.
        terms.lock ??= tryAttendance(home, sessionId)
        return true
      }
      const lock = resident ? tryAttendance(home, sessionId) : null
      lock?.release()
      return lock !== null
    },
  }
}
