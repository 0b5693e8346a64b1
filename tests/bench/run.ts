// npm run bench -- [--small] [name...]: prints each figure beside its baseline from the same run.
import { cpus, totalmem } from 'node:os'
import { parseArgs } from 'node:util'
import { whyNoSshd } from '../support/sshd.ts'
import { measureChildren, measureIdle, measureLaunch, measureStreams } from './app.ts'
import { measureCheckpoint } from './checkpoint.ts'
import {
  measureEdits,
  measureGrowth,
  measureReply,
  measureStart,
  measureSteps,
} from './command-line.ts'
import { alternate } from './measure.ts'
import { measureSandbox } from './sandbox.ts'
import { measureSearch } from './search.ts'
import { measureDeltaToPaint } from './window/delta-to-paint.ts'
import { measureKeyToPaint } from './window/key-to-paint.ts'
import { measureSwitchMemory, measureTurnMemory } from './window/memory.ts'
import { measureOpenSession } from './window/open-session.ts'
import { measureTypingWhileSearching } from './window/typing-while-searching.ts'

const { values, positionals } = parseArgs({
  options: { small: { type: 'boolean' } },
  allowPositionals: true,
})
const size = (full, small) => (values.small ? small : full)

const shown = (value) =>
  value === undefined ? '' : value.toFixed(Math.abs(value) < 10 ? 2 : Math.abs(value) < 100 ? 1 : 0)

function report(work, figure, baseline, result, target, met) {
  if (!Number.isFinite(figure)) throw new Error(`"${work}" gave no figure.`)
  const verdict = !target || values.small ? '' : met ? 'met' : 'MISSED'
  console.log(`| ${[work, shown(figure), shown(baseline), result, target, verdict].join(' | ')} |`)
}

const times = (work, figure, baseline, limit) =>
  report(
    work,
    figure,
    baseline,
    `${shown(figure / baseline)}x`,
    `${limit}x`,
    figure / baseline <= limit,
  )
const more = (work, figure, baseline, limit) =>
  report(
    work,
    figure,
    baseline,
    `${shown(figure - baseline)} more`,
    `${limit} more`,
    figure - baseline <= limit,
  )
const under = (work, figure, baseline, limit) =>
  report(work, figure, baseline, '', `under ${limit}`, figure < limit)
const plain = (work, figure, baseline) => report(work, figure, baseline, '', '')

