/** One scenario, played to its end by as many processes as the kills make necessary. */

import { spawn } from 'node:child_process'
import { once } from 'node:events'
import * as fs from 'node:fs'
import { createServer } from 'node:http'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { cleanEnvironment } from '../support/environment.ts'
import { startStandIn } from '../support/stand-in.ts'
import { auditEffects, auditEnd, auditPrinted, printedWords, readStore } from './audit.ts'
import { tracedModel } from './model.ts'

const BIN = join(import.meta.dirname, '../../bin/reprise.js')
const KILL_SWITCH = new URL('./kill-switch.js', import.meta.url).href
const PROMPT = 'Do the work.'
const MAX_PROCESSES = 8
const HUNG_AFTER_MS = 120_000
const EXIT = { completed: 0, paused: 3 }

/**
 * Each of `kills` is `{ step, side }` or `{ afterMs }`, counted from the kill before it and across
 * processes that end by themselves. Resolves to the counts and the findings.
 */
export async function runTrial(scenario, kills) {
  const trial = await openTrial(scenario)
  const result = { kills: 0, steps: 0, ms: 0, findings: [] }
  try {
    await scenario.prelude?.(trial)
    await playToTheEnd(trial, [...kills], result)
    const { store } = trial
    result.findings.push(...auditEnd(store, PROMPT))
    result.findings.push(...auditEffects(trial.model.effectOfCall, trial.traces(), store))
    if (!scenario.rewrites) trial.server.assertGrowth()
    const { mustStore } = scenario
    if (mustStore && !kills[0] && !store.entries.some(({ change }) => change?.type === mustStore)) {
      throw new Error(`the scenario no longer leads to a ${mustStore}`)
    }
  } catch (error) {
    result.findings.push({ kind: 'other', detail: error.message })
  }
  for (const { refusal } of trial.server.requests) {
    if (refusal) result.findings.push({ kind: 'refused', detail: refusal })
  }
  const effects = trial.traces().match(/e\d+;/g)?.length ?? 0
  await trial.close()
  return {
    ...result,
    words: printedWords(trial.events).length,
    effects,
    requests: trial.server.requests.length,
  }
}

async function playToTheEnd(trial, kills, result) {
  for (let count = 0; count < MAX_PROCESSES; count++) {
    const { wasKilled, status, steps, ms, stderr } = await trial.launch(kills[0])
    const lost = [...auditPrinted(trial.events, trial.store)]
    result.findings.push(...lost)
    if (lost.length > 0) return
    if (wasKilled) {
      result.kills += 1
      kills.shift()
      continue
    }
    result.steps += steps
    result.ms += ms
    if (status === EXIT.completed) return
    if (status !== EXIT.paused) throw new Error(`exit status ${status}: ${stderr}`)
    if (kills[0]) {
      kills[0] = {
        ...kills[0],
        step: kills[0].step - steps,
        afterMs: Math.max(0, kills[0].afterMs - ms),
      }
    }
  }
  throw new Error(`not finished after ${MAX_PROCESSES} processes`)
}

async function openTrial(scenario) {
  const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'reprise-crash-')))
  const [home, folder, effects] = ['home', 'project', 'effects'].map((name) => join(root, name))
  const model = tracedModel(scenario.stages, effects)
  const server = await startStandIn(model.reply, scenario.server)
  const receiver = createServer((request, response) =>
    request.resume().on('end', () => response.end()),
  )
  await once(receiver.listen(0, '127.0.0.1'), 'listening')

  const webhooks = scenario.webhook ? [{ url: `http://127.0.0.1:${receiver.address().port}` }] : []
  for (const path of [home, folder]) fs.mkdirSync(path)
  fs.writeFileSync(join(home, 'settings.json'), JSON.stringify({ ...scenario.settings, webhooks }))
  for (const [name, text] of Object.entries(scenario.files ?? {})) {
    fs.writeFileSync(join(folder, name), text)
  }

  const trial = {
    folder,
    model,
    server,
    database: join(home, 'reprise.db'),
    env: cleanEnvironment({ HOME: root, USERPROFILE: root, REPRISE_HOME: home, ...server.env }),
    /** All that every process has printed. */
    events: [],
    /** While the scenario's own damage lasts, the last sound state stands in for the file. */
    isDamaged: false,
    store: undefined,
    traces: () =>
      [effects, join(folder, 'notes.txt')]
        .map((path) => (fs.existsSync(path) ? fs.readFileSync(path, 'utf8') : ''))
        .join(''),
    async launch(kill) {
      const ended = await runProduct(trial, nextCommand(trial.store, scenario), kill)
      try {
        trial.store = readStore(trial.database, join(root, 'copy.db'))
        trial.isDamaged = false
      } catch (error) {
        if (!trial.isDamaged || !ended.wasKilled) throw error
      }
      return ended
    },
    async close() {
      // Its complaints are the refusals, which are findings already.
      await server.close().catch(() => {})
      receiver.close().closeAllConnections()
      fs.rmSync(root, { recursive: true, force: true, maxRetries: 5 })
    },
  }
  return trial
}

/** What a person would type next. */
function nextCommand(store, { approve = 'all', flags = [] }) {
  const session = store?.sessions.find(({ tally }) => tally.promptAt > 0)
  if (!session) return ['run', PROMPT, '--approve', approve, ...flags]
  if (session.state.status === 'idle') return ['resume', session.id, 'Anything else?']
  return [
    'resume',
    session.id,
    ...(session.state.reason === 'approval' ? ['--approve', 'all'] : []),
  ]
}

async function runProduct(
  { folder, env, events },
  args,
  { step, side, afterMs, killAtOutput } = {},
) {
  const startedAt = performance.now()
  const child = spawn(process.execPath, ['--import', KILL_SWITCH, BIN, ...args, '--json'], {
    cwd: folder,
    // Loading certificates would only slow each start.
    env: { ...env, NODE_EXTRA_CA_CERTS: undefined, TEST_KILL_AT: `${step}:${side}` },
    stdio: ['ignore', 'pipe', 'pipe'],
  })
  const kill = () => child.kill('SIGKILL')
  const timer = setTimeout(kill, Number.isFinite(afterMs) ? afterMs : HUNG_AFTER_MS)
  let [stdout, stderr] = ['', '']
  child.stderr.setEncoding('utf8').on('data', (text) => (stderr += text))
  child.stdout.setEncoding('utf8').on('data', (text) => {
    stdout += text
    if (killAtOutput?.test(stdout)) kill()
  })
  const [status] = await once(child, 'close')
  clearTimeout(timer)
  const ms = performance.now() - startedAt
  if (ms >= HUNG_AFTER_MS) throw new Error(`"${args.join(' ')}" hung`)

  events.push(
    ...stdout
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line)),
  )
  // Windows has no signal to report, but there too a killed process says no last word.
  const steps = /steps: (\d+)/.exec(stderr)?.[1]
  const wasKilled = child.signalCode === 'SIGKILL' || (steps === undefined && stderr === '')
  return { wasKilled, status, steps: Number(steps ?? 0), ms, stderr }
}
