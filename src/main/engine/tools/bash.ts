import { StringDecoder } from 'node:string_decoder'
import { setTimeout as sleep } from 'node:timers/promises'
import { stripVTControlCharacters } from 'node:util'
import * as z from 'zod'
import { UserError } from '../../../shared/errors.ts'
import { lastKnownJob } from '../../../shared/model/job-sightings.ts'
import { isRunning, type Job } from '../../../shared/model/jobs.ts'
import type { Confinement } from '../../../shared/model/sandbox.ts'
import { oneLine, plural } from '../../../shared/text.ts'
import { createJobLog } from '../jobs/write-log.ts'
import { rulesFor } from '../permissions/command-rules.ts'
import type { CallFacts } from '../permissions/decide.ts'
import type { Command, RunningProcess, StartOptions } from '../runtime/runtime.ts'
import { setAwakeTimeout } from '../system/awake-timer.ts'
import { defineTool, systemText, textOutput, type ToolHost } from './define.ts'
import { denialHint } from './denials.ts'
import { outsideWarning } from './files.ts'
import { hasJobTool, howToFollow } from './job-reports.ts'
import { collectOutput, outputFolderOf } from './output.ts'
import { throttleProgress } from './progress.ts'
import { onlyReads } from './reading-commands.ts'
import type { Execution, ToolOutput } from './tool.ts'

const DEFAULT_TIMEOUT_SECS = 120
const MAX_TIMEOUT_SECS = 3600
export const MAX_OUTPUT_MB = 128
const MAX_LISTED_PROCESSES = 10
/** How long a call stays with a job that it has started, to show its first words and its processes. */
const FIRST_WORDS_MS = 100

const input = z.object({
  command: systemText(100_000),
  timeoutSecs: z
    .number()
    .positive()
    .optional()
    .describe(`Default ${DEFAULT_TIMEOUT_SECS}, at most ${MAX_TIMEOUT_SECS}`),
  background: z.boolean().optional().describe('Return at once, and go on as a job'),
  wake: z.boolean().optional().describe('Resume you when the job ends, if your turn is over'),
  access: z
    .enum(['network', 'full'])
    .optional()
    .describe('Only when you were told of a sandbox: asks for the network, or to run outside it'),
  reason: z.string().max(1000).optional().describe('Why it needs that access, for the user'),
})

type Input = z.infer<typeof input>

export const bashTool = defineTool({
  name: 'bash',
  verb: 'Run',
  mainField: 'command',
  description:
    'Runs a bash command in the workspace and returns its merged output and exit code. Every call is a new shell, so `cd` and variables do not carry over. There is no terminal and no input: use non-interactive flags. Give a server, a watcher or a long build `background`, and follow it with the job tool. Long output is cut to its head and tail and saved whole to a file. To read, search and edit files, prefer the tools made for that.',
  input,
  readOnly: false,
  async prepare(call, host) {
    const { facts, rules, outsidePath, warning } = await commandFacts(call, host)
    return {
      ...facts,
      permission: () => ({
        kind: 'permission',
        title: 'Run this command?',
        preview: { type: 'command', text: call.command },
        ...(warning && { warning }),
        ...(outsidePath && { warning: outsideWarning(outsidePath) }),
        rules,
      }),
      run: (execution) => run(host, call, execution),
    }
  },
})

/** What it takes to decide on a command, and to ask about it. */
export async function commandFacts({ command, access, reason }: Input, host: ToolHost) {
  const read = await rulesFor(command, host.runtime)
  const confinable = (await host.sandbox?.isReady()) ?? false
  const facts: CallFacts = {
    effect: 'command',
    outside: read.outsidePath !== null,
    subject: { type: 'command', script: command },
    shell: { confinable, onlyReads: onlyReads(command), access, reason },
  }
  return { ...read, facts }
}

/** Why a call returns. */
type Outcome =
  | { type: 'exited'; code: number; left: RunningProcess[] }
  /** It is to be ended, and `why` is for the model. */
  | { type: 'cut_short'; why: string }
  /** It is to go on as a job. */
  | { type: 'asked' | 'ampersand' | 'sent' }

