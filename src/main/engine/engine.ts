/** Builds the services, hands each what it needs, and closes them in order. */

import type { Session } from '../../shared/model/session.ts'
import type { Services } from './api/services.ts'
import { createPacker } from './changes/packer.ts'
import { createFileWork } from './changes/services.ts'
import { createEditors } from './context/editor/editors.ts'
import { type Core, settingsOrDefaults } from './core/core.ts'
import { createEvents, eventOfTouch } from './core/events.ts'
import { createLog } from './core/log.ts'
import { createPathCompleter } from './drafts/path-completion.ts'
import { createJobs } from './jobs/jobs.ts'
import { createMcpServers } from './mcp/servers.ts'
import { createFileSweeper } from './media/sweep.ts'
import { recoverSandbox } from './permissions/sandbox/sandbox.ts'
import { createKeys, type Keyring } from './providers/keys.ts'
import { createJobWakes } from './run/job-wakes.ts'
import { converse } from './run/loop.ts'
import { createReleases } from './run/release.ts'
import { withRun } from './run/run.ts'
import { createAttendance } from './sessions/attendance.ts'
import { resumeAll } from './sessions/commands.ts'
import { createNews } from './sessions/news.ts'
import { type ActiveRuns, createGates, interruptAll } from './sessions/ownership.ts'
import { recoverAll, recoverLostEffects } from './sessions/recovery.ts'
import { createTerms } from './sessions/terms.ts'
import { createWaits } from './sessions/waits.ts'
import { createWatcher } from './sessions/watcher.ts'
import { loadSettings } from './settings/load.ts'
import type { Touched } from './store/queries/topics.ts'
import { createStore } from './store/store.ts'
import { childEnvironment } from './system/child-environment.ts'
import { createBackgroundWork } from './system/keyed-queue.ts'
import { endOrphans } from './system/process-trees.ts'
import type { StartScript } from './system/script-process.ts'
import { sweepTemporaryFiles } from './system/temporary-files.ts'
import { createTerminals } from './terminal/terminals.ts'
import { createRecordings } from './voice/recordings.ts'
import { createTranscriptions } from './voice/transcriptions.ts'
import { createWebhooks } from './webhooks/webhooks.ts'

export { connect } from './api/connect.ts'

/** How long the end of a process waits for a title. The prompt's first words stand in meanwhile. */
const TITLE_GRACE_MS = 1500

export interface EngineOptions {
  home: string
  env: NodeJS.ProcessEnv
  /**
   * Whether it stays, as in the app, rather than ending with one command. It then keeps SQLite in
   * workers, and sees to what belongs to no one run: news, waits, owed webhooks, sweeping, waking a
   * session for its job, `resumeOnStart`.
   */
  resident: boolean
  /** Whether a person is there to be asked, as one always is in the app. */
  attended?: boolean
  /** Whether its runs wait out an outage whatever the settings say, as with `--wait`. */
  wait?: boolean
  /** Whether it outlasts its runs, as an editor's does. Jobs then go on, and waits follow the settings. */
  lasting?: boolean
  /** Whether it is its home's one server, which keeps the terms that commands gave their runs. */
  serves?: boolean
  keyring?: Keyring
  /** How to start a prompt program's process where Node's own way does not work. */
  startScript?: StartScript
  /** False where this executable cannot be started as Node, as a program in the sandbox has to be. */
  runsAsNode?: boolean
}

export interface Engine extends Services {
  close(this: void): Promise<void>
}

export const environmentOf = (engine: Engine) =>
  childEnvironment(engine.env, settingsOrDefaults(engine))

