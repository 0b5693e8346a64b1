import { expect, onTestFinished, test, vi } from 'vitest'
import { trayContents } from '../../src/main/desktop/tray-contents.ts'
import { workUnderWay } from '../../src/main/desktop/work.ts'
import { tryLease } from '../../src/main/engine/sessions/ownership.ts'
import { sessionControls, testEngine, testSession } from '../support/engine.ts'
import { agent, familyModel } from '../support/family.ts'
import { initRepository } from '../support/git.ts'
import { startReceiver } from '../support/receiver.ts'
import { call, endEarly, httpError, response, stall, usage } from '../support/stand-in.ts'

const HOUR = 3_600_000
const after = (seconds) => ({ headers: { 'retry-after': String(seconds) } })
const limited = (hours = 2) => httpError(429, 'Slow down', after(hours * 3600))
const overloaded = httpError(529, 'Overloaded', after(0))
const look = call('glob', { pattern: '*' })

const inApp = (script, options) => testSession(script, { resident: true, ...options })

/** Moves the wall clock, as sleep or a person does. Timers and the steady clock know nothing of it. */
function setClock(at) {
  vi.useFakeTimers({ toFake: ['Date'], now: at, shouldAdvanceTime: true })
  onTestFinished(() => void vi.useRealTimers())
}

const reaches = ({ session }, state) =>
  expect.poll(async () => (await session()).state).toMatchObject(state)

const skipCountdowns = (client) =>
  client.on('engine', ({ session }) => {
    if (session?.activity?.type === 'retry_wait') void client.retryNow({ sessionId: session.id })
  })

test('a wait holds nothing, outlasts its engine, and one of two apps takes it up', async () => {
  const { url, received, close } = await startReceiver()
  onTestFinished(close)
  const first = await inApp([['Half a', endEarly()], limited(), ' sentence.', 'Next.'], {
    settings: { webhooks: [{ url }], sessionTimeoutSecs: 600 },
  })
  const { home, id, server } = first
  const state = await first.say('Go')
  expect(state).toMatchObject({ reason: 'waiting', cause: 'usage_limit', attempt: 1 })
  expect(state.until - state.from).toBe(2 * HOUR)
  tryLease(home, id).release()
  expect(await first.start('Then this')).toBe('queued')
  await first.engine.close()
  expect(received).toEqual([])

  const env = server.env
  const unrelated = await testEngine({ home, env, wait: true })
  const own = await unrelated.client.createSession({ folder: first.folder })
  await unrelated.client.attendWaits({ sessionId: own.id })
  const ranThere = vi.fn()
  unrelated.onCommit(ranThere)
  const apps = await Promise.all([1, 2].map(() => testEngine({ home, env, resident: true })))
  const later = sessionControls(apps[0], id)
  expect(await later.session()).toMatchObject({ state, unread: false })

  setClock(state.until)
  await reaches(later, { status: 'idle' })
  expect(server.turns.map(({ lastText }) => lastText).slice(2)).toEqual([
    expect.stringContaining('[CONTINUE]'),
    expect.stringContaining('Then this'),
  ])
  server.assertGrowth()
  expect((await later.session()).tally.runningMs).toBeLessThan(600_000)
  expect(ranThere).not.toHaveBeenCalled()
  expect(apps.flatMap(({ alerts }) => alerts)).toEqual([])
})

test('the count survives a restart, progress resets it, and giving up is news', async () => {
  const script = [limited(), limited(), [look], limited(23), limited(0.5), limited()]
  const { home, id, server, engine, say } = await inApp(script)
  await say('Go')
  await engine.close()

  const app = await testEngine({ home, env: server.env, resident: true })
  const it = sessionControls(app, id)
  const news = []
  app.client.on('engine', (event) => event.type === 'news' && news.push(event.title))
  await app.client.retryNow({ sessionId: id })
  await reaches(it, { reason: 'waiting', attempt: 2 })
  await app.client.retryNow({ sessionId: id })
  await reaches(it, { reason: 'waiting', attempt: 1, waitedMs: 0 })
  setClock((await it.session()).state.until)
  await reaches(it, { reason: 'waiting', attempt: 2 })
  expect(news).toEqual([])
  setClock((await it.session()).state.until)
  await reaches(it, { reason: 'error', message: expect.stringContaining('a day at most') })
  await expect.poll(() => news).toEqual([expect.stringMatching(/^Failed/)])
})

