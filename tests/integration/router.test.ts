// The app's side of hosts, through the real ssh, sshd and server.
import { execFileSync } from 'node:child_process'
import { cpSync, existsSync, readFileSync, writeFileSync } from 'node:fs'
import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { describe, expect, onTestFinished, test } from 'vitest'
import { createMirror, NO_LISTS } from '../../src/main/desktop/hosts/mirror.ts'
import { createSluice } from '../../src/main/desktop/hosts/sluice.ts'
import { loadMirrors, saveMirrors } from '../../src/main/desktop/hosts/saved-mirrors.ts'
import { trayContents } from '../../src/main/desktop/tray-contents.ts'
import { workUnderWay } from '../../src/main/desktop/work.ts'
import { newSession } from '../../src/main/engine/store/new-session.ts'
import { proseOf } from '../../src/shared/model/join-parts.ts'
import { message, testEngine } from '../support/engine.ts'
import { tempFolder } from '../support/folders.ts'
import { writeScript } from '../support/git.ts'
import { claude, jsonLines } from '../support/history-lines.ts'
import { startOAuthServer } from '../support/oauth-server.ts'
import { soon, testRouter } from '../support/router.ts'
import { startHost, whyNoSshd } from '../support/sshd.ts'
import { gate, standIn } from '../support/vitest-stand-in.ts'

const SIZE = { cols: 80, rows: 24 }
const TAPPED = { ssh: 'box', command: './tapped' }

/** A host that keeps the calls it gets, and can be made to say what its engine would not. */
async function tappedHost(script = []) {
  const server = await standIn(script)
  const host = await startHost({ env: server.env })
  onTestFinished(host.close)
  const [log, mouth] = ['calls', 'mouth'].map((name) => join(host.userFolder, name))
  const tap = '[ -p mouth ] && { cat mouth & }\ntee -a calls | reprise "$@"\nkill $! 2>/dev/null'
  writeScript(host.userFolder, 'tapped', tap)
  const calls = (method) =>
    readFileSync(log, 'utf8')
      .split('\n')
      .filter((line) => line.includes(`"method":"${method}"`))
      .map((line) => JSON.parse(line).params)
  const line = ([method, params]) => `${JSON.stringify({ jsonrpc: '2.0', method, params })}\n`
  return {
    ...host,
    server,
    calls,
    received: () => readFileSync(log, 'utf8'),
    loosenTongue: () => execFileSync('mkfifo', [mouth]),
    say: (notifications) => writeFile(mouth, notifications.map(line).join('')),
  }
}

async function connectedTo(host, options = {}) {
  const app = await testRouter(host, { hosts: { big: TAPPED }, ...options })
  await app.connected()
  const session = await app.at('big').createSession({ folder: host.folder })
  return { ...app, session, sessionId: session.id }
}

const codeOf = (call) => call.catch(({ code }) => code)
const places = (things) => things.map(({ host }) => host ?? 'here').toSorted()

