import { spawn } from 'node:child_process'
import { once } from 'node:events'
import * as fs from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { BIN } from '../../support/cli.ts'
import { tempFolder } from '../../support/folders.ts'
import { isRunning } from '../../support/processes.ts'
import { testServer } from '../../support/server.ts'
import { call, gate, standIn } from '../../support/vitest-stand-in.ts'

const preloading = (code) => ({
  NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(code)}`,
})

test('relays that start together share one private server, which outlives them', async () => {
  const home = join(tempFolder(), 'a long name '.repeat(12))
  fs.mkdirSync(home, { mode: 0o755 })
  // With no chmod to rely on, the socket has the mode that it was made with.
  const env = preloading(
    `if (process.argv[2] === "relay") process.umask(0); process.getBuiltinModule("fs").chmodSync = () => {}`,
  )
  const server = testServer({ env: { REPRISE_HOME: home } })
  const clients = await Promise.all([1, 2, 3].map(() => server.connect({ env })))
  const pid = server.pid()
  const socket = fs.statSync(join(home, 'server.sock'))
  expect([socket.isSocket(), socket.mode & 0o077]).toEqual([true, 0])
  expect(server.log().trim().split('\n')).toEqual([expect.stringContaining('is listening on')])

  const idle = server.relay()
  idle.output.end()
  expect(await idle.closed).toEqual([0, null])
  const second = await server.reprise('serve')
  expect(second).toMatchObject({ status: 2, stderr: expect.stringContaining(`process ${pid}`) })

  expect(await server.reprise('serve', '--stop')).toMatchObject({ status: 0 })
  expect(isRunning(pid)).toBe(false)
  expect(await clients[0].ended).toEqual({ code: 'link_lost', message: 'The server was stopped.' })
  expect(fs.readdirSync(home).filter((name) => name.startsWith('server'))).toEqual(['server.log'])
})

test('serve outlasts a hang-up, and a stop pauses its runs cleanly', async () => {
  const held = gate()
  const server = testServer({ env: (await standIn([['Half ', held]])).env })
  const serving = server.start(['serve'])
  await expect.poll(() => serving.stderr).toContain('is listening')
  expect(fs.statSync(join(server.home, 'server.sock')).mode & 0o777).toBe(0o600)
  serving.child.kill('SIGHUP')
  await server.begin(await server.connect(), 'Go.')
  await held.reached
  serving.child.kill('SIGSTOP')
  expect((await server.reprise('serve', '--stop')).stderr).toBe('The server has stopped.\n')
  expect((await serving.ended).status).toBe(0)
  const [{ state }] = await (await server.connect()).listSessions()
  expect(state).toMatchObject({ reason: 'interrupted', cause: 'quit' })
})

test('a server whose home is removed ends, since nobody could stop it', async () => {
  const server = testServer()
  const client = await server.connect()
  const pid = server.pid()
  fs.rmSync(server.home, { recursive: true })
  expect((await client.ended).message).toContain('its home was removed')
  await expect.poll(() => isRunning(pid), { timeout: 15_000 }).toBe(false)
})

test("--stop leaves alone a process that has a dead server's pid", async () => {
  const server = testServer()
  await server.connect()
  const pid = server.pid()
  await server.kill()
  const stranger = spawn('sleep', ['60'])
  onTestFinished(() => void stranger.kill())
  const record = join(server.home, 'server.pid')
  fs.writeFileSync(
    record,
    fs.readFileSync(record, 'utf8').replace(RegExp(`^${pid}`, 'gm'), stranger.pid),
  )
  const stop = await server.reprise('serve', '--stop')
  expect(stop).toMatchObject({ status: 0, stderr: 'No server is running.\n' })
  expect(isRunning(stranger.pid)).toBe(true)
})

test.each([
  ['a socket that cannot be made', 'server.sock/file', {}, /server\.sock could not be made/],
  ['a database that does not open', 'reprise.db/file', {}, /database/],
  [
    'a home on NFS',
    'file',
    preloading(`process.getBuiltinModule("fs").statfsSync = () => ({ type: 0x6969n })`),
    /network file system \(NFS\).*set REPRISE_HOME/,
  ],
])('a relay says why there is no server: %s', async (_, obstacle, env, words) => {
  const server = testServer({ env: { REPRISE_HOME: tempFolder({ [obstacle]: '' }), ...env } })
  await expect(server.connect()).rejects.toThrow(words)
  expect(await server.reprise('serve')).toMatchObject({
    status: expect.toBeOneOf([1, 2]),
    stderr: expect.stringMatching(words),
  })
})

test('under sshd, it takes its home and keys from the profile, and nothing of the connection', async () => {
  const model = await standIn([call('bash', { command: 'env >seen' }), 'Done.'])
  const home = tempFolder()
  const variables = Object.entries({ ...model.env, REPRISE_HOME: home, FROM_PROFILE: 'yes' })
  const profile = variables.map(([name, value]) => `export ${name}='${value}'\n`).join('')
  const user = tempFolder({ '.profile': profile })
  const server = testServer({ env: { HOME: user, SHELL: '/bin/sh', REPRISE_HOME: home } })
  const sshd = {
    _: 'reprise',
    REPRISE_HOME: undefined,
    SSH_CONNECTION: 'a 1 b 2',
    SSH_AUTH_SOCK: '/gone',
  }
  const client = await server.connect({ env: sshd })
  const sessionId = await server.begin(client, 'Go.')
  expect(await client.waitForRun({ sessionId })).toEqual({ reason: 'completed' })
  const seen = fs.readFileSync(join(server.folder, 'seen'), 'utf8')
  expect(seen).toContain('FROM_PROFILE=yes')
  expect(seen).not.toMatch(/^SSH_(AUTH_SOCK|CONNECTION)|sk-ant/m)
  expect(isRunning(server.pid())).toBe(true)
})

test("a key that it is sent stays beside the app's, for its user alone, and out of the history", async () => {
  const model = await standIn(({ results, lastText }) =>
    results.length === 0 && lastText === 'Go.'
      ? call('bash', { command: `cat '${file}'` })
      : 'Done.',
  )
  const { ANTHROPIC_API_KEY: key, ...env } = model.env
  const server = testServer({ env })
  const [file, appsFile] = [join(server.home, 'server-keys.json'), join(server.home, 'keys.json')]
  const apps = JSON.stringify([{ provider: null, sealed: 'c2VhbGVk' }])
  fs.writeFileSync(appsFile, apps)
  const first = await server.connect()
  expect((await first.getAccess()).providers).toMatchObject([{ hasSavedKey: false }])
  await first.saveKey({ key })
  expect([fs.readFileSync(appsFile, 'utf8'), fs.statSync(file).mode & 0o777]).toEqual([apps, 0o600])

  await server.kill()
  const client = await server.connect()
  const sessionId = await server.begin(client, 'Go.')
  expect(await client.waitForRun({ sessionId })).toEqual({ reason: 'completed' })
  expect(model.turns.at(-1).results[0].text).toContain('"sealed":"[redacted]"')
})

test('what the server had to say with no client, the next one hears', async () => {
  const server = testServer({ env: { SHELL: '/bin/false' } })
  const alerts = []
  const client = await server.connect()
  client.on('engine', (event) => alerts.push(event.message))
  await client.listRuns()
  expect(alerts).toEqual([expect.stringContaining('Your login shell (/bin/false)')])
})

test('on a Node that is too old, the server outlives the launcher', async () => {
  const server = testServer()
  const old = 'Object.defineProperty(process.versions, "napi", { value: "9" })'
  const cache = tempFolder({ 'reprise/node-24/bin/.keep': '' })
  fs.symlinkSync(process.execPath, join(cache, 'reprise/node-24/bin/node'))
  const env = {
    ...preloading(`if (!process.send && process.argv[2] === "relay") ${old}`),
    XDG_CACHE_HOME: cache,
  }
  const relay = server.relay({ env })
  await expect.poll(server.log).toContain('is listening')
  const pid = server.pid()
  relay.child.kill('SIGKILL')
  await relay.closed
  await server.connect()
  expect(server.pid()).toBe(pid)
})

test('after an update, it finishes its work with the old code, and then makes way', async () => {
  const root = join(BIN, '../..')
  const install = tempFolder({ 'package.json': '{"type":"module"}' })
  const filter = (path) => !/\.wasm$|renderer/.test(path)
  for (const name of ['bin', 'out']) {
    fs.cpSync(join(root, name), join(install, name), { recursive: true, filter })
  }
  fs.symlinkSync(join(root, 'node_modules'), join(install, 'node_modules'))
  const held = gate()
  const model = await standIn([call('bash', { command: 'true' }), [held, 'Done.']])
  const server = testServer({ env: model.env })
  const serving = spawn(process.execPath, [join(install, 'bin/reprise.js'), 'serve'], {
    env: server.environment,
  })
  const exited = once(serving, 'exit')
  await once(serving.stderr, 'data')
  const client = await server.connect()
  const told = new Promise((done) => client.on('engine', (it) => it.type === 'alert' && done(it)))
  for (const name of fs.globSync('out/main/*.js', { cwd: install })) fs.rmSync(join(install, name))

  const sessionId = await server.begin(client, 'Go.')
  expect((await told).message).toContain('Reprise was updated under its server')
  await held.reached
  client.close()
  held.release()
  expect(await exited).toEqual([75, null])
  expect(await (await server.connect()).getSession({ sessionId })).toMatchObject({
    state: { status: 'idle' },
  })
})
