import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { message, testEngine } from '../../support/engine.ts'
import { testServer } from '../../support/server.ts'
import { call, gate, httpError, standIn } from '../../support/vitest-stand-in.ts'

const limited = (seconds) =>
  httpError(429, 'Usage limit reached', { headers: { 'retry-after': String(seconds) } })

/** `stored` looks at the home as a command does, and so takes nothing up. */
async function serverFor(script, settings = {}) {
  const model = await standIn(script)
  const server = testServer({ env: model.env })
  writeFileSync(join(server.home, 'settings.json'), JSON.stringify(settings))
  const { client: command } = await testEngine({ home: server.home })
  const stored = (sessionId) => () => command.getSession({ sessionId })
  return { ...server, model, command, stored }
}

const IDLE = { state: { status: 'idle' } }

test('with no client, it serves the queue, wakes for a job, and marks the session unread', async () => {
  const held = gate()
  const job = { command: 'until [ -e go ]; do sleep 0.05; done', background: true, wake: true }
  const script = [[held, call('bash', job)], 'Later.', 'Second.', 'Third.', 'Awake.']
  const { connect, begin, command, stored, model, folder } = await serverFor(script)
  const client = await connect()
  const sessionId = await begin(client, 'Go.')
  await client.setInView({ sessionId })
  await client.send({ sessionId, message: message('From the client.') })
  client.close()
  await command.send({ sessionId, message: message('From a command.') })
  held.release()
  await expect.poll(() => model.turns.length).toBe(4)
  await expect.poll(stored(sessionId)).toMatchObject({ ...IDLE, unread: true })
  writeFileSync(join(folder, 'go'), '')
  await expect.poll(() => model.turns.length).toBe(5)
  await expect.poll(stored(sessionId)).toMatchObject(IDLE)
})

test('a wait outlasts a kill, and the next server takes it up with no client', async () => {
  const server = await serverFor([limited(7200), 'Done.'], { waitWhenUnavailable: true })
  const sessionId = await server.begin(await server.connect(), 'Go.')
  await expect.poll(server.stored(sessionId)).toMatchObject({ state: { reason: 'waiting' } })
  await server.kill()
  await server.command.retryNow({ sessionId })
  server.start(['serve'])
  await expect.poll(server.stored(sessionId)).toMatchObject({ ...IDLE, unread: true })
})

test('after a kill, it resumes only with resumeOnStart, and once beside an app', async () => {
  const held = gate()
  const server = await serverFor([['Half ', held], 'and the rest.', 'Second.'])
  const { home, model, stored } = server
  const first = await server.connect()
  const sessionId = await server.begin(first, 'Go.')
  await held.reached
  await first.send({ sessionId, message: message('Then this.') })
  await server.kill()
  const { state } = await (await server.connect()).getSession({ sessionId })
  expect(state).toMatchObject({ reason: 'interrupted', cause: 'crash' })
  await server.kill()

  writeFileSync(join(home, 'settings.json'), '{"resumeOnStart":true}')
  const app = () => testEngine({ home, env: model.env, resident: true })
  const [, ...apps] = await Promise.all([server.connect(), app(), app()])
  await expect.poll(stored(sessionId)).toMatchObject(IDLE)
  expect(model.turns).toHaveLength(3)
  expect(apps.flatMap(({ alerts }) => alerts)).toEqual([])
})
