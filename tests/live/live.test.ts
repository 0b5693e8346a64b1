// npm run test:live: a prompt, a Stop, a kill and a resume against the endpoint in the environment.
import { expect, test } from 'vitest'
import { printedText, testCli } from '../support/cli.ts'

const { ANTHROPIC_BASE_URL, ANTHROPIC_API_KEY } = process.env
if (!ANTHROPIC_BASE_URL && !ANTHROPIC_API_KEY) {
  throw new Error('Set ANTHROPIC_BASE_URL or ANTHROPIC_API_KEY, or use scripts/live/with-llama.ts.')
}

const LONG_PROMPT = 'Without using any tool, tell a story of 300 words about a lighthouse keeper.'
/** A small model may go in circles or run on for ever. Being paused for that is a proper end. */
const PROPER_ENDS = ['completed', 'loop', 'max_turns']

const PASSED_ON = /^(ANTHROPIC_(BASE_URL|API_KEY)|REPRISE_MODEL|\w+_PROXY)$/i
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => PASSED_ON.test(name)))
const liveCli = () => testCli({ env: { ...env, REPRISE_MAX_TURNS: '3' } })

const storedText = ({ messages }) =>
  messages
    .filter(({ role }) => role === 'assistant')
    .flatMap(({ parts }) => parts.filter(({ type }) => type === 'text').map(({ text }) => text))
    .join('')

function expectProperEnd({ events, stderr }) {
  expect(events.filter(({ type }) => ['error', 'retry', 'history_changed'].includes(type))).toEqual(
    [],
  )
  expect(PROPER_ENDS, stderr).toContain(events.at(-1).reason)
}

test('doctor finds the endpoint and the model', async () => {
  const { status, stdout } = await liveCli().reprise('doctor')
  expect(status, stdout).toBe(0)
})

test('a prompt is answered, with usage, and a second message follows it', async () => {
  const { reprise, exported } = liveCli()
  const first = await reprise(
    'run',
    'What is the capital of France? Answer in a few words.',
    '--json',
  )
  expectProperEnd(first)
  expect(printedText(first.events)).not.toBe('')
  expect(first.events.find(({ purpose }) => purpose === 'turn').output).toBeGreaterThan(0)

  const { id } = first.events[0]
  const second = await reprise('resume', id, 'And of Italy?', '--json')
  expectProperEnd(second)
  expect(storedText(await exported(id))).toBe(printedText([...first.events, ...second.events]))
})

test.each(['SIGINT', 'SIGKILL'])(
  '%s loses no printed word, and the session resumes',
  async (signal) => {
    const { start, reprise, exported } = liveCli()
    const running = start(['run', LONG_PROMPT, '--json'])
    running.child.stdout.on('data', () => {
      if (!running.child.killed && printedText(running.events).length > 10) {
        running.child.kill(signal)
      }
    })
    const { events, status } = await running.ended
    expect(status).toBe(signal === 'SIGINT' ? 130 : null)

    const { id } = events[0]
    const shown = printedText(events)
    const paused = await exported(id)
    expect(paused.status).toBe('paused')
    expect(storedText(paused).slice(0, shown.length)).toBe(shown)

    const resumed = await reprise('resume', id, '--json')
    expectProperEnd(resumed)
    expect(storedText(await exported(id))).toBe(storedText(paused) + printedText(resumed.events))
  },
)
