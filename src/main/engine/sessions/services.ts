/** What the functions in this folder are given. */

import type { Pause, RunEnd } from '../../../shared/model/session-state.ts'
import type { Session } from '../../../shared/model/session.ts'
import type { Jobs } from '../jobs/jobs.ts'
import type { ProviderServices } from '../providers/access.ts'
import type { Attendance } from './attendance.ts'
import type { ActiveRuns, Gates } from './ownership.ts'
import type { Watcher } from './watcher.ts'

/** Whether an engine's runs wait out an outage. `if_set` leaves it to the setting. */
export type WaitTerms = 'always' | 'if_set' | 'never'

export interface RunTerms {
  /** Whether a person is there to be asked. */
  attended: boolean
  /** Whether a call that would ask is denied. */
  unattended: boolean
  waits: WaitTerms
}

export interface Terms {
  of(sessionId: string): RunTerms
  /** They hold until `gone` has aborted and the session has come to rest. Work under way keeps its own. */
  set(sessionId: string, terms: RunTerms, gone: AbortSignal): Promise<void>
  areHeldBy(sessionId: string, gone: AbortSignal): boolean
  /** Brings back those of the last server. Once `takenUp` aborts, a session at rest loses them. */
  restore(takenUp: AbortSignal): Promise<void>
  /** To be told of each change of a session. */
  note(session: Session): void
  close(this: void): void
}

export interface SessionServices extends ProviderServices {
  gates: Gates
  runs: ActiveRuns
  watcher: Watcher
  jobs: Jobs
  attendance: Attendance
  terms: Terms
  /** The agent's loop, which is what a run does unless it is given other work. */
  converse: Work
}

export interface RunStart {
  id: string
  sessionId: string
  resumedFrom: Pause | null
  controller: AbortController
  /** The running time since it was last asked. */
  takeElapsedMs(this: void): number
}

/** Resolves to how the run ended, or rejects with what paused it. */
export type Work = (start: RunStart) => Promise<RunEnd>
