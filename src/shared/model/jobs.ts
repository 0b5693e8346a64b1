/** A command of the agent's that goes on after its call has returned. */

import { oneLine } from '../text.ts'
import type { Address, SessionId, Timestamp } from './bounded.ts'
import type { OnHost } from './machines.ts'
import type { Confinement } from './sandbox.ts'

/** `folder` is for a session that moves, or is deleted, and `task` for a sub-agent that is over. */
export type StopCause = 'agent' | 'person' | 'folder' | 'task' | 'quit'

export interface JobEnd {
  cause: 'exit' | 'crash' | StopCause
  /** Null unless it ended by itself, and its command was the last of it to go. */
  exitCode: number | null
}

export interface Job extends OnHost {
  sessionId: SessionId
  /** Counts from 1 in its session. */
  id: number
  command: string
  /** The sandbox that it runs in, if any. */
  confinement?: Confinement
  /** The folder that holds its log. */
  log: string
  startedAt: Timestamp
  /** Where it has said that it serves. */
  addresses: Address[]
  /** Whether its end is to resume the session, should that be idle. */
  wake: boolean
  /** The job that the person started again as this one. */
  restartOf?: number
  /** How any process asks the one that runs it to end it. */
  stopping?: StopCause
  /** Null while it runs. */
  end: (JobEnd & { at: Timestamp }) | null
  /** Whether the model has been told of its end. */
  told: boolean
}

export const isRunning = ({ end }: Job): boolean => end === null

export const diedWithReprise = ({ cause }: JobEnd): boolean => cause === 'quit' || cause === 'crash'

export const canRestart = ({ id, end }: Job, all: readonly Job[]): boolean =>
  end !== null && diedWithReprise(end) && !all.some(({ restartOf }) => restartOf === id)

/** What the person did is no reason to wake, and nothing goes on by itself after a quit or a crash. */
export const wakesSession = ({ wake, end, told }: Job): boolean =>
  wake && end?.cause === 'exit' && !told

const ENDS: Record<JobEnd['cause'], string> = {
  exit: 'ended',
  agent: 'was stopped by the agent',
  person: 'was ended by you',
  folder: 'was ended when the session left its folder',
  task: 'ended with its sub-agent',
  quit: 'ended when Reprise quit',
  crash: 'died when Reprise ended unexpectedly',
}

/** For the person. It follows "Job 1". */
export const describeJobEnd = ({ cause, exitCode }: JobEnd): string =>
  exitCode === null ? ENDS[cause] : `exited with code ${exitCode}`

export const describeEndedJob = (job: Pick<Job, 'id' | 'command'> & JobEnd): string =>
  `Job ${job.id} (${oneLine(job.command, 60)}) ${describeJobEnd(job)}.`

/** What a result or a note has told the model of a job. */
export interface JobSighting {
  id: number
  running: boolean
  /** How many bytes of its log the model has been given. */
  readTo: number
}

/** How a wait says that its time ran out. The loop detector knows it by these words. */
export const STILL_WAITING = 'Still waiting after'