async function run(host: ToolHost, call: Input, execution: Execution): Promise<ToolOutput> {
  const { signal, onOutput, confinement } = execution
  const { home, sessionId, redact, jobs, history } = host
  const output = collectOutput(host)
  const progress = throttleProgress(onOutput, redact)
  const log = createJobLog(outputFolderOf(home, sessionId), redact)
  const decoder = new StringDecoder('utf8')
  const flooded = Promise.withResolvers<void>()
  const startedAt = Date.now()
  let bytesSeen = 0
  let isShown = true

  function take(bytes: Buffer): void | Promise<void> {
    if (isShown) {
      const text = decoder.write(bytes)
      output.add(text)
      progress.add(text)
      bytesSeen += bytes.length
    }
    if (bytesSeen > MAX_OUTPUT_MB * 2 ** 20) {
      output.close()
      flooded.resolve()
    }
    return log.add(bytes)
  }

  const options = { signal, onOutput: take }
  const { command, inspect } = await startScript(host, call.command, confinement, options)
  let job: Job | undefined
  try {
    const outcome = await outcomeOf(command, call, execution, flooded.promise)
    if (outcome.type === 'cut_short') await command.end()
    else if (outcome.type !== 'exited' || outcome.left.length > 0) {
      const wake = jobs.canWake && call.wake === true
      const plan = { sessionId, command: call.command, confinement, startedAt, wake }
      const lastKnown = lastKnownJob(history)
      job = await jobs.add({ ...plan, lastKnown }, log, async () => command)
    }
    isShown = false
    const sighting = job && { job: { id: job.id, running: true, readTo: log.size() } }

    const { text: raw, outputFile } = output.summary()
    const said = stripVTControlCharacters(raw).trimEnd()
    const exitCode = outcome.type === 'exited' ? outcome.code : undefined
    const isError = outcome.type === 'cut_short' || Boolean(exitCode)
    const notes = [
      outcome.type === 'cut_short' && outcome.why,
      exitCode && `Exit code ${exitCode}`,
      job && describeJob(host, call, job, outcome, await command.processes()),
      confinement && denialHint(said, isError, confinement),
      ...(await inspect()),
    ].flatMap((note) => (note ? `[${note}]` : []))
    const text = [said || (job ? '(no output yet)' : '(no output)'), ...notes].join('\n')
    return { ...textOutput(text, { exitCode, outputFile, ...sighting }), isError }
  } catch (error) {
    // What could not be stored as a job must not run on unseen.
    if (!job) await command.end()
    throw error
  } finally {
    progress.close()
    output.close()
    if (!job) log.close()
  }
}

function outcomeOf(
  command: Command,
  { background, timeoutSecs = DEFAULT_TIMEOUT_SECS }: Input,
  { signal, toBackground }: Execution,
  flooded: Promise<void>,
): Promise<Outcome> {
  const { promise, resolve, reject } = Promise.withResolvers<Outcome>()
  const cutShort = (why: string) => resolve({ type: 'cut_short', why })
  const leave = (type: 'asked' | 'ampersand') => sleep(FIRST_WORDS_MS, { type }).then(resolve)
  const stop = () => cutShort('Stopped.')
  const secs = Math.min(timeoutSecs, MAX_TIMEOUT_SECS)
  const timedOut = `Timed out after ${plural(secs, 'second')} and was ended. Raise timeoutSecs, or run it in the background with a trailing &.`
  const timer = setAwakeTimeout(() => isJob || cutShort(timedOut), secs * 1000)
  // However soon it ends, it gets the id that the model counts on.
  let isJob = background === true

  if (isJob) void leave('asked')
  void command.detached.then(() => {
    isJob = true
    return leave('ampersand')
  })
  void toBackground?.then(() => resolve({ type: 'sent' }))
  command.exited.then(
    ({ code, background: left }) => isJob || resolve({ type: 'exited', code, left }),
    reject,
  )
  void flooded.then(() =>
    cutShort(`Ended after ${MAX_OUTPUT_MB} MB of output. Filter it or send it to a file.`),
  )
  signal.addEventListener('abort', stop)
  if (signal.aborted) stop()
  return promise.finally(() => {
    timer.clear()
    signal.removeEventListener('abort', stop)
  })
}

/** `inspect` says what the sandbox had to set aside after the script. */
export async function startScript(
  { runtime, sandbox, jobs, sessionId }: ToolHost,
  script: string,
  confinement: Confinement | undefined,
  given: StartOptions,
) {
  const options = { ...given, staysForLast: true }
  if (!confinement) {
    return { command: await runtime.start(script, options), inspect: async () => [] }
  }
  if (!sandbox) throw new UserError('Not run: there is no sandbox to run it in.')
  const mayKill = confinement.files === 'workspace' && (await jobs.list(sessionId)).some(isRunning)
  const jobPids = mayKill ? () => jobs.pids(sessionId) : undefined
  return sandbox.start(script, confinement, { ...options, jobPids })
}

function describeJob(
  { jobs, history }: ToolHost,
  { wake, timeoutSecs }: Input,
  job: Job,
  { type }: Outcome,
  processes: readonly RunningProcess[],
): string {
  // Where the shell left them, a script may have use for them. Without the tool, they are all there is.
  const namesPids = type === 'exited' || type === 'ampersand' || !hasJobTool(history)
  const pids = (namesPids ? processes : [])
    .slice(0, MAX_LISTED_PROCESSES)
    .map(({ pid, commandLine }) => `pid ${pid} (${oneLine(commandLine, 80)})`)
  const more = processes.length > pids.length ? ' and more' : ''
  return [
    type === 'sent' && 'The user chose not to wait for this command, so go on with other work.',
    `Running as background job ${job.id}${pids.length > 0 ? `: ${pids.join(', ')}${more}` : ''}.`,
    type === 'asked' && timeoutSecs !== undefined && 'A job has no time limit.',
    job.wake && 'Its end will resume you.',
    wake && !job.wake && jobs.outliveRuns && 'It cannot wake you here.',
    !jobs.outliveRuns &&
      `It is ended when you finish this turn${wake ? ', so it cannot wake you' : ''}.`,
    howToFollow(job, history),
  ]
    .filter(Boolean)
    .join(' ')
}
