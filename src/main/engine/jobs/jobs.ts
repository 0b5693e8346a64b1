/**
 * Background jobs. A job's record is in the store, for every process. The one that started it has
 * its pipes and holds its lock, which the operating system releases when that process dies: so a job
 * that is stored as running while its lock is free has lost its owner.
 */

import { rm } from 'node:fs/promises'
import { basename, join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { failureOf, UserError } from '../../../shared/errors.ts'
import { noticeEntry } from '../../../shared/model/entries.ts'
import { isRunning, type Job, type JobEnd, type StopCause } from '../../../shared/model/jobs.ts'
import type { EngineEvent } from '../../../shared/protocol/events.ts'
import type { Core } from '../core/core.ts'
import { recoverSandbox } from '../permissions/sandbox/sandbox.ts'
import type { Command } from '../runtime/runtime.ts'
import { type FileLock, tryLock } from '../store/file-lock.ts'
import { locksFolder } from '../store/paths.ts'
import { write } from '../store/store.ts'
import { awakeTimeout } from '../system/awake-timer.ts'
import { createKeyedQueue } from '../system/keyed-queue.ts'
import { endOrphans } from '../system/process-trees.ts'
import { untilAborted } from '../system/until-aborted.ts'
import type { JobLog } from './write-log.ts'

/** Ending a tree by force takes at most six seconds, and its output two more. */
const STOP_LIMIT_MS = 9000
const STOP_POLL_MS = 25

interface JobPlan extends Pick<
  Job,
  'sessionId' | 'command' | 'confinement' | 'startedAt' | 'wake' | 'restartOf'
> {
  /** The highest id that the conversation knows. A fork's may be its source's. */
  lastKnown: number
}

export interface Jobs {
  /** Whether this process stays when a run has ended, and so do its jobs. */
  outliveRuns: boolean
  /** Whether the end of one can resume its session. */
  canWake: boolean
  /** Stores the job, and then takes over the command that `start` gives. */
  add(plan: JobPlan, log: JobLog, start: () => Promise<Command>): Promise<Job>
  /** As they really are: `running` means that the owner is alive. Oldest first. */
  list(sessionId: string): Promise<Job[]>
  /** Likewise. It rejects where there is no such job. */
  get(sessionId: string, id: number): Promise<Job>
  /** The processes of those of a session's jobs that this process runs. */
  pids(sessionId: string): Promise<number[]>
  /** Ends its whole tree, whichever process runs it, and resolves once that is stored. */
  stop(sessionId: string, id: number, cause: StopCause): Promise<Job>
  /** For a session that leaves its folder, where a job would go on writing, unless `cause` says else. */
  stopAll(sessionId: string, cause?: StopCause): Promise<void>
  /** Settles every job whose owner has died. Resolves to how many run in other processes. */
  recover(): Promise<number>
  /** Ends the jobs that this process runs, and takes no more. */
  close(this: void): Promise<void>
}

interface OwnJob {
  job: Job
  command: Command
  cause?: StopCause
  /** Resolves once its end is stored. */
  done: Promise<void>
}

export function createJobs(
  core: Core,
  {
    resident,
    lasting,
    onEnded,
  }: { resident: boolean; lasting: boolean; onEnded: (sessionId: string) => void },
): Jobs {
  const { home, store } = core
  /** By log, which no two jobs share. */
  const own = new Map<string, OwnJob>()
  const probes = createKeyedQueue()
  let closed = false

  const lockPath = (log: string) => join(locksFolder(home), basename(log))

  async function release(lock: FileLock, log: string): Promise<void> {
    lock.release()
    await rm(lockPath(log), { force: true }).catch(() => {})
  }

  async function add({ lastKnown, ...plan }: JobPlan, log: JobLog, start: () => Promise<Command>) {
    const lock = closed ? null : tryLock(lockPath(log.folder))
    if (!lock) throw new UserError('Reprise is shutting down.')
    let job: Job | undefined
    try {
      const fresh = { log: log.folder, addresses: [], end: null }
      job = await store.addJob({ ...plan, ...fresh, told: false }, lastKnown)
      await takeOver(job, await start(), log, lock)
      return job
    } catch (error) {
      if (job) await store.dropJob(job.sessionId, job.id).catch(core.alert)
      await release(lock, log.folder)
      throw error
    }
  }

  async function takeOver(job: Job, command: Command, log: JobLog, lock: FileLock) {
    const { sessionId, id, confinement } = job
    log.keep((addresses) => {
      // Without the network, its addresses lead nowhere from outside.
      if (confinement && !confinement.network) return
      store.changeJob(sessionId, id, { addresses }).catch(core.alert)
    })
    const stopCause = () => own.get(job.log)?.cause
    async function follow(): Promise<void> {
      const exit = await command.exited.catch(() => null)
      // What outlives its command has no code to give.
      const exitCode = exit?.background.length === 0 ? exit.code : null
      if (exit && exitCode === null && !stopCause()) {
        log.remark(`The command exited with code ${exit.code}, and left processes running`)
      }
      await command.finished
      log.close()
      const cause = stopCause()
      await storeEnd(job, cause ? { cause, exitCode: null } : { cause: 'exit', exitCode }).catch(
        // With its lock free, recovery settles it once it can.
        (error: unknown) => failureOf(error).code === 'not_found' || core.alert(error, sessionId),
      )
      own.delete(job.log)
      await release(lock, job.log)
    }
    own.set(job.log, { job, command, done: follow() })
    // A request may have come while it was starting.
    await (closed ? close() : obeyRequests(sessionId)).catch(core.alert)
  }

  /** Call it with the job's lock, which makes this happen once. */
  async function storeEnd({ sessionId, id, command }: Job, end: JobEnd): Promise<void> {
    const notice = noticeEntry({ type: 'job_ended', id, command, ...end })
    await core.transaction(
      write.changeJob(sessionId, id, { end: { ...end, at: Date.now() } }),
      write.commit(sessionId, { entries: [notice] }),
    )
    onEnded(sessionId)
  }

  async function endOwn(held: OwnJob, cause: StopCause): Promise<void> {
    if (held.cause) return
    held.cause = cause
    await held.command.end()
  }

  /** A job whose record is gone has lost its session. */
  async function obeyRequests(sessionId: string): Promise<void> {
    const ofSession = [...own.values()].filter(({ job }) => job.sessionId === sessionId)
    const obey = async (held: OwnJob) => {
      const stored = await store.findJob(sessionId, held.job.id)
      const cause = stored ? stored.stopping : 'folder'
      if (cause) await endOwn(held, cause)
    }
    await Promise.all(ofSession.map(obey))
  }

  const stopListening = core.on((event: EngineEvent) => {
    const mayAsk =
      event.type === 'session_removed' || (event.type === 'changed' && event.topic === 'jobs')
    if (mayAsk && event.sessionId) obeyRequests(event.sessionId).catch(core.alert)
  })

  async function settleIfOrphaned(job: Job): Promise<Job> {
    const lock = tryLock(lockPath(job.log))
    if (!lock) return job
    const read = async () => (await store.findJob(job.sessionId, job.id)) ?? job
    try {
      // Its owner, or another finder, may have stored its end and let go since it was read.
      const stored = await store.findJob(job.sessionId, job.id)
      if (stored && isRunning(stored)) {
        await endOrphans(home)
        await recoverSandbox(core)
        await storeEnd(stored, { cause: 'crash', exitCode: null })
      }
      return await read()
    } finally {
      await release(lock, job.log)
    }
  }

  const isForeign = (job: Job) => isRunning(job) && !own.has(job.log)

  /** One that cannot be settled now, as on a full disk, is tried again at the next look. */
  const asItIs = async (job: Job) =>
    isForeign(job) ? probes.run(job.log, () => settleIfOrphaned(job)).catch(() => job) : job

  const list = async (sessionId: string) =>
    Promise.all((await store.listJobs(sessionId)).map(asItIs))

  async function get(sessionId: string, id: number): Promise<Job> {
    const job = await store.findJob(sessionId, id)
    if (job) return asItIs(job)
    const ids = (await store.listJobs(sessionId)).map((each) => each.id)
    const known = ids.length > 0 ? `its latest are ${ids.slice(-10).join(', ')}` : 'it has none'
    throw new UserError(`There is no job ${id} in this session: ${known}.`, { code: 'not_found' })
  }

  async function stop(sessionId: string, id: number, cause: StopCause): Promise<Job> {
    let job = await get(sessionId, id)
    const held = own.get(job.log)
    // Its owner needs no request, and so no room on the disk.
    if (held) await endOwn(held, cause)
    else if (isRunning(job)) await store.changeJob(sessionId, id, { stopping: cause })
    const patience = awakeTimeout(STOP_LIMIT_MS)
    for (job = await get(sessionId, id); isRunning(job); job = await get(sessionId, id)) {
      if (patience.aborted) {
        const why = held ? 'it cannot be killed' : 'the Reprise that runs it does not answer'
        throw new UserError(`Job ${id} has not ended: ${why}.`, { code: 'busy' })
      }
      await sleep(STOP_POLL_MS)
    }
    return job
  }

  async function close(): Promise<void> {
    closed = true
    stopListening()
    const endings = [...own.values()].map((held) => endOwn(held, 'quit').then(() => held.done))
    // What cannot be killed is left to recovery.
    await untilAborted(Promise.all(endings), AbortSignal.abort(), STOP_LIMIT_MS).catch(() => {})
    await probes.idle()
  }

  return {
    outliveRuns: lasting,
    canWake: resident,
    add,
    list,
    get,
    async pids(sessionId) {
      const ofSession = [...own.values()].filter(({ job }) => job.sessionId === sessionId)
      const running = await Promise.all(ofSession.map(({ command }) => command.processes()))
      return running.flat().map(({ pid }) => pid)
    },
    stop,
    async stopAll(sessionId, cause = 'folder') {
      const running = (await list(sessionId)).filter(isRunning)
      await Promise.all(running.map(({ id }) => stop(sessionId, id, cause)))
    },
    recover: async () =>
      (await Promise.all((await store.runningJobs()).map(asItIs))).filter(isForeign).length,
    close,
  }
}