test('a clock that is set back makes no wait longer', async () => {
  const it = await inApp([httpError(429, 'Usage limit reached', after(1)), 'Done.'])
  expect(await it.say('Go')).toMatchObject({ reason: 'waiting' })
  setClock(Date.now() - HOUR)
  await reaches(it, { status: 'idle' })
})

const at = (ms) => new Date(Date.UTC(2030, 0, 1) + ms)
const refusal = (status, message, headers, details?) =>
  httpError(status, message, { headers: { date: at(0).toUTCString(), ...headers }, details })
const MONTHLY = 'You have reached your API usage limits. You will regain access on'

test('which faults are waited out, and until when by the server’s own clock', async () => {
  let reply
  const { say, client, id } = await inApp(() => reply)
  async function outcomeOf(fault) {
    reply = fault
    const state = await say('Go')
    await client.stop({ sessionId: id })
    return state.reason === 'waiting' ? (state.until - state.from) / HOUR : state.message
  }
  const resets = {
    'anthropic-ratelimit-requests-remaining': '9',
    'anthropic-ratelimit-requests-reset': at(9 * HOUR).toISOString(),
    'anthropic-ratelimit-tokens-remaining': '0',
    'anthropic-ratelimit-tokens-reset': at(3 * HOUR).toISOString(),
  }
  const window = {
    'anthropic-ratelimit-unified-status': 'rejected',
    'anthropic-ratelimit-unified-reset': String(at(4 * HOUR).getTime() / 1000),
  }
  const spent = { error_code: 'enforced_spend_limit_reached' }
  for (const [fault, outcome] of [
    [refusal(503, 'Back soon', { 'retry-after': at(HOUR / 2).toUTCString() }), 0.5],
    [refusal(429, 'Usage limit reached', resets), 3],
    [refusal(429, 'Usage limit reached', { ...resets, ...window }), 4],
    [refusal(400, `${MONTHLY} 2030-01-01 at 06:00 UTC.`), 6],
    [refusal(400, `${MONTHLY} 2030-01-20 at 00:00 UTC.`), expect.stringContaining('day at most')],
    [refusal(429, 'No', { 'retry-after': '60' }, spent), expect.stringContaining('spend limit')],
    [refusal(402, 'Pay', { 'retry-after': '60' }), expect.stringContaining('wants payment')],
  ]) {
    expect(await outcomeOf(fault)).toEqual(outcome)
  }
})

test('an address that has never answered is no outage', async () => {
  const { say, server, client, folder, engine } = await inApp(['Hello.'])
  await say('Hello')
  await server.close()
  skipCountdowns(client)
  const fresh = sessionControls(engine, (await client.createSession({ folder })).id)
  const message = expect.stringContaining('Cannot reach')
  expect(await fresh.say('Go')).toMatchObject({ reason: 'error', message })
  expect(await say('Go')).toMatchObject({ reason: 'waiting', cause: 'outage', message })
})

test('--wait waits for a server that is not up yet', async () => {
  const { say, server, client } = await testSession([], { wait: true })
  await server.close()
  skipCountdowns(client)
  expect(await say('Go')).toMatchObject({ reason: 'waiting', cause: 'outage' })
})

test('a child waits for the server that has answered its parent', async () => {
  const gateway = response(200, '<html>Back soon</html>')
  const { start, client } = await inApp(familyModel({ Go: [agent('Look')], Look: () => gateway }))
  skipCountdowns(client)
  await start('Go')
  await expect
    .poll(() => client.listChildren({}))
    .toMatchObject([{ state: { reason: 'waiting', cause: 'outage' } }])
})

test.each([
  ['a command without --wait', { resident: false }],
  ['the app with the setting off', { settings: { waitWhenUnavailable: false } }],
])('%s fails as it always did', async (_, options) => {
  const { say } = await inApp([limited()], options)
  const message = 'The rate limit is reached (429: Slow down).'
  expect(await say('Go')).toEqual({ status: 'paused', reason: 'error', message })
})