describe.skipIf(whyNoSshd())('the router', { timeout: 90_000 }, () => {
  test('sends each call to its machine, and catches up after a cut with no gap or repeat', async () => {
    const [first, second] = [gate(), gate()]
    const host = await tappedHost([['One ', first, 'two ', second, 'three.']])
    const app = await connectedTo(host, { env: { ANTHROPIC_API_KEY: 'sk-of-this-machine' } })
    const { client, sessionId } = app
    const own = await client.createSession({ folder: tempFolder() })
    expect(app.session.host).toBe('big')
    expect(places(await client.listSessions())).toEqual(['big', 'here'])
    await soon(async () => places(await client.listWorkspaces())).toEqual(['big', 'here'])
    expect(await codeOf(app.at('big').stop({ sessionId: own.id }))).toBe('not_found')
    expect(await codeOf(app.at('nobody').listWorkspaces())).toBe('not_found')
    await expect(client.openInEditor({ sessionId, path: 'a.ts' })).rejects.toThrow('a.ts is on big')
    await expect(app.at('big').listRuns()).rejects.toThrow('this machine alone')

    const feed = app.follow(sessionId)
    await client.send({ sessionId, message: message('Count') })
    await soon(() => JSON.stringify(feed.transcript?.live)).toContain('One')
    expect(await workUnderWay(client)).toMatchObject({ runs: 0, onHosts: ['big'] })
    await client.interruptRuns({ cause: 'sleep' })

    host.refuse()
    await app.away()
    expect(await codeOf(client.stop({ sessionId }))).toBe('unreachable')
    const late = app.openWindow().follow(sessionId)
    first.release()
    await second.reached
    await host.allow()
    app.hostCalls.retryHost({ name: 'big' })
    await late.opened
    second.release()
    for (const each of [feed, late]) {
      await soon(() => each.transcript?.session.state.status).toBe('idle')
      expect(proseOf(each.transcript.entries)).toBe('One two three.')
      expect(each.transcript.session.host).toBe('big')
    }
    expect([feed.snapshots, late.snapshots]).toEqual([2, 1])
    await soon(() => app.eventsOf('news')).toMatchObject([{ sessionId, host: 'big' }])
    expect((await client.search({ text: 'three' })).hits).toEqual([])
    expect(places((await app.at('big').search({ text: 'three' })).hits)).toEqual(['big'])
    expect([...host.calls('stop'), ...host.calls('interruptRuns')]).toEqual([])
    expect(host.received()).not.toContain('sk-of-this-machine')
    expect(host.received()).not.toContain(own.id)
  })

  test('waits for no frozen host, sends nothing again, and ends what a window held', async () => {
    const host = await tappedHost()
    const app = await connectedTo(host)
    const { client, sessionId } = app
    let screen = ''
    client.on('terminal', ({ event }) => {
      screen = (screen + event.text).split('\u001Bc').at(-1)
    })
    const type = (input) => client.typeInTerminal({ sessionId, input })
    await client.attachTerminal({ sessionId, viewId: 'view', size: SIZE })
    await client.setInView({ sessionId })
    await app.follow(sessionId).opened
    await type('echo $((6 * 7))x\n')
    await soon(() => screen).toContain('42x')

    host.freeze()
    const inFlight = Promise.allSettled([type('touch typed\n'), client.stop({ sessionId })])
    expect(await client.listSessions()).toHaveLength(1)
    expect(await client.getSession({ sessionId })).toMatchObject({ host: 'big' })
    await client.createSession({ folder: tempFolder() })
    await client.resizeTerminal({ sessionId, size: { cols: 91, rows: 33 } })
    host.cut()
    for (const { reason } of await inFlight) {
      expect(reason).toMatchObject({
        code: 'link_lost',
        message: expect.stringMatching(/outcome is unknown/),
      })
    }
    await app.connected(2)
    await type('stty size\n')
    await soon(() => screen).toContain('33 91')
    expect(screen.match(/42x/g)).toHaveLength(1)
    expect(existsSync(join(host.folder, 'typed'))).toBe(false)
    expect(host.calls('stop')).toEqual([])
    expect(host.calls('setInView')).toEqual([{ sessionId }, { sessionId }])

    const other = app.openWindow()
    const feed = other.follow(sessionId)
    await host.reprise('serve', '--stop')
    await soon(() => feed.snapshots).toBe(2)
    app.close()
    await other.client.updateSession({ sessionId, title: 'Still followed' })
    await soon(() => feed.transcript.session.title).toBe('Still followed')
    expect(host.calls('setInView').at(-1)).toEqual({ sessionId: null })
    expect([host.calls('unsubscribe').length, host.calls('detachTerminal').length]).toEqual([1, 1])
    expect(host.connections()).toBe(1)
  })

  test("keeps a sign-in and an import to their window, and resumes every machine's sessions", async () => {
    const held = gate()
    const host = await tappedHost([['Half ', held], 'and whole.'])
    const oauth = await startOAuthServer()
    onTestFinished(() => oauth.close())
    const app = await connectedTo(host)
    const { client, sessionId } = app
    await app.at('big').saveSetting({ key: 'mcpServers', value: { tracker: { url: oauth.url } } })
    const other = app.openWindow()
    const { id } = await other.client.beginMcpSignIn({ sessionId, name: 'tracker' })
    const signingIn = codeOf(other.client.finishMcpSignIn({ id }))

    const file = join(host.userFolder, 'history.jsonl')
    writeFileSync(file, jsonLines(claude.history(host.folder, [claude.user('Begun there')])))
    const imported = await other.at('big').importHistory({ file })
    expect(await client.getSession({ sessionId: imported.sessionId })).toMatchObject({
      host: 'big',
    })
    expect([other, app].map((it) => it.eventsOf('import_progress').length > 0)).toEqual([
      true,
      false,
    ])
    other.close()
    expect(await signingIn).toBe('refused')
    expect(host.calls('cancelMcpSignIn')).toEqual([{ id }])

    await client.send({ sessionId, message: message('Go') })
    await held.reached
    await client.stop({ sessionId })
    await client.waitForRun({ sessionId })
    await client.resumeAll()
    expect(await client.waitForRun({ sessionId })).toEqual({ reason: 'completed' })
  })

  test('starts without the host, and tells what ended meanwhile', async () => {
    const held = gate()
    const host = await tappedHost([['Half ', held, 'and whole.']])
    const before = await connectedTo(host)
    const { sessionId } = before
    const doomed = await before.at('big').createSession({ folder: host.folder })
    await before.client.send({ sessionId, message: message('Go') })
    await held.reached
    await before.router.close()
    await before.engine.close()
    host.refuse()
    held.release()
    await host.reprise('delete', doomed.id, '--yes')
    await soon(async () => (await host.reprise('list', '--json')).stdout).toContain('"idle"')

    const app = await testRouter(host, { home: before.home })
    expect(places(await app.client.listSessions())).toEqual(['big', 'big'])
    expect(await app.client.listWorkspaces()).toMatchObject([{ path: host.folder, host: 'big' }])
    await host.allow()
    app.hostCalls.retryHost({ name: 'big' })
    await app.connected()
    expect(app.eventsOf('news')).toMatchObject([
      { sessionId, title: expect.stringMatching(/^Done: .* · big$/) },
    ])
    expect(app.eventsOf('session_removed')).toMatchObject([{ sessionId: doomed.id }])
    const sessions = await app.client.listSessions()
    expect(trayContents(sessions, []).groups).toMatchObject([
      { title: 'Done', items: [{ label: 'A scripted title · big' }] },
    ])

    host.freeze()
    app.router.relink()
    expect(app.hostCalls.listHosts()).toMatchObject([{ state: { status: 'connecting' } }])
    await app.connected(2)
    expect(app.eventsOf('news')).toHaveLength(1)
  })

  test('follows the settings as hosts are added, renamed, doubled and removed', async () => {
    const host = await tappedHost()
    const app = await testRouter(host)
    const { client, hostCalls } = app
    const add = (draft) =>
      hostCalls.addHost({ name: '', destination: 'box', command: '', ...draft })
    const names = () => hostCalls.listHosts().map(({ name }) => name)
    expect(await add({ destination: '-V' })).toMatchObject({ kind: 'name' })
    expect(await add({ command: 'nowhere' })).toMatchObject({ kind: 'path' })
    const cancelled = add({})
    hostCalls.cancelAddHost()
    await expect(cancelled).rejects.toThrow('nothing was saved')
    expect(names()).toEqual([])
    expect(await add({ destination: 'tester@box' })).toBeNull()
    expect(names()).toEqual(['box'])
    await expect(add({})).rejects.toThrow('named box already')
    await app.connected()
    const { id: sessionId } = await app.at('box').createSession({ folder: host.folder })
    const feed = app.follow(sessionId)

    const big = { ssh: 'tester@box' }
    app.setHosts({ big })
    await soon(() => feed.transcript?.session.host).toBe('big')
    await app.connected(2)
    const seen = app.eventsOf('changed').length
    writeFileSync(join(app.home, 'settings.json'), '{ "hosts": ')
    await soon(() => app.eventsOf('changed').length).toBeGreaterThan(seen)
    app.setHosts({ twin: { ssh: 'box' }, big })
    await app.connected(3)
    expect(app.eventsOf('alert').at(-1).message).toMatch(/^twin: Another machine has 1 session/)
    expect(places(await client.listSessions())).toEqual(['big'])
    expect(app.eventsOf('session_removed')).toEqual([])

    await hostCalls.removeHost({ name: 'big' })
    await soon(async () => places(await client.listSessions())).toEqual(['twin'])
    await hostCalls.removeHost({ name: 'twin' })
    expect([await client.listSessions(), await client.listWorkspaces()]).toEqual([[], []])
    await soon(host.connections).toBe(0)
  })

  test("lets a host say nothing of this machine's sessions, and flood nothing", async () => {
    const host = await tappedHost()
    const home = tempFolder()
    const original = await testEngine({ home })
    const own = await original.client.createSession({ folder: host.folder })
    await original.close()
    cpSync(home, host.home, { recursive: true })
    host.loosenTongue()
    const app = await connectedTo(host, { home })
    const { client, session, sessionId } = app
    expect(app.eventsOf('alert')).toMatchObject([
      { message: expect.stringMatching(/copying a home/) },
    ])
    await client.updateSession({ sessionId: own.id, title: 'Mine' })
    expect((await host.reprise('list', '--json')).stdout).not.toContain('Mine')

    const [ownFeed, feed] = [app.follow(own.id, 'own'), app.follow(sessionId)]
    await Promise.all([ownFeed.opened, feed.opened])
    const forged = { ...own, title: 'Forged' }
    const snapshot = { type: 'snapshot', transcript: { ...feed.transcript, session: forged } }
    const [{ subscriptionId }] = host.calls('subscribe')
    app.events.length = 0
    await host.say([
      ['feed', { subscriptionId: 'own', message: snapshot }],
      ['feed', { subscriptionId, message: snapshot }],
      ...Array(50).fill([
        'feed',
        { subscriptionId, message: { ...snapshot, transcript: feed.transcript } },
      ]),
      ...[
        { type: 'session', session: forged },
        { type: 'session_removed', sessionId: own.id },
        { type: 'run_ended', session: forged, end: { reason: 'completed' } },
        { type: 'news', sessionId: own.id, title: 'Forged', body: '' },
        { type: 'git_output', sessionId: own.id, lines: 'Forged' },
        { type: 'import_progress', file: 'Forged', percent: 1 },
        ...Array.from({ length: 100 }, () => ({ type: 'alert', message: 'Look' })),
        { type: 'session', session: { ...session, title: 'Last', host: 'other' }, host: 'other' },
      ].map((event) => ['engine', event]),
    ])
    await soon(() => app.eventsOf('session').at(-1)).toMatchObject({
      host: 'big',
      session: { title: 'Last', host: 'big' },
    })
    expect(JSON.stringify([app.events, ownFeed, feed])).not.toMatch(/Forged|session_removed/)
    expect(app.eventsOf('alert').map((alert) => alert.message.slice(0, 9))).toEqual(
      Array(4).fill('big: Look'),
    )
    expect(await client.getSession({ sessionId: own.id })).not.toHaveProperty('host')
    await soon(() => host.calls('subscribe')).toHaveLength(2)
    expect(feed.snapshots).toBeLessThan(25)
  })
})

