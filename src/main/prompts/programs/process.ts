/**
 * Runs a program in a process of its own. A thread would share the API key, the working directory
 * and any fatal error with the app, and could not be ended inside a blocking call.
 */

import { fork } from 'node:child_process'
import { once } from 'node:events'
import type { Readable } from 'node:stream'
import { messageOf, UserError } from '../../../shared/errors.ts'
import { siblingScript } from '../../system/scripts.ts'
import { digestOf } from '../digest.ts'
import { FAULT_PIPE, tooSlow } from './faults.ts'
import { programSources } from './files.ts'
import {
  faultSchema,
  resultSchema,
  type Launch,
  type ProgramFault,
  type ProgramLimits,
  type ProgramResult,
} from './protocol.ts'

const LIMITS: ProgramLimits = { timeMs: 10_000, memoryBytes: 512 * 2 ** 20 }
/** The process keeps its own time. This is for its start, and for when it cannot. */
const BACKSTOP_MS = 20_000

export interface ProgramSetting {
  /** The working directory. */
  folder: string
  env: Record<string, string>
  limits?: ProgramLimits
}

export interface ProgramRunner {
  /** Rejects with a `UserError` that names file and line, or with the signal's reason. */
  run(program: string, step: number, signal: AbortSignal): Promise<ProgramResult>
  close(): void
}

/** Keeps a program loaded from step to step, until it or one of its imports is edited. */
export function createProgramRunner(setting: ProgramSetting): ProgramRunner {
  let loaded: { digest: string; child: ReturnType<typeof start> } | undefined

  function close(): void {
    loaded?.child.kill()
    loaded = undefined
  }

  async function run(program: string, step: number, signal: AbortSignal) {
    signal.throwIfAborted()
    const sources = programSources(program)
    const digest = digestOf([...sources])
    if (loaded?.digest !== digest) close()
    loaded ??= { digest, child: start(program, setting) }
    const outcome = await loaded.child.run(step, signal)
    if ('calls' in outcome) return outcome
    close()
    signal.throwIfAborted()
    const place = outcome.place ?? `${program}:${exportLine(sources.get(program))}`
    const cause = outcome.message.replace(/[.\s]+$/, '')
    throw new UserError(`The prompt program failed at ${place}: ${cause}. Mend it and resume.`)
  }

  return { run, close }
}

const exportLine = (source = '') =>
  source.slice(0, Math.max(0, source.search(/\bexport\s+default\b/))).split('\n').length

function start(program: string, { folder, env, limits = LIMITS }: ProgramSetting) {
  const launch: Launch = { program, limits, parentPid: process.pid }
  const child = fork(siblingScript(import.meta.url, 'program-worker'), [JSON.stringify(launch)], {
    cwd: folder,
    env: { ...env, ELECTRON_RUN_AS_NODE: '1' },
    execArgv: [],
    stdio: ['ignore', 'ignore', 'ignore', 'ipc', 'pipe'],
    detached: process.platform !== 'win32',
  })

  const ended = new Promise<ProgramFault>((resolve) => {
    let report = ''
    const faults = child.stdio[FAULT_PIPE] as Readable
    faults.setEncoding('utf8').on('data', (text: string) => (report ||= text))
    child.on('error', (error) => resolve({ message: `It could not start (${messageOf(error)})` }))
    child.on('close', (code, signal) =>
      resolve(parseFault(report) ?? { message: `Its process ended (${signal ?? code})` }),
    )
  })

  async function run(step: number, stop: AbortSignal): Promise<ProgramResult | ProgramFault> {
    const signal = AbortSignal.any([stop, AbortSignal.timeout(limits.timeMs + BACKSTOP_MS)])
    // A failure to send means that the process has ended, and `ended` says why.
    child.send(step, () => {})
    const answered = once(child, 'message', { signal }).then(
      ([message]) => resultSchema.parse(message),
      () => (signal.aborted ? { message: tooSlow(limits) } : ended),
    )
    return Promise.race([answered, ended])
  }

  function kill(): void {
    if (child.pid === undefined || child.exitCode !== null || child.signalCode !== null) return
    if (process.platform === 'win32') return void child.kill()
    try {
      process.kill(-child.pid, 'SIGKILL')
    } catch {
      // It ended first.
    }
  }

  return { run, kill }
}

function parseFault(report: string): ProgramFault | undefined {
  try {
    return faultSchema.parse(JSON.parse(report.slice(0, report.indexOf('\n'))))
  } catch {
    return undefined
  }
}
