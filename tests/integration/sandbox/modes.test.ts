import { chmodSync, readdirSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { findPlatform } from '../../../src/main/engine/permissions/sandbox/platforms.ts'
import { tempFolder } from '../../support/folders.ts'
import { git, writeFiles } from '../../support/git.ts'
import { isRunning } from '../../support/processes.ts'
import { callsIn, needsSandbox, sandboxed } from './session.ts'

const OFFLINE = { files: 'workspace', network: false }
const ONLINE = { files: 'workspace', network: true }
const READ_ONLY = { files: 'read-only', network: false }
const network = { access: 'network', reason: 'To install' }

const toldOf = async ({ entries }) =>
  (await entries()).flatMap(({ source }) => (source?.name === 'sandbox' ? source.label : []))

describe('with a sandbox', () => {
  needsSandbox()

  test('the network is granted once, for a session or for a workspace, and only to calls that ask', async () => {
    const { bash, reply, client, engine, folder } = await sandboxed()
    expect((await bash('true', network)).ask).toMatchObject({
      reason: 'To install',
      warning: expect.stringContaining('services on the machine'),
    })
    expect((await reply('once')).confinement).toEqual(ONLINE)
    expect((await bash('true', network)).ask).toBeDefined()
    await reply('session')
    expect((await bash('echo again', network)).confinement).toEqual(ONLINE)
    expect((await bash('true')).confinement).toEqual(OFFLINE)

    const another = async () => {
      const { id } = await client.createSession({ folder, options: { approve: 'auto' } })
      return callsIn(engine, id, folder)
    }
    const second = await another()
    expect((await second.bash('true', network)).ask).toBeDefined()
    await second.reply('always')
    expect((await (await another()).bash('true', network)).confinement).toEqual(ONLINE)
  })

  test('full access asks each time, whatever the rules allow', async () => {
    const { bash, reply } = await sandboxed({ settings: { permissions: { allow: ['Bash'] } } })
    expect((await bash('true', network)).ask).toBeDefined()
    await reply('deny')
    for (const name of ['Grace', 'Ada']) {
      const { ask } = await bash(`git config user.name ${name}`, { access: 'full' })
      expect(ask.rules).toEqual([])
      expect(await reply('once')).toMatchObject({ outcome: 'ok', confinement: undefined })
    }
  })

  test('a denial gets a hint and is not rerun, and the temp folder lasts for the session', async () => {
    const { bash, tool, read, server, home, id, client } = await sandboxed()
    const { text } = await bash('echo once >> log; echo kept > /tmp/note; touch ~/outside')
    expect(text).toMatch(/Read-only file system[^]*The sandbox may be the cause.*"full"/)
    expect(read('log')).toBe('once\n')
    expect((await bash('cat "$TMPDIR/note"')).text).toBe('kept')
    const temp = join(home, 'sandbox', 'sessions', id, 'tmp')
    expect(JSON.stringify(server.turns[0].body.messages)).toContain(temp)
    expect((await tool('read_file', { path: join(temp, 'note') })).text).toContain('kept')

    const saved = /is in (\S+)/.exec((await bash('seq 20000')).text)[1]
    expect((await bash(`wc -l < ${saved}`)).text).toBe('20000')
    await client.deleteSession({ sessionId: id })
    expect(() => chmodSync(temp, 0o700)).toThrow('ENOENT')
  })

  test('reading commands run unasked and read-only, and plan mode runs any', async () => {
    const session = await sandboxed({ approve: 'ask' })
    const { bash, reply, setMode, exists, folder, server } = session
    git(folder, 'config', 'core.fsmonitor', 'touch planted; false')
    expect(await bash('git status --short && git log --oneline | head -3')).toMatchObject({
      text: expect.stringContaining('Start'),
      confinement: READ_ONLY,
    })
    expect(exists('planted')).toBe(false)
    for (const command of ['cat ~/.profile', 'git branch new', 'find . -delete', 'ls > list']) {
      expect((await bash(command)).ask.offersAuto).toBe(true)
      await reply('deny')
    }

    await setMode('plan')
    expect((await bash('for n in 1; do git log -$n --format=%s; done')).text).toBe('Start')
    expect((await bash('touch made')).text).toMatch(/read-only sandbox/)
    expect((await bash('true', network)).outcome).toBe('denied')
    await setMode('auto')
    await bash('touch made')
    await setMode('all')
    expect((await bash('rm made')).confinement).toBeUndefined()
    expect(await toldOf(session)).toEqual(['Read-only sandbox', 'Sandbox on', 'Sandbox off'])
    server.assertGrowth()
  })

  test('Stop and a timeout let a trap run, and end all that was started', async () => {
    const { bash, start, settled, client, id, exists, read, engine, folder } = await sandboxed()
    const script = (name) =>
      `trap 'echo cleaned > ${name}; exit' TERM; setsid env -i sleep 600 & touch ready-${name}; wait`
    await start(`$ ${script('stopped')}`)
    await expect.poll(() => exists('ready-stopped')).toBe(true)
    await client.stop({ sessionId: id })
    await settled()
    expect(read('stopped')).toBe('cleaned\n')
    expect((await bash(script('late'), { timeoutSecs: 2 })).text).toContain('Timed out')
    expect(read('late')).toBe('cleaned\n')
    expect(await engine.jobs.list(id)).toEqual([])
    expect(git(folder, 'status', '--porcelain', '--ignored').split('\n')).toHaveLength(4)
  })

  test("a background job outlives its call, and kill reaches it but nobody else's process", async () => {
    const { bash, tool, engine, id, exists } = await sandboxed()
    const { text } = await bash('sleep 600 &')
    const [, pid] = /background job[^:]*: pid (\d+) \(sleep 600\)\./.exec(text)
    expect(isRunning(pid)).toBe(true)
    expect((await bash(`kill -0 ${process.pid}`)).text).toContain('No such process')
    expect((await bash('sleep 600 & kill $!; wait')).outcome).toBe('ok')
    expect((await bash(`kill -0 ${pid} && kill ${pid}`)).outcome).toBe('ok')
    expect((await tool('job', { id: 1, action: 'wait' })).text).toContain('exited with code 143')

    await bash('touch .git/hooks/outside; echo http://localhost:3000; sleep 600', {
      background: true,
    })
    const waited = await tool('job', { id: 2, action: 'wait', pattern: 'localhost' })
    expect(waited.text).toContain('Matched: http://localhost:3000')
    const pids = await engine.jobs.pids(id)
    expect((await tool('job', { id: 2, action: 'output', pattern: 'touch' })).text).toMatch(
      /read-only/i,
    )
    expect((await tool('job', { id: 2, action: 'stop' })).text).toContain('was stopped')
    expect([pids.length > 0, pids.some(isRunning), exists('.git/hooks/outside')]).toEqual([
      true,
      false,
      false,
    ])
    // Nothing outside could reach that address.
    expect(await engine.jobs.get(id, 2)).toMatchObject({
      addresses: [],
      confinement: { network: false },
    })
  })

  test('the file tools are no way round it', async () => {
    const { tool, reply, bash, folder } = await sandboxed({
      settings: { sandbox: { hidden: ['private'] } },
      files: { '.husky/pre-commit': '', '.gitignore': 'private' },
    })
    git(folder, 'config', 'core.hooksPath', '.husky/_')
    writeFiles(folder, { 'private/plan': 'merger' })
    await bash('ln -s ~ out')
    for (const path of ['.husky/pre-commit', '.git/commondir', 'out/.profile']) {
      expect((await tool('write_file', { path, content: 'x' })).ask, path).toBeDefined()
      await reply('deny')
    }
    expect((await tool('read_file', { path: 'private/plan' })).outcome).toBe('denied')
    expect((await tool('write_file', { path: 'src/new', content: 'x' })).outcome).toBe('ok')
  })

  test('a denied file that git does not track is hidden, and does not get in the way of a commit', async () => {
    const { bash, folder } = await sandboxed({
      settings: { permissions: { deny: ['Read(*.key)'] } },
      files: { 'tracked.key': 'known' },
    })
    writeFiles(folder, { 'new.key': 'unknown', 'a.txt': 'a' })
    const peek = 'for f in tracked new; do cat "$f".k"$(echo ey)"; done 2>/dev/null'
    const inScript = (script) => (
      writeFiles(folder, { '.git/try.sh': script }),
      bash('sh .git/try.sh')
    )
    expect((await inScript(`git add -A && git commit -qm Add; ${peek}`)).text).toMatch(/^known\n/)
    expect(git(folder, 'ls-files')).toBe('a.txt\ntracked.key')
    await inScript('git update-index --add --cacheinfo 100644,$(git rev-parse HEAD:a.txt),new.key')
    expect((await inScript(peek)).text).not.toContain('unknown')
  })

  test('a home folder is too much to confine a command to', async () => {
    const { client, engine } = await sandboxed()
    const folder = process.env.HOME
    const { id } = await client.createSession({ folder, options: { approve: 'auto' } })
    expect((await callsIn(engine, id, folder).bash('true')).ask).toBeDefined()
    expect((await client.getSandbox({ sessionId: id })).problem).toContain("project's folder")
  })
})

describe.runIf(process.platform === 'linux')('without a sandbox', () => {
  function withBubblewrap(script) {
    const programs = tempFolder({ bwrap: `#!/bin/bash\n${script}\n` })
    chmodSync(join(programs, 'bwrap'), 0o755)
    return { env: { PATH: programs + delimiter + process.env.PATH } }
  }
  const REFUSED = 'echo "bwrap: setting up uid map: Permission denied" >&2; exit 1'

  test.each([
    [REFUSED, /Permission denied.*bwrap-userns-restrict/],
    ['echo "bwrap: Unknown option --disable-userns" >&2; exit 1', /too old/],
    [
      'until [ "$1" = -- ]; do shift; done; shift; exec "$@"',
      /could write outside its folder and read a hidden file and reach the network/,
    ],
  ])('auto behaves as edits where bwrap does: %s', async (script, why) => {
    const session = await sandboxed(withBubblewrap(script))
    expect((await session.client.getSandbox({})).problem).toMatch(why)
    expect((await session.tool('write_file', { path: 'a', content: '' })).outcome).toBe('ok')
    expect((await session.bash('ls')).ask.title).toBe('Run this command?')
    expect(await toldOf(session)).toEqual(['No sandbox'])
  })

  test('plan mode asks about a reading command, or with nobody to ask refuses it', async () => {
    const alone = await sandboxed({ approve: 'plan', ...withBubblewrap(REFUSED) })
    expect((await alone.bash('git log')).outcome).toBe('denied')
    const app = await sandboxed({ approve: 'plan', resident: true, ...withBubblewrap(REFUSED) })
    expect((await app.bash('touch a')).outcome).toBe('denied')
    expect((await app.bash('git log')).ask.warning).toContain('no sandbox')
    expect((await app.reply('once')).text).toContain('Start')
  })
})

test('each system says how to get a sandbox, and a path is never part of the macOS profile', () => {
  expect(() => findPlatform('', 'win32')).toThrow('WSL')
  expect(() => findPlatform(tempFolder(), 'linux')).toThrow('apt install bubblewrap')
  const path = '/Users/ada/") (allow default'
  const words = findPlatform('', 'darwin').words({
    folder: path,
    network: false,
    mounts: [{ type: 'write', path }],
  })
  expect(words).toContain(`P0=${path}`)
  expect(words.at(-1)).not.toMatch(/allow default|network/)
})

test('searches and git as models write them run unasked in ask, and what expands still asks', async () => {
  const outside = tempFolder({ 'note.txt': 'a' })
  const { bash, reply } = await sandboxed({
    approve: 'ask',
    files: { 'src/a.js': '/api/users a\n' },
  })
  const reading = String.raw`grep -rh "a\|b" src | uniq -c; grep -r "a$" src; grep -r "/api/users" src; git -C src status; git reflog -1`
  expect(await bash(reading)).toMatchObject({ outcome: 'ok', confinement: { files: 'read-only' } })
  for (const command of [
    String.raw`grep "a\" src; grep "$HOME" src`,
    `grep a ${outside}/note.txt`,
    `grep a ${outside}/no*`,
    'uniq src/a.js out',
  ]) {
    expect((await bash(command)).ask, command).toBeDefined()
    await reply('deny')
  }
})

test("pnpm's store is a private one at the usual path, and Go can write its checksums", async () => {
  const HOME = tempFolder({ '.local/share/pnpm/store/theirs': '' })
  const store = join(HOME, '.local/share/pnpm/store')
  const { bash } = await sandboxed({ env: { HOME } })
  const { text } = await bash(
    'mkdir -p $GOPATH/pkg/sumdb && cd ${npm_config_store_dir:?} && touch ours && pwd && ls # pnpm',
  )
  expect(text).toBe(`${store}\nours`)
  expect(readdirSync(store)).toEqual(['theirs'])
})