export function createEngine(options: EngineOptions): Engine {
  const {
    home,
    env,
    resident,
    attended = resident,
    lasting = resident,
    keyring,
    startScript,
  } = options
  const events = createEvents()
  const settings = () => loadSettings(home, env)
  const onTouched = (touched: Touched) => events.emit(eventOfTouch(touched))
  const store = createStore({ home, inWorkers: resident, onTouched })
  const webhooks = createWebhooks({
    store,
    env,
    settings,
    alert: events.alert,
    resident,
    checkStanding: async (session) =>
      (await import('./changes/check-standing.ts')).checkStanding(engine, session),
  })
  const core: Core = {
    home,
    env,
    store,
    settings,
    ...events,
    ...createLog(store, events, webhooks),
  }

  const runs: ActiveRuns = new Map()
  const sweeper = createFileSweeper(core)
  let starting: Promise<void> | undefined
  let closing: Promise<void> | undefined

  const engine: Engine = {
    ...core,
    runs,
    webhooks,
    startScript,
    runsAsNode: options.runsAsNode ?? true,
    startedSessions: new Set(),
    terms: createTerms(() => engine, {
      attended,
      unattended: false,
      waits: options.wait ? 'always' : lasting ? 'if_set' : 'never',
    }),
    keys: createKeys(home, keyring),
    gates: createGates(home),
    watcher: createWatcher(core, runs, recoverOthers),
    attendance: createAttendance(home, resident, (id) => engine.terms.of(id).unattended),
    releases: createReleases(() => engine),
    waits: createWaits(() => engine),
    news: createNews(core, runs),
    titles: createBackgroundWork(TITLE_GRACE_MS),
    fileWork: createFileWork(),
    jobs: createJobs(core, {
      resident,
      lasting,
      onEnded: (sessionId) => noteJobEnded(engine, sessionId),
    }),
    mcp: createMcpServers(core),
    editors: createEditors(core),
    terminals: createTerminals(core),
    recordings: createRecordings(core),
    transcriptions: createTranscriptions(core),
    completePath: createPathCompleter(core),
    converse: (start) => withRun(engine, start, converse),
    start: () => (starting ??= start()),
    close: () => (closing ??= close()),
  }

  const packer = createPacker(engine, resident)
  const wakes = createJobWakes(engine)

  // The worker opens the database while the app is still starting. `start` reports a failure.
  if (resident) store.dataVersion().catch(() => {})

  /** Resolves to how many runs and jobs other processes have under way. */
  async function recoverOthers(): Promise<number> {
    return (await recoverAll(engine)) + (await engine.jobs.recover())
  }

  async function start(): Promise<void> {
    await store.open()
    webhooks.start()
    await engine.watcher.start()
    await recoverLostEffects(engine).catch(core.alert)
    await recoverOthers()
    // A server or a set-up can outlive a dead owner whose sessions were all at rest.
    await endOrphans(home)
    await recoverSandbox(core)
    await sweepTemporaryFiles(home)
    await reportDamage(core)
    engine.releases.start()
    events.on((event) => event.type === 'session' && endJobsOfChild(engine, event.session))
    events.on((event) => event.type === 'session' && engine.terms.note(event.session))
    if (!resident) return
    const takingUp = new AbortController()
    if (options.serves) await engine.terms.restore(takingUp.signal)
    engine.news.start()
    sweeper.start()
    wakes.start().catch(core.alert)
    await engine.waits.start()
    // What the person stopped stays stopped.
    const resuming =
      settingsOrDefaults(core).resumeOnStart && resumeAll(engine, 'stop').catch(core.alert)
    // A command that connects again must not take a run that is about to resume for one that has ended.
    if (options.serves) await resuming
    takingUp.abort()
  }

  /** Runs end first, since they use all the rest; then what still writes; and the store last. */
  async function close(): Promise<void> {
    await starting?.catch(() => {})
    const steps = [
      engine.terms.close,
      engine.releases.close,
      wakes.close,
      engine.waits.close,
      sweeper.close,
      engine.transcriptions.close,
      () => interruptAll(runs, 'quit'),
      engine.news.close,
      engine.terminals.close,
      engine.editors.close,
      engine.jobs.close,
      engine.mcp.close,
      engine.titles.close,
      engine.fileWork.close,
      packer.close,
      webhooks.close,
      engine.watcher.close,
    ]
    for (const step of steps) {
      try {
        await step()
      } catch (error) {
        core.alert(error)
      }
    }
    await store.close()
  }

  return engine
}

export async function hasWork({ store, runs, terminals }: Engine): Promise<boolean> {
  const [jobs, waits] = await Promise.all([store.runningJobs(), store.waitingSessions()])
  return jobs.length + waits.length + runs.size + terminals.count() > 0
}

/** Says, once, what became of a damaged database. */
async function reportDamage({ store, alert }: Core): Promise<void> {
  const report = await store.damageReport()
  if (report === null) return
  alert(report)
  await store.clearDamageReport().catch(alert)
}

function endJobsOfChild({ jobs }: Engine, { id, child }: Session): void {
  // One that is left ends with the process that runs it.
  if (child?.outcome) jobs.stopAll(id, 'task').catch(() => {})
}

/** The ledger watches a folder for as long as a background job may be writing in it. */
function noteJobEnded(engine: Engine, sessionId: string): void {
  const note = async () => (await import('./changes/run-steps.ts')).noteJobsEnded(engine, sessionId)
  // A step that stays open is settled when the ledger is next read.
  engine.fileWork.run(sessionId, note).catch(() => {})
}