test('a mirror takes only so much, and a flood of events ends in one reading', async () => {
  const told = []
  const onFull = () => told.push('full')
  const mirror = createMirror(NO_LISTS, { isTaken: () => false, emit() {}, onChange() {}, onFull })
  const listOf = (length, item) => async () => Array.from({ length }, (_, at) => item(`a${at}`))
  await mirror.read({
    listSessions: listOf(20, (id) => newSession(id, 'x'.repeat(500_000), {})),
    listChildren: async () => [],
    listRunningJobs: async () => [],
    listSessionBranches: async () => [],
    listWorkspaces: listOf(10_000, (name) => ({ path: name, name })),
  })
  const { sessions, workspaces } = mirror.lists()
  expect([sessions.length, workspaces.length, told[0]]).toEqual([15, 500, 'full'])
  expect(mirror.admit(newSession('b', 'x'.repeat(500_000), {}))).toBe(true)

  const reading = Promise.withResolvers()
  const hasRoom = createSluice(300, reading.resolve)
  expect(Array(1000).fill(10).filter(hasRoom)).toHaveLength(30)
  await reading.promise
  expect(hasRoom(1)).toBe(true)
})

test('the stored mirrors are bounded, and those of the first release open', async () => {
  const { client } = await testEngine()
  const released = readFileSync(join(import.meta.dirname, '../fixtures/host-mirrors.json'), 'utf8')
  const [mirror] = JSON.parse(released)
  const { lists } = mirror
  const spoilt = { ...mirror, lists: { ...lists, sessions: [{ id: 'ab' }, ...lists.sessions] } }
  await client.setClientState({ key: 'host-mirrors', value: JSON.stringify([null, spoilt]) })
  expect(await loadMirrors(client)).toMatchObject([mirror])

  const [first] = lists.sessions
  const sessions = Array.from({ length: 20_000 }, (_, at) => ({
    ...first,
    id: `a${at}`,
    unread: at === 0,
    updatedAt: at,
  }))
  await saveMirrors(client, [{ ...mirror, lists: { ...lists, sessions } }])
  const kept = (await loadMirrors(client))[0].lists.sessions
  expect(kept.slice(0, 2).map(({ id }) => id)).toEqual(['a0', 'a19999'])
  expect(kept.length).toBeLessThan(10_000)
})
