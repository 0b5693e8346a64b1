// `reprise attach` on the machine where another process runs the session.
import { readdirSync } from 'node:fs'
import { expect, test } from 'vitest'
import { printedText, testCli } from '../support/cli.ts'
import { agent, familyModel } from '../support/family.ts'
import { inTerminal } from '../support/host-cli.ts'
import { call, gate, httpError, standIn } from '../support/vitest-stand-in.ts'

const shows = (run, words) => expect.poll(() => printedText(run.events)).toContain(words)

async function running(script, ...flags) {
  const cli = testCli({ env: (await standIn(script)).env })
  const run = cli.start(['run', 'Go', '--json', ...flags])
  await expect.poll(() => run.stdout).toContain('"text"')
  const [{ id }] = run.events
  return { cli, run, id, attach: () => cli.start(['attach', id, '--json']) }
}

test('follows a run through its sub-agent and a wait, and Ctrl+C leaves it alone', async () => {
  const held = gate()
  const limited = httpError(429, 'Usage limit reached', { headers: { 'retry-after': '1' } })
  let tries = 0
  const family = familyModel({
    Go: [['One ', held, 'two. ', agent('Child')], 'Three.'],
    Child: ['Fine.'],
  })
  const turn = (...args) => (++tries === 3 ? limited : family(...args))
  const { run, attach } = await running(turn, '--wait')
  const [leaving, staying] = [attach(), attach()]
  for (const each of [leaving, staying]) await shows(each, 'One')
  leaving.child.kill('SIGINT')
  expect([(await leaving.ended).status, leaving.events.at(-1).reason]).toEqual([130, 'detached'])
  held.release()
  expect([(await staying.ended).status, printedText(staying.events)]).toEqual([
    0,
    'One two. Three.',
  ])
  const { costUsd, ...done } = (await run.ended).events.at(-1)
  expect(staying.events.at(-1)).toMatchObject(done)
  for (const { events } of [staying, await attach().ended]) {
    expect(events.at(-1).costUsd).toBeCloseTo(costUsd, 3)
  }
})

test('ends as interrupted when the process that it follows is killed', async () => {
  const { run, attach } = await running([['Half ', gate()]])
  const watcher = attach()
  await shows(watcher, 'Half')
  run.child.kill('SIGKILL')
  const { status, events } = await watcher.ended
  expect([status, printedText(events), events.at(-1).reason]).toEqual([130, 'Half ', 'interrupted'])
})

test('asks at a terminal, and exits 3 without one', async () => {
  const { cli, run, id, attach } = await running([
    ['May I? ', call('bash', { command: 'touch a' })],
    'Done.',
  ])
  await run.ended
  expect((await attach().ended).status).toBe(3)
  const terminal = inTerminal(cli, ['attach', id])
  await terminal.when(/May I\?.*touch a.*\[n\]o\? /s, 'y\r')
  expect([await terminal.status, ...readdirSync(cli.folder)]).toEqual([0, 'a'])
})
