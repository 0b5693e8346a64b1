// node tests/bench/loops.ts <cases.jsonl>: how fast and how early the loop detector decides.
import { readFileSync } from 'node:fs'
import { replay } from '../../scripts/loop-cases.ts'
import { median } from './measure.ts'

const cases = readFileSync(process.argv[2], 'utf8')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line))

/** In CPU time. Only look-alikes are timed, since a loop is not read to its end. */
function megabytesPerSecond(chosen) {
  const texts = chosen.flatMap(({ steps }) =>
    steps.flatMap(({ text, thinking, tool }) => [
      text,
      thinking,
      tool?.result,
      JSON.stringify(tool?.input),
    ]),
  )
  const bytes = Buffer.byteLength(texts.join(''))
  const rounds = Array.from({ length: 101 }, () => {
    const start = process.cpuUsage()
    for (const { steps } of chosen) replay(steps)
    const { user, system } = process.cpuUsage(start)
    return bytes / (user + system)
  })
  return Math.round(median(rounds))
}

const alarms = cases
  .filter(({ loop }) => loop)
  .flatMap(({ steps }) => {
    const alarm = replay(steps)
    return alarm ? [{ ...alarm, steps }] : []
  })
const callOf = ({ tool }) =>
  JSON.stringify(Object.entries(tool?.input ?? {}).sort()).replaceAll(' ', '')
const callRepeats = alarms
  .filter(({ evidence }) => evidence.kind === 'calls')
  .map(
    ({ steps, step }) =>
      steps.slice(0, step + 1).filter((each) => callOf(each) === callOf(steps[step])).length,
  )
const textRepeats = alarms
  .filter(({ streamed }) => streamed)
  .map(
    ({ streamed, evidence }) =>
      streamed.replace(/\s+/g, ' ').split(evidence.sample.slice(0, 200)).length - 1,
  )
const lookAlikes = cases.filter(({ loop }) => !loop)
const hasCalls = ({ steps }) => steps.some(({ tool }) => tool)

console.log({
  medianCallRepeat: median(callRepeats),
  medianTextRepeat: median(textRepeats),
  megabytesPerSecond: {
    all: megabytesPerSecond(lookAlikes),
    text: megabytesPerSecond(lookAlikes.filter((each) => !hasCalls(each))),
    calls: megabytesPerSecond(lookAlikes.filter(hasCalls)),
  },
})