const BENCHMARKS = {
  async reply() {
    const rounds = size(15, 1)
    const long = await measureReply(size(200_000, 20_000), rounds)
    const tenth = await measureReply(size(20_000, 2000), rounds)
    const word = await measureReply(1, size(31, 1))
    times('Long reply: CPU ms', long.ours.cpuMs, long.bare.cpuMs, 1.1)
    times('Long reply: peak MB', long.ours.peakMb, long.bare.peakMb, 1.5)
    times(
      'Long reply against a tenth of it, start-up aside: CPU ms',
      long.ours.cpuMs - word.ours.cpuMs,
      tenth.ours.cpuMs - word.ours.cpuMs,
      12,
    )
    times('One word: CPU ms', word.ours.cpuMs, word.bare.cpuMs, 1)
    times('Launch to the first request: ms', word.ours.launchMs, word.bare.launchMs, 1.3)
  },
  async steps() {
    const last = size(500, 75)
    const { early, late, repeated } = await measureSteps(last, size(9, 1), size(5, 1))
    more('Between requests at step 10: ms', early.ours.ms, early.bare.ms, 3)
    more(`Between requests at step ${last}: ms`, late.ours.ms, late.bare.ms, 3)
    plain('Request bytes that repeat the request before: %', repeated * 100)
  },
  async edits() {
    const [large, small] = [await measureEdits(size(50_000, 200)), await measureEdits(20)]
    times('Between requests with a write, in a large folder against a small: ms', large, small, 1.5)
  },
  async start() {
    const rounds = size(7, 1)
    const [large, small] = [
      await measureStart(size(50_000, 200), rounds),
      await measureStart(20, rounds),
    ]
    plain(
      'Launch to the first request, in a large repository against a small: ms',
      large.fresh.ms,
      small.fresh.ms,
    )
    plain('The same for a later prompt: ms', large.later.ms, small.later.ms)
  },
  async growth() {
    const { figure, baseline } = await measureGrowth(size(20, 2))
    plain('Database bytes for each byte of text, later against earlier', figure, baseline)
  },
  async paint() {
    const [deltas, obstacle] = [size(1500, 50), whyNoSshd()]
    const { local, ssh } = await alternate(size(3, 1), {
      local: () => measureDeltaToPaint(deltas),
      ...(!obstacle && { ssh: () => measureDeltaToPaint(deltas, { overSsh: true }) }),
    })
    under('Delta to paint: p95 ms', local.ms, undefined, 50)
    if (obstacle) console.error(`The same through SSH. ${obstacle}`)
    else times('The same through SSH, against this machine', ssh.ms, local.ms, 1.5)
  },
  async typing() {
    const { figure, baseline } = await measureKeyToPaint(size(5000, 40), size(200, 10))
    under('Key to paint in a long session: p95 ms', figure, baseline, 50)
    times('The same, against an empty session', figure, baseline, 1.5)
  },
  async open() {
    const { figure, baseline, memory } = await measureOpenSession(size(50_000, 200))
    times('Open a long session: ms', figure, baseline, 1.5)
    times('Open a long session: renderer MB', memory.figure, memory.baseline, 1.5)
  },
  async launch() {
    const { stored, nothing, empty } = await measureLaunch(size(1000, 10), size(500, 8), size(7, 1))
    times('Launch with much stored, against nothing stored: ms', stored.ms, nothing.ms, 1.2)
    times('The same, against an empty window', stored.ms, empty.ms, 2)
  },
  async streams() {
    const seconds = size(20, 1)
    const [many, one] = [
      await measureStreams(size(50, 3), seconds),
      await measureStreams(1, seconds),
    ]
    under('Many streams: replies that lost anything', many.incomplete, one.incomplete, 1)
    under("Many streams: p99 of main's delay, ms", many.delayMs, one.delayMs, 20)
    under('Many streams: Stop, ms', many.stopMs, one.stopMs, 100)
  },
  async children() {
    const [parents, seconds] = [size(5, 1), size(20, 1)]
    const children = await measureChildren(parents, seconds)
    const sessions = await measureStreams(parents * 4, seconds)
    under('Children: replies that lost anything', children.incomplete, sessions.incomplete, 1)
    under(
      "Children, against as many sessions: p99 of main's delay, ms",
      children.delayMs,
      sessions.delayMs,
      20,
    )
  },
  async search() {
    const { slowest, costReport } = await measureSearch(size(500_000, 1000))
    under('Search, the slowest query: ms', slowest, undefined, 100)
    plain('The cost report for a year: ms', costReport)
    const { figure, baseline } = await measureTypingWhileSearching(
      size(500_000, 1000),
      size(200, 10),
    )
    under('Key to paint while searching, against no search: p95 ms', figure, baseline, 50)
  },
  async checkpoint() {
    const { figure, baseline, first } = await measureCheckpoint(size(50_000, 200))
    times('Checkpoint, against git status: ms', figure, baseline, 3)
    plain("That folder's first checkpoint: ms", first)
  },
  async sandbox() {
    const { bare, workspace, readOnly, probeMs } = await measureSandbox(size(51, 2))
    more('A command in the sandbox: ms', workspace.ms, bare.ms, 30)
    more('A command in the read-only sandbox: ms', readOnly.ms, bare.ms, 30)
    plain("The probe, with the login shell's start: ms", probeMs)
  },
  async idle() {
    const { ours, empty } = await measureIdle(size(60, 1))
    under('Idle: % of a core', ours.percent, empty.percent, 1)
    times('Idle: MB', ours.megabytes, empty.megabytes, 1.5)
  },
  async memory() {
    const [turns, switches] = [
      await measureTurnMemory(size(1000, 40)),
      await measureSwitchMemory(size(200, 5)),
    ]
    for (const [after, { figure, baseline }] of Object.entries({ turns, switches })) {
      for (const heap of ['page', 'main']) {
        plain(
          `Heap of ${heap} after all ${after}, against a fifth of them: MB`,
          figure[heap],
          baseline[heap],
        )
      }
    }
  },
}

const unknown = positionals.find((name) => !Object.hasOwn(BENCHMARKS, name))
if (unknown) {
  throw new Error(
    `There is no benchmark "${unknown}": choose from ${Object.keys(BENCHMARKS).join(', ')}.`,
  )
}

console.log(
  `${cpus().length} x ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GB, Node ${process.version}`,
)
if (values.small) {
  console.log('At this size the figures mean nothing: it only shows that the benchmarks run.')
}
console.log('\n| Work | Figure | Baseline | Result | Target | |\n|---|---|---|---|---|---|')
for (const name of positionals.length > 0 ? positionals : Object.keys(BENCHMARKS)) {
  await BENCHMARKS[name]()
}
