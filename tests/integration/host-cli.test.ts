// `reprise --host` through a real sshd.
import {
  existsSync,
  readdirSync,
  readFileSync,
  renameSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs'
import { join } from 'node:path'
import { describe, expect, onTestFinished, test } from 'vitest'
import { printedText } from '../support/cli.ts'
import { agent, familyModel } from '../support/family.ts'
import { git, initRepository, writeFiles, writeScript } from '../support/git.ts'
import { claude, jsonLines } from '../support/history-lines.ts'
import { hostCli, inTerminal } from '../support/host-cli.ts'
import { startOAuthServer } from '../support/oauth-server.ts'
import { whyNoSshd } from '../support/sshd.ts'
import { call, gate, httpError, text } from '../support/stand-in.ts'

const bash = (command, more) => call('bash', { command, ...more })
const outcomes = ({ events }) => events.flatMap(({ outcome }) => outcome ?? [])
const shows = (run, words) => expect.poll(() => printedText(run.events)).toContain(words)
const limited = (seconds) =>
  httpError(429, 'Usage limit reached', { headers: { 'retry-after': String(seconds) } })

describe.skipIf(whyNoSshd())('--host', { timeout: 120_000 }, () => {
  test('works on the files there, attaches the files here, and advises with --host', async () => {
    const script = [
      call('write_file', { path: 'made.txt', content: 'made\n' }),
      'Done\u001b[2J\u009b2J.',
    ]
    const { host, cli, there, server } = await hostCli(script, {
      files: { '.reprise/settings.json': '{ "approve": "all" }' },
      localFiles: { 'note.txt': 'From the laptop' },
    })
    initRepository(host.folder)
    symlinkSync(host.folder, join(host.userFolder, "-it's $(a) link"))
    const dir = ['--dir', "~/-it's $(a) link"]
    const paused = await cli.reprise('run', 'Go', ...dir, '--attach', 'note.txt', '--host', 'box')
    const [, id] = /Resume with: reprise --host box resume (\w+)/.exec(paused.stderr)
    expect(paused.status).toBe(3)
    expect(paused.stderr).toContain(`See: reprise --host box trust ${host.folder}`)
    expect(JSON.stringify(server.turns[0].body)).toContain('From the laptop')

    const approved = await there('approve', id, '--json')
    expect([approved.status, approved.events.at(-1).result]).toEqual([0, 'Done\u001b[2J\u009b2J.'])
    expect(approved.stdout).not.toContain('\u009b')
    const [attached, found, diff, expanded, unknown] = await Promise.all([
      there('attach', id),
      cli.reprise('search', 'made.txt', ...dir, '--host', 'box'),
      there('diff', id),
      there('run', 'Go', '--dir', join(cli.environment.HOME, 'project')),
      there('stop', 'nope'),
    ])
    expect(attached.stdout).toBe('Done\ufffd[2J\ufffd2J.\n')
    expect(found.stdout).toContain(host.folder)
    expect(diff.stdout).toContain('+made')
    expect(expanded).toMatchObject({ status: 2, stderr: expect.stringContaining("'~/project'") })
    expect(unknown.stderr).toContain('`reprise --host box list`')
    expect((await there('commit', id, '-m', 'Make it')).status).toBe(0)
    expect(git(host.folder, 'log', '-1', '--format=%s')).toContain('Make it')
    expect((await there('trust', 'project', '--yes')).stdout).toContain(`Trusted in ${host.folder}`)
    expect(readdirSync(cli.home)).toEqual(['settings.json'])
  })

  test('takes a program, a history and a new place from there, and gives ssh no key', async () => {
    const { host, cli, there, server } = await hostCli(['Fine.'], {
      localFiles: { 'here.jsonl': '' },
      env: { ANTHROPIC_API_KEY: 'sk-of-this-machine' },
    })
    writeFiles(host.userFolder, {
      'plan.js': 'export default ({ $ }) => $`From the program`',
      'there.jsonl': jsonLines(claude.history(host.folder, [claude.user('Hello')])),
    })
    const near = join(host.root, 'near')
    renameSync(join(near, 'ssh'), join(near, 'real'))
    writeScript(near, 'ssh', `env >> ${near}/seen; exec ${near}/real "$@"`)

    const [ran, imported] = await Promise.all([
      there('run', '--program', 'plan.js', '--dir', 'project'),
      there('import', 'here.jsonl', '~/there.jsonl'),
    ])
    expect([ran.status, imported.status]).toEqual([0, 2])
    expect(JSON.stringify(server.turns[0].body)).toContain('From the program')
    expect(imported.stderr).toMatch(/here.jsonl does not exist.* looked for on box/)
    renameSync(host.folder, `${host.folder} 2`)
    const located = await there('locate', imported.stdout.trim(), 'project 2')
    expect(located.stdout).toBe(`Reconnected to ${host.folder} 2.\n`)
    expect(readFileSync(join(near, 'seen'), 'utf8')).not.toContain('sk-of-this-machine')
    expect(readdirSync(cli.home)).toEqual(['settings.json'])
  })

  test('a run keeps its terms when its server is killed or stopped, and only that run', async () => {
    const script = [
      ['One ', gate()],
      ['two ', gate()],
      limited(1),
      bash('touch a'),
      'three.',
      bash('touch b'),
    ]
    const settings = { resumeOnStart: true, waitWhenUnavailable: false }
    const { host, run, there } = await hostCli(script, { settings })
    const going = run('Go', '--unattended', '--wait')
    await shows(going, 'One')
    process.kill(Number.parseInt(readFileSync(join(host.home, 'server.pid'), 'utf8')), 'SIGKILL')
    await shows(going, 'two')
    going.child.kill('SIGKILL')
    await host.reprise('serve', '--stop')
    const rest = await there('attach', going.events[0].id, '--json')
    expect([rest.status, printedText(rest.events), ...outcomes(rest)]).toEqual([
      0,
      'One two three.',
      'denied',
    ])
    expect((await there('resume', '--last', 'Again')).status).toBe(3)
  })

  test('is refused where it means nothing, and doctor examines the link', async () => {
    const { host, cli, there } = await hostCli(['Fine.'])
    for (const args of [[], ['serve', '--stop']]) {
      expect(await there(...args)).toMatchObject({ status: 2, stdout: '' })
    }
    for (const name of ['', 'constructor']) {
      const { status, stderr } = await cli.reprise('list', '--host', name)
      expect([status, stderr]).toEqual([2, expect.stringContaining('The settings have: box.')])
    }
    expect((await there('doctor')).stdout).toMatch(
      /^ok {4}Host: box .*\nok {4}Settings.*\nok {4}Key/,
    )
    host.refuse()
    expect(await there('doctor')).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(/^FAIL {2}Host: box refused the connection/),
    })
    expect((await there('list')).status).toBe(1)
  })

  test('signs in to an MCP server by a pasted address, and opens nothing here', async () => {
    const oauth = await startOAuthServer()
    onTestFinished(oauth.close)
    const { cli } = await hostCli([], { settings: { mcpServers: { s: { url: oauth.url } } } })
    const BROWSER = join(cli.folder, 'browser')
    writeFileSync(BROWSER, '#!/bin/sh\ntouch opened\n', { mode: 0o755 })
    const environment = { ...cli.environment, BROWSER }
    const login = inTerminal({ ...cli, environment }, ['mcp', 'login', 's', '--host', 'box'])
    await expect.poll(() => login.screen).toContain('paste the address')
    const [page] = /http:\S+/.exec(login.screen)
    const { headers } = await fetch(page, { redirect: 'manual' })
    await login.when(/paste/, `${headers.get('location')}\r`)
    expect([await login.status, ...readdirSync(cli.folder)]).toEqual([0, 'browser'])
  })

  test("Ctrl+C stops this command's run, and nobody else's run or job", async () => {
    const [first, second] = [gate(), gate()]
    const { run, start, there, sessions } = await hostCli([
      bash('sleep 60', { background: true }),
      ['Theirs ', first, 'goes on.'],
      ['Mine ', second],
    ])
    const theirs = run('Theirs', '--approve', 'all')
    await shows(theirs, 'Theirs')
    const [{ id }] = theirs.events
    const mine = run('Mine')
    await shows(mine, 'Mine')
    mine.child.kill('SIGINT')
    expect([(await mine.ended).status, mine.events.at(-1).reason]).toEqual([130, 'interrupted'])

    const watcher = start('attach', id, '--json')
    await shows(watcher, 'Theirs')
    watcher.child.kill('SIGINT')
    expect([(await watcher.ended).status, watcher.events.at(-1).reason]).toEqual([130, 'detached'])
    expect(await there('resume', id, 'More', '--unattended')).toMatchObject({
      status: 2,
      stdout: '',
    })
    expect((await sessions()).map(({ status }) => status).sort()).toEqual(['paused', 'running'])
    first.release()
    expect([(await theirs.ended).status, printedText(theirs.events)]).toEqual([
      0,
      'Theirs goes on.',
    ])
    expect(theirs.stderr).toContain('Still running on box: 1 background job')
  })

  test('a kill, a hang-up and a closed output only detach, and the run keeps its terms', async () => {
    const ways = ['SIGKILL', 'SIGHUP', 'SIGTERM', 'closed']
    const [held, last] = [gate(), gate()]
    const script = [['One ', held, 'two ', last, bash('touch a')], limited(1), 'three.']
    const model = familyModel(Object.fromEntries(ways.map((how) => [how, script])))
    const { host, run, there, sessions } = await hostCli(model, {
      settings: { waitWhenUnavailable: false },
    })
    const runs = ways.map((how) => run(how, '--unattended', '--wait'))
    for (const [at, how] of ways.entries()) {
      await shows(runs[at], 'One')
      if (how === 'closed') runs[at].child.stdout.destroy()
      else runs[at].child.kill(how)
    }
    held.release()
    const ids = runs.map(({ events }) => events[0].id)
    for (const at of [1, 2, 3]) {
      const { status, stderr } = await runs[at].ended
      expect([status, stderr]).toEqual([
        130,
        expect.stringContaining(`--host box attach ${ids[at]}`),
      ])
    }
    await expect.poll(host.connections).toBe(0)
    last.release()

    const rest = await there('attach', ids[0], '--json')
    expect([rest.status, printedText(rest.events), ...outcomes(rest)]).toEqual([
      0,
      'One two three.',
      'denied',
    ])
    const statuses = async () => (await sessions()).map(({ status }) => status)
    await expect.poll(statuses).toEqual(ways.map(() => 'idle'))
  })

  test('flags that would allow a waiting call do not run it ahead of a denial', async () => {
    const { host, run, there } = await hostCli([bash('touch a'), 'As you wish.', limited(7200)])
    const [{ id }] = (await run('Go').ended).events
    const denied = await there('deny', id, '--approve', 'all', '--json')
    expect([denied.status, ...outcomes(denied)]).toEqual([0, 'denied'])
    expect(existsSync(join(host.folder, 'a'))).toBe(false)
    // The server would wait by itself, but a command does so only with --wait.
    expect((await there('resume', id, 'Again')).status).toBe(1)
  })

  test('prints every word once, however much happens while the link is down', async () => {
    const [a, b, c] = [gate(), gate(), gate()]
    const reads = Array.from({ length: 60 }, (_, at) => call('read_file', { path: `${at}.txt` }))
    const { host, run, sessions } = await hostCli(
      [
        [
          'one two ',
          a,
          'three ',
          bash('echo four; until [ -e go ]; do sleep 0.05; done; echo five'),
        ],
        ['six ', b, 'seven ', ...reads],
        ['eight ', c, 'nine.'],
      ],
      { settings: { loopDetection: false } },
    )
    const going = run('Go', '--approve', 'all')
    async function offline(meanwhile) {
      host.refuse()
      await meanwhile()
      await host.allow()
    }
    await shows(going, 'one two')
    host.cut()
    a.release()
    await expect.poll(() => going.stdout).toContain('"output":"four')
    await offline(() => (writeFileSync(join(host.folder, 'go'), ''), b.reached))
    await shows(going, 'six')
    await offline(async () => {
      b.release()
      c.release()
      await expect.poll(async () => (await sessions())[0].status).toBe('idle')
    })
    const { status, events } = await going.ended
    expect([status, printedText(events)]).toEqual([0, 'one two three six seven eight nine.'])
    const output = events.flatMap((it) => (it.type === 'tool_output' ? it.output : [])).join('')
    expect(output.trim()).toBe('four\nfive')
    expect(outcomes(going)).toHaveLength(61)
    const spent = events.reduce((sum, it) => sum + (it.type === 'usage' ? it.costUsd : 0), 0)
    expect(events.at(-1)).toMatchObject({
      result: 'eight nine.',
      costUsd: expect.closeTo(spent, 9),
    })
  })

  test.each(['before', 'after'])(
    'sends a message once, if the link drops just %s it arrives',
    async (when) => {
      const held = gate()
      const { host, cli, run, server } = await hostCli([['Got ', held, 'it.']])
      const filter = join(host.root, 'filter.cjs')
      // It stands before the relay, and ends the first connection that carries a message.
      writeFileSync(
        filter,
        `const fs = require('fs'), relay = require('child_process').spawn('reprise', ['relay'])
      relay.stdout.pipe(process.stdout)
      require('readline').createInterface(process.stdin).on('close', () => relay.stdin.end()).on('line', (line) => {
        const cuts = line.includes('"method":"send"') && !fs.existsSync('cut')
        if (!cuts || ${when === 'after'}) relay.stdin.write(line + '\\n')
        if (cuts) fs.writeFileSync('cut', ''), relay.stdout.unpipe().resume(), relay.stdin.end()
      })
      relay.on('exit', () => process.exit())`,
      )
      const hosts = { box: { ssh: 'box', command: `node ${filter}` } }
      writeFileSync(join(cli.home, 'settings.json'), JSON.stringify({ hosts }))
      const going = run('Go')
      await expect.poll(() => going.stderr).toContain('Connected to box again')
      await shows(going, 'Got')
      held.release()
      expect([(await going.ended).status, printedText(going.events)]).toEqual([0, 'Got it.'])
      expect(server.turns).toHaveLength(1)
    },
  )

  test('gives up in time, and keeps no Ctrl+C for later', async () => {
    const held = gate()
    const { host, cli, run, there } = await hostCli([[text('Half '), held, 'done.']])
    const going = run('Go')
    await shows(going, 'Half')
    const [{ id }] = going.events
    const env = { REPRISE_RECONNECT_SECS: '1' }
    const watcher = cli.start(['attach', id, '--json', '--host', 'box'], { env })
    await shows(watcher, 'Half')
    host.refuse()
    expect([(await watcher.ended).status, watcher.events.at(-1).reason]).toEqual([1, 'detached'])
    expect(watcher.stderr).toContain(`Follow it with: reprise --host box attach ${id} --json`)
    going.child.kill('SIGINT')
    expect((await going.ended).stderr).toContain(`To stop it: reprise --host box stop ${id}`)
    await host.allow()
    held.release()
    expect(await there('attach', id, '--result')).toMatchObject({
      status: 0,
      stdout: 'Half done.\n',
    })
  })

  test('asks at a terminal, for a sub-agent too, across a cut, and so does attach', async () => {
    const { host, cli, sessions } = await hostCli(
      familyModel({ Go: [agent('Child'), bash('touch b'), 'All done.'], Child: [bash('touch a')] }),
    )
    const first = inTerminal(cli, ['--host', 'box', 'run', 'Go', '--dir', 'project'])
    await first.when(/sub-agent.*touch a.*\[n\]o\? /s)
    host.cut()
    await first.when(/Connected to box again/, 'y\r')
    await first.when(/touch b.*\[n\]o\? /s, '\u0004')
    expect(await first.status).toBe(3)

    const attach = ['--host', 'box', 'attach', (await sessions())[0].id]
    const second = inTerminal(cli, attach)
    await second.when(/waits for an answer.*touch b.*\[n\]o\? /s, '\u0003')
    expect(await second.status).toBe(130)
    const third = inTerminal(cli, attach)
    await third.when(/touch b.*\[n\]o\? /s, 'y\r')
    expect([await third.status, ...readdirSync(host.folder)]).toEqual([0, 'a', 'b'])
  })
})
