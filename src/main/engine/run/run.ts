import { setMaxListeners } from 'node:events'
import { headOf } from '../../../shared/model/children.ts'
import type { Entry, NewEntry } from '../../../shared/model/entries.ts'
import type { History } from '../../../shared/model/history.ts'
import { interruption, type Pause } from '../../../shared/model/session-state.ts'
import type { Activity, Session } from '../../../shared/model/session.ts'
import type { Settings } from '../../../shared/model/settings.ts'
import type { ChangeServices } from '../changes/services.ts'
import type { ContextServices } from '../context/situation.ts'
import type { McpServers } from '../mcp/servers.ts'
import { redactEntry, redactorFor } from '../permissions/secrets.ts'
import { withWorkspaceSettings } from '../permissions/trust.ts'
import type { ModelFault, Provider } from '../policy/model.ts'
import { Halt } from '../sessions/halt.ts'
import type { RunStart, WaitTerms } from '../sessions/services.ts'
import type { Change } from '../store/queries/commit.ts'
import { type Write, write } from '../store/store.ts'
import type { BackgroundWork } from '../system/keyed-queue.ts'
import type { StartScript } from '../system/script-process.ts'
import type { Redactor } from '../system/secrets.ts'
import { logDebug } from './debug.ts'
import { settingChanges } from './live-settings.ts'

export interface RunServices extends ChangeServices, ContextServices {
  mcp: McpServers
  /** Requests for titles, which may outlast their run. */
  titles: BackgroundWork
  startScript: StartScript | undefined
  runsAsNode: boolean
  /** The sessions for which this process has run the `SessionStart` hooks. */
  startedSessions: Set<string>
}

/** One stretch of work on a session, from a send or a resume to its end or its next pause. */
export interface Run {
  engine: RunServices
  id: string
  /** Always current, also when a window or another process changes it. */
  readonly session: Session
  /** Likewise the session that a person began: this one, or the one that it descends from. */
  readonly head: Session
  /** As they were when the run began, but for those that `refreshSettings` has read again. */
  settings: Settings
  refreshSettings(): void
  /** Grows with each commit. It may lack what a compaction has replaced. */
  history: History
  /** The pause that the person chose to go on from. */
  resumedFrom: Pause | null
  /** Aborts with the `Halt` or the error that ends the run. */
  signal: AbortSignal
  abort(this: void, reason: unknown): void
  /** Works after an abort too, so that what was under way can be sealed. */
  commit(change: Change, ...alongside: Write[]): Promise<void>
  append(...entries: NewEntry[]): Promise<void>
  /** Takes the keys that Reprise was given out of a text. */
  redact: Redactor
  /** By name, opened at first use. */
  providers: Map<string | null, Promise<Provider>>
  /** By model, the windows that a server named in refusing a request. */
  learnedWindows: Map<string, number>
  waitTerms: WaitTerms
  /** The fault for which this run turned to the fallback model. */
  fellBackFor: ModelFault | null
}

/** Loads what a run needs and keeps it current for as long as `work` goes on. */
export async function withRun<Result>(
  engine: RunServices,
  { id, sessionId, resumedFrom, controller, takeElapsedMs }: RunStart,
  work: (run: Run) => Promise<Result>,
): Promise<Result> {
  await engine.keys.unseal()
  const history: Entry[] = [...(await engine.store.loadHistory(sessionId))]
  let session = await engine.store.getSession(sessionId)
  let head = session.child ? await engine.store.getSession(headOf(sessionId)) : session
  const own = engine.settings()
  const settings = withWorkspaceSettings(engine, session.workspace, own)
  const changes = settingChanges(engine, session.workspace, own)
  // Each call of a reply may listen for Stop.
  setMaxListeners(0, controller.signal)

  const run: Run = {
    engine,
    id,
    get session() {
      return session
    },
    get head() {
      return head
    },
    settings,
    refreshSettings: () => void (run.settings = { ...run.settings, ...changes() }),
    history,
    resumedFrom,
    signal: controller.signal,
    abort: (reason) => controller.abort(reason),
    async commit(change, ...alongside) {
      const elapsedMs = change.entries ? takeElapsedMs() : 0
      const entries = change.entries?.map((entry) => redactEntry(entry, run.redact))
      const committing = write.commit(sessionId, { ...change, entries, runId: id, elapsedMs })
      const [{ events }] = await engine.transaction(committing, ...alongside)
      for (const event of events) {
        if (event.type !== 'entry') continue
        history.push(event.entry)
        logDebug(run, 'entry', event.entry)
      }
    },
    async append(...entries) {
      if (entries.length > 0) await run.commit({ entries })
    },
    redact: redactorFor(engine, settings),
    providers: new Map(),
    learnedWindows: new Map(),
    waitTerms: engine.terms.of(sessionId).waits,
    fellBackFor: null,
  }

  function follow(latest: Session): void {
    session = latest
    if (latest.state.status === 'stopping') run.abort(new Halt(interruption('stop')))
  }
  follow(session)
  const stopFollowing = engine.on((event) => {
    if (event.type !== 'session') return
    if (event.session.id === head.id) head = event.session
    if (event.session.id === sessionId) follow(event.session)
  })
  return work(run).finally(stopFollowing)
}

export const setActivity = (run: Run, activity: Activity | null): Promise<void> =>
  run.commit({ patch: { activity } })