test('with the fallback down too, the sooner time counts and the own model is tried first', async () => {
  let isBack = false
  const it = await inApp(
    ({ body }) => (body.model.includes('haiku') ? limited(9) : isBack ? 'Done.' : overloaded),
    { settings: { fallbackModel: 'claude-haiku-4-5' } },
  )
  expect(await it.say('Go')).toMatchObject({ reason: 'waiting', cause: 'overload' })
  isBack = true
  await reaches(it, { status: 'idle' })
  expect((await it.session()).options).toMatchObject({ model: 'claude-sonnet-5-6' })
})

test('a compaction waits too and is no failure, unless the person asked for it', async () => {
  const long = Array.from({ length: 1500 }, (_, n) => `word${n}`).join('-')
  const it = await inApp(
    {
      turn: ['Read.', ['Read too.', usage({ input_tokens: 15_000 })], 'Done.'],
      summary: [limited(), limited()],
    },
    { settings: { contextWindow: 20_000 } },
  )
  await it.say(long)
  await it.say('Two')
  const state = await it.say('Three')
  expect(state).toMatchObject({ reason: 'waiting' })
  expect(await it.notices('chat_compressed')).toEqual([])
  expect(await it.say('/compact')).toEqual(state)
  expect(await it.notices('chat_compressed')).toMatchObject([{ status: 'failed_error' }])
  await it.client.retryNow({ sessionId: it.id })
  await reaches(it, { status: 'idle' })
})

test('Stop, archiving, a rewind, a message that cuts in and deleting each end a wait', async () => {
  const it = await inApp(({ lastText }) => (lastText.endsWith('Instead') ? 'Done.' : limited()))
  const { client, id: sessionId } = it
  const stopped = { reason: 'interrupted', cause: 'stop' }
  const rewind = async () => {
    const point = { position: (await it.session()).tally.promptAt }
    await client.rewind({ sessionId, point, choice: { scope: 'conversation' } })
  }
  for (const [end, state] of [
    [rewind, { status: 'idle' }],
    [() => client.stop({ sessionId }), stopped],
    [() => client.updateSession({ sessionId, archived: true }), stopped],
    [() => it.start('Instead', { delivery: 'interrupt' }), { status: 'idle' }],
  ]) {
    expect(await it.say('Go')).toMatchObject({ reason: 'waiting', attempt: 1 })
    await end()
    expect(await it.settled()).toMatchObject(state)
  }
  await it.say('Go')
  await client.deleteSession({ sessionId, losing: [] })

  // All of those waits are overdue by when this one is taken up.
  const other = sessionControls(it.engine, (await client.createSession({ folder: it.folder })).id)
  const { until } = await other.say('Go')
  const asked = it.server.turns.length
  setClock(until)
  await reaches(other, { attempt: 2 })
  expect([it.server.turns.length, it.engine.alerts]).toEqual([asked + 1, []])
})

test('a session whose worktree is removed does not go on in the workspace by itself', async () => {
  const { client, engine, folder } = await inApp([limited()], { files: { a: 'a' } })
  initRepository(folder)
  const { id: sessionId } = await client.createWorktreeSession({ folder })
  const it = sessionControls(engine, sessionId)
  expect(await it.say('Go')).toMatchObject({ reason: 'waiting' })
  await client.removeWorktree({ sessionId })
  expect(await it.settled()).toMatchObject({ reason: 'interrupted' })
})

test('a quit asks about the app’s jobs and waits, and not about a command’s work', async () => {
  const serve = [call('bash', { command: 'sleep 600', background: true })]
  const app = await inApp([serve, ['Hm', stall()], serve, 'Serving.', limited()])
  const { client, home, folder, server } = app
  const command = await testEngine({ home, env: server.env })
  const { id } = await command.client.createSession({ folder, options: { approve: 'all' } })
  await sessionControls(command, id).start('Theirs')
  await expect.poll(() => server.turns.length).toBe(2)
  expect(await workUnderWay(client)).toBeNull()

  await app.say('Serve')
  expect(await workUnderWay(client)).toMatchObject({ runs: 0, waits: 0, jobs: 1 })
  await app.say('More')
  expect(await workUnderWay(client)).toMatchObject({ runs: 0, waits: 1, jobs: 1 })
  expect(trayContents(await client.listSessions(), await client.listRunningJobs())).toMatchObject({
    summary: 'Running: 1 · Waiting: 1 · Jobs: 2',
    needsPerson: false,
  })
})
