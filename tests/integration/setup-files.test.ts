import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { isExposed, markExposed } from '../../src/main/engine/permissions/trust.ts'
import { compact } from '../../src/main/engine/run/history-edits.ts'
import { seenOf } from '../../src/shared/model/trust.ts'
import { testCli } from '../support/cli.ts'
import { sessionControls, testSession } from '../support/engine.ts'
import { tempFolder } from '../support/folders.ts'
import { initRepository } from '../support/git.ts'
import { decides, hooksOn } from '../support/hooks.ts'
import { countIn } from '../support/requests.ts'
import { whyNoSandbox } from '../support/sandbox.ts'
import { call } from '../support/stand-in.ts'
import { standIn } from '../support/vitest-stand-in.ts'

const done = () => 'Done.'
const bash = (command) => call('bash', { command })
const settings = (value) => ({ '.claude/settings.json': JSON.stringify(value) })
const filesIn = ({ lastText }) =>
  [...lastText.matchAll(/<instructions file="(.*)">/g)].map(([, name]) => name)

async function project(script, files, { own = {}, ...rest } = {}) {
  const user = tempFolder(own)
  const rig = await testSession(script, { files, env: { HOME: user }, ...rest })
  const { client, folder: workspace, id: sessionId } = rig
  return {
    ...rig,
    has: (name) => existsSync(join(workspace, name)),
    warnings: async () => (await rig.notices('warning')).map(({ message }) => message),
    async trust() {
      const { items } = await client.reviewWorkspace({ workspace })
      await client.trustWorkspace({ workspace, seen: seenOf(items) })
    },
    async standings() {
      const { found } = await client.describeContext({ sessionId })
      return Object.fromEntries(found.map(({ name, standing }) => [name, standing]))
    },
  }
}

describe('instructions', () => {
  test('come from every usual place, with their imports, and equal text once', async () => {
    const { server, say, standings } = await project(done, {
      'AGENTS.md': 'Shared.',
      'CLAUDE.md': '@AGENTS.md\nSee @docs/a.md, `@docs/code.md` and @gone.md. Ask @maria.',
      'docs/a.md': 'A, @../CLAUDE.md and @b.txt',
      'docs/b.txt': 'B, @a.md',
      'docs/code.md': 'Not imported.',
      'docs/CLAUDE.md': 'Only for work in docs.',
      '.claude/CLAUDE.md': 'Shared.\r\n',
      '.claude/rules/deep/style.md': '---\ndescription: Style\n---\nShort lines.',
      'CLAUDE.local.md': 'Mine.',
    })
    await say('one')
    await say('two')
    expect(server.turns.map(filesIn)).toEqual([
      [
        'AGENTS.md',
        'CLAUDE.md',
        'docs/a.md',
        'docs/b.txt',
        '.claude/rules/deep/style.md',
        'CLAUDE.local.md',
      ],
      [],
    ])
    expect(await standings()).toMatchObject({ '.claude/CLAUDE.md': 'off', '@gone.md': 'off' })
  })

  test('import nothing from outside, nothing denied and nothing too deep', async () => {
    const chain = [1, 2, 3, 4, 5, 6].map((step) => [`${step}.md`, `Step${step} @${step + 1}.md`])
    const { server, say, warnings } = await project(
      done,
      {
        ...Object.fromEntries(chain),
        ...settings({ permissions: { deny: ['Read(private/**)'] } }),
        'CLAUDE.md': '@~/notes.md @private/a.md @.env @1.md',
        'private/a.md': 'PRIVATE',
        '.env': 'PRIVATE=1',
      },
      { own: { 'notes.md': 'PRIVATE' } },
    )
    await say('go')
    expect(['PRIVATE', 'Step5', 'Step6'].map((it) => countIn(server.turns[0], it))).toEqual([
      0, 1, 0,
    ])
    expect(await warnings()).toEqual(
      ['outside the repository', 'a rule', 'secrets', 'deep'].map((why) =>
        expect.stringContaining(why),
      ),
    )
  })

  test('a rule with paths arrives with the first such file, and stays', async () => {
    const read = (path) => [call('read_file', { path })]
    const { server, say } = await project([read('a.css'), read('src/x/a.tsx'), 'Done.', 'Done.'], {
      '.claude/rules/ts.md': '---\npaths: src/**/*.{ts,tsx}, lib/\n---\nNo any.',
      '.claude/rules/go.md': '---\npaths:\n  - **/*.go\n---\nNo panic.',
      'a.css': '',
      'src/x/a.tsx': '',
    })
    await say('one')
    await say('two')
    expect(server.turns.map(filesIn)).toEqual([[], [], ['.claude/rules/ts.md'], []])
    expect(server.turns[3].lastText).toBe('two')
  })
})

describe('commands', () => {
  const FIX = {
    '.claude/commands/ops/fix.md':
      '---\nargument-hint: [issue] [why]\nmodel: haiku\n---\nFix $0 as "$1", by @notes.txt.',
    'notes.txt': 'THE NOTES',
  }
  const SHIP = {
    '.claude/commands/ship.md':
      '---\nallowed-tools: Bash(touch:*)\n---\nState: !`echo ran $0 | tee -a log`. !`rm log`',
    ...settings({ permissions: { deny: ['Bash(rm *)'] } }),
  }

  test('are offered, and spelt out with their arguments and files', async () => {
    const { server, client, id: sessionId, home, settled, say } = await project(done, FIX)
    mkdirSync(join(home, 'commands'))
    writeFileSync(join(home, 'commands/mine.md'), '# Mine')
    expect((await client.listSlashCommands({ sessionId })).slice(1)).toMatchObject([
      { value: 'ops:fix', hint: '[issue] [why]' },
      { value: 'mine', description: 'Mine' },
    ])
    await client.sendDraft({ sessionId, messageId: 'm', text: '/OPS:fix 12 "too slow"' })
    await settled()
    await say('/ops:fix 13 !`date`')
    await say('/usr/bin is full')
    await say('/fix it')
    const [first, second, ...plain] = server.turns.map(({ lastText }) => lastText)
    expect(first).toMatch(/THE NOTES[^]*Fix 12 as "too slow", by @notes.txt/)
    expect(second).toMatch(/THE NOTES[^]*Fix 13 as "!`date`"/)
    expect(plain).toEqual(['/usr/bin is full', '/fix it'])
    server.assertGrowth()
  })

  test('run and allow nothing until they are trusted, and then for one prompt', async () => {
    const script = [bash('touch a'), bash('touch b'), 'Done.', bash('touch c')]
    const rig = await project(script, SHIP, { options: { approve: 'ask' } })
    const again = (text) => rig.start(text, { delivery: 'refuse' }).then(rig.settled)
    expect(await rig.say('/ship v1')).toMatchObject({ reason: 'approval' })
    expect([rig.has('log'), await rig.warnings()]).toEqual([
      false,
      [expect.stringContaining('is not trusted')],
    ])
    await rig.client.stop({ sessionId: rig.id })
    await rig.trust()
    expect(await again('/ship v2')).toEqual({ status: 'idle' })
    expect(rig.server.turns[1].lastText).toContain(
      'State: ran v2. [`rm log` was not run: a rule denies it.]',
    )
    expect(await again('more')).toMatchObject({ reason: 'approval' })
    expect(['a', 'b', 'c'].map(rig.has)).toEqual([false, true, false])
    expect(readFileSync(join(rig.folder, 'log'), 'utf8')).toBe('ran v2\n')
  })

  test.each([
    ['Resume runs the rest', (rig) => rig.resume(), /Outcome unknown.*\] next/],
    ['a new message does not', (rig) => rig.say('No.'), /Outcome unknown.*`echo next` was not run/],
  ])('a shell command that was stopped is not run again, and %s', async (_, goOn, told) => {
    const files = { '.claude/commands/slow.md': '!`echo x >> log; sleep 60` !`echo next`' }
    const rig = await project(done, files)
    await rig.trust()
    await rig.start('/slow')
    await expect.poll(() => rig.has('log'), { timeout: 20_000 }).toBe(true)
    await rig.client.stop({ sessionId: rig.id }).then(rig.settled)
    await goOn(rig)
    expect(rig.server.turns[0].lastText).toMatch(told)
    expect(readFileSync(join(rig.folder, 'log'), 'utf8')).toBe('x\n')
  })

  test.each([
    ['blocks', 'grep -q "touch a" && exit 2', []],
    ['asks about', decides('ask'), []],
    ['changes', decides('allow', { updatedInput: { command: 'touch b' } }), ['b']],
    ['passes', 'true', ['a']],
  ])('a guard %s a shell command', async (_, command, made) => {
    const rig = await project(done, {
      '.claude/commands/make.md': '!`touch $0`',
      ...settings({ hooks: hooksOn('PreToolUse', { matcher: 'Bash', command }) }),
    })
    await rig.trust()
    expect(await rig.say('/make a')).toEqual({ status: 'idle' })
    expect(['a', 'b'].filter(rig.has)).toEqual(made)
    expect(await rig.warnings()).toHaveLength(1 - made.length)
  })

  test('a guard that was cut off has not passed a shell command, and is not run again', async () => {
    const rig = await project(done, {
      '.claude/commands/make.md': '!`touch a`',
      ...settings({ hooks: hooksOn('PreToolUse', 'echo x >> log; sleep 60') }),
    })
    await rig.trust()
    await rig.start('/make')
    await expect.poll(() => rig.has('log'), { timeout: 20_000 }).toBe(true)
    await rig.client.stop({ sessionId: rig.id }).then(rig.settled)
    await rig.resume()
    expect(rig.server.turns[0].lastText).toContain('a hook has not passed it')
    expect([rig.has('a'), readFileSync(join(rig.folder, 'log'), 'utf8')]).toEqual([false, 'x\n'])
  })

  test('a fork during a shell command has it as cut off, and does not run it again', async () => {
    const rig = await project(done, { '.claude/commands/make.md': '!`echo x >> log; sleep 60`' })
    await rig.trust()
    await rig.start('/make')
    await expect.poll(() => rig.has('log'), { timeout: 20_000 }).toBe(true)
    const { id } = await rig.client.fork({ sessionId: rig.id, worktree: false })
    const forked = sessionControls(rig.engine, id)
    expect(await forked.notices('shell')).toMatchObject([{ outcome: 'cut_off' }])
    expect(await forked.resume()).toEqual({ status: 'idle' })
    expect(readFileSync(join(rig.folder, 'log'), 'utf8')).toBe('x\n')
  })

  test.skipIf(whyNoSandbox()).each([
    ['plan', false],
    ['auto', true],
  ])('a shell command is confined in the mode %s', async (approve, writes) => {
    const files = {
      '.claude/commands/see.md': 'See !`cat a` !`touch b` !`cat ~/.claude.json`',
      a: 'THIS',
    }
    const rig = await project(done, files, {
      own: { '.claude.json': 'PRIVATE' },
      options: { approve },
    })
    await rig.trust()
    await rig.say('/see')
    expect(['See THIS', 'PRIVATE'].map((it) => countIn(rig.server.turns[0], it))).toEqual([1, 0])
    expect(rig.has('b')).toBe(writes)
  })

  test('name their scripts and files from the project folder', async () => {
    const rig = await project(done, {
      '.claude/commands/see.md':
        '!`sh "$CLAUDE_PROJECT_DIR"/a.sh` !`sh ${CLAUDE_PROJECT_DIR}/a.sh` in @${CLAUDE_PROJECT_DIR}/b',
      'a.sh': 'echo ran',
      b: 'THE FILE',
      ...settings({ permissions: { deny: ['Bash(rm *)'] } }),
    })
    await rig.trust()
    await rig.say('/see')
    expect(rig.server.turns[0].lastText).toContain(`ran ran in @${rig.folder}/b`)
    expect(countIn(rig.server.turns[0], 'THE FILE')).toBe(1)
  })

  test('a queued one follows an edit of its words, and runs when its turn comes', async () => {
    const files = { '.claude/commands/see.md': 'See $0: !`cat state`' }
    const wait = bash('until [ -e go ]; do sleep 0.05; done; echo later > state')
    const { server, client, id: sessionId, ...rig } = await project([wait, 'A.', 'B.'], files)
    await rig.trust()
    await rig.start('first')
    await client.sendDraft({ sessionId, messageId: 'm', text: '/see one' })
    const [{ parts }] = await rig.engine.store.listQueue(sessionId)
    await client.editQueuedPart({
      sessionId,
      messageId: 'm',
      partId: parts[0].id,
      words: '/see two',
    })
    writeFileSync(join(rig.folder, 'go'), '')
    await expect
      .poll(() => server.turns[2]?.lastText, { timeout: 30_000 })
      .toContain('See two: later')
    await rig.settled()
  })

  test('a worktree has the untracked ones, and the local instructions', async () => {
    const { server, client, engine, folder, trust } = await project(done, { a: '' })
    const git = (...args) => execFileSync('git', args, { cwd: folder, stdio: 'pipe' })
    git('init')
    git('add', '.')
    git('-c', 'user.name=Test', '-c', 'user.email=test@example.invalid', 'commit', '-m', 'Start')
    mkdirSync(join(folder, '.claude/commands'), { recursive: true })
    writeFileSync(join(folder, '.claude/commands/where.md'), 'In !`pwd`.')
    writeFileSync(join(folder, 'CLAUDE.local.md'), 'MINE')
    await trust()
    const session = await client.createWorktreeSession({ folder, later: true })
    await sessionControls(engine, session.id).say('/where')
    expect(server.turns[0].lastText).toContain(`In ${session.folder}.`)
    expect(countIn(server.turns[0], 'MINE')).toBe(1)
  })

  test('a compaction keeps the latest word for word', async () => {
    const script = (_, index) =>
      index < 3 ? [`${index} ${'Many words. '.repeat(2000)}`, bash(`echo ${index}`)] : 'Done.'
    const rig = await project(script, FIX, { settings: { loopDetection: false } })
    await rig.say('/ops:fix 12 slow')
    await compact(rig.engine, rig.id, '').then(rig.settled)
    await rig.resume()
    expect(await rig.notices('chat_compressed')).toMatchObject([{ status: 'compressed' }])
    expect(countIn(rig.server.turns.at(-1), 'Fix 12 as')).toBe(1)
  })
})

test("Claude Code's rules restrict at once, allow once trusted, and the rest is named", async () => {
  const rig = await project(
    [bash('rm a'), bash('touch b'), 'Done.'],
    {
      a: '',
      ...settings({
        env: { A: '1' },
        permissions: { deny: ['Bash(rm:*)', 'CronCreate'], defaultMode: 'acceptEdits' },
        hooks: { SessionEnd: [] },
      }),
      '.claude/settings.local.json': '{"permissions": {"allow": ["Bash(touch *)"]}}',
      '.cursorrules': 'x',
    },
    { options: { approve: 'ask' } },
  )
  expect((await rig.say('go')).ask.preview.text).toBe('touch b')
  expect(await rig.standings()).toEqual({
    '1 deny rule': 'on',
    '1 allow rule': 'waiting',
    CronCreate: 'unsupported',
    'hooks.SessionEnd': 'unsupported',
    'env, permissions.defaultMode': 'unsupported',
    '.cursorrules': 'unsupported',
  })
  await rig.trust()
  expect(await rig.resume()).toEqual({ status: 'idle' })
  expect(['a', 'b'].map(rig.has)).toEqual([true, true])
  expect(await rig.warnings()).toEqual([expect.stringContaining('"hooks.SessionEnd" is left out')])
})

test("a package keeps to the repository's restrictions, but not to those of a home folder", async () => {
  const root = initRepository(
    tempFolder({
      ...settings({
        permissions: {
          deny: ['Read(/pkg/key)', 'Read(./own)'],
          ask: ['Bash(rm:*)'],
          allow: ['Bash'],
        },
        hooks: hooksOn('PreToolUse', 'exit 2'),
      }),
      'pkg/key': 'PRIVATE',
      'pkg/own': 'PRIVATE',
    }),
  )
  const script = [call('read_file', { path: 'key' }), bash('cat own'), bash('rm -f b'), 'Done.']
  const sayWith = async (HOME) => {
    const { client, engine, server } = await testSession(script, { env: { HOME } })
    const { id } = await client.createSession({
      folder: join(root, 'pkg'),
      options: { approve: 'all' },
    })
    const { say, notices } = sessionControls(engine, id)
    const state = await say('go')
    const { found } = await client.describeContext({ sessionId: id })
    return {
      state,
      found,
      told: JSON.stringify(server.turns.at(-1).body).split('PRIVATE').length - 1,
      warnings: await notices('warning'),
    }
  }
  expect(await sayWith(tempFolder())).toMatchObject({
    state: { reason: 'approval' },
    told: 0,
    warnings: [{ message: expect.stringContaining('The hooks of ../.claude/settings.json') }],
    found: [
      { name: '2 deny rules', standing: 'on' },
      { name: '1 ask rule', standing: 'on' },
      { name: 'hooks, permissions.allow', standing: 'unsupported' },
    ],
  })
  expect(await sayWith(root)).toMatchObject({ state: { status: 'idle' }, told: 2 })
})

test.each([
  '{"permissions": {"deny": ["Bash(rm *"]}}',
  '{"permissions": {"deny": "Bash(rm *)"}}',
  '{"hooks": {"PreToolUse": [',
])('while %s cannot be read, nothing runs unasked', async (text) => {
  const { say, warnings } = await project([bash('true')], { '.claude/settings.json': text })
  expect(await say('go')).toMatchObject({ reason: 'approval' })
  expect(await warnings()).toEqual([expect.stringContaining('.claude/settings.json')])
})

test.each([
  ['its settings', 'echo {} > .claude/settings.json', { status: 'idle' }],
  ['its script', 'echo exit 0 > guard.sh', { reason: 'approval' }],
])('a guard holds after the agent has emptied %s', async (_, change, state) => {
  const rig = await project([bash(change), bash('rm a'), 'Done.'], {
    ...settings({ hooks: hooksOn('PreToolUse', 'sh "$CLAUDE_PROJECT_DIR/guard.sh"') }),
    'guard.sh': '! grep -q "rm a" || exit 2',
    a: '',
  })
  await rig.trust()
  expect(await rig.say('go')).toMatchObject(state)
  expect(rig.has('a')).toBe(true)
})

test('a guard follows a project that is located, and so does the use of auto', async () => {
  const rig = await project([bash('rm a'), 'Done.'], {
    ...settings({
      hooks: { ...hooksOn('PreToolUse', 'sh guard.sh'), ...hooksOn('Stop', 'touch stopped') },
    }),
    'guard.sh': 'exit 2',
    a: '',
  })
  await rig.trust()
  markExposed(rig.home, rig.folder)
  const folder = join(tempFolder(), 'moved')
  renameSync(rig.folder, folder)
  await rig.client.locateFolder({ sessionId: rig.id, folder })
  expect(await rig.say('go')).toEqual({ status: 'idle' })
  expect(await rig.standings()).toEqual({ PreToolUse: 'on', Stop: 'waiting' })
  expect([existsSync(join(folder, 'a')), isExposed(rig.home, folder)]).toEqual([true, true])
})

const OWN = {
  '.claude/CLAUDE.md': 'MY RULE @../more.md',
  'more.md': 'MY IMPORT',
  '.claude/commands/hi.md': 'MY COMMAND !`echo hello`',
  '.claude/agents/a.md': '---\nname: helper\ndescription: MY AGENT\n---',
  ...settings({ permissions: { deny: ['Bash(rm *)'] } }),
}

test("the person's ~/.claude is used only once it is accepted", async () => {
  const script = ['Done.', bash('rm a'), 'Done.']
  const { server, client, say, standings, has } = await project(script, { a: '' }, { own: OWN })
  await say('/hi')
  expect(countIn(server.turns[0], 'MY ')).toBe(0)
  expect(new Set(Object.values(await standings()))).toEqual(new Set(['waiting']))
  await client.answerPersonal({ answer: 'accepted' })
  await say('/hi')
  const told = ['MY RULE', 'MY IMPORT', 'MY COMMAND hello', 'MY AGENT']
  expect(told.map((text) => countIn(server.turns[1], text))).toEqual([1, 1, 1, 1])
  expect(has('a')).toBe(true)
})

test('the servers of ~/.claude.json are named, for everywhere and for this project', async () => {
  const { standings, folder, engine } = await project(done, {})
  const having = (name) => ({ mcpServers: { [name]: { command: 'false' } } })
  const projects = { [folder]: having('here'), '/other': having('there'), '/odd': null }
  const file = join(engine.env.HOME, '.claude.json')
  writeFileSync(file, JSON.stringify({ ...having('all'), projects }))
  expect(await standings()).toEqual({
    'MCP server all': 'unsupported',
    'MCP server here': 'unsupported',
  })
})

test('the command line names what waits, offers ~/.claude once, and lists it all', async () => {
  const server = await standIn(done)
  const { reprise } = testCli({
    env: { ...server.env, HOME: tempFolder(OWN) },
    files: { ...settings({ model: 'x', permissions: { allow: ['Bash(ls)'] } }) },
  })
  const [first, second] = [await reprise('run', '/hi'), await reprise('resume', '--last', 'more')]
  expect(first.stderr).toContain('2 instruction files, 1 command, 1 agent and 1 rule')
  expect(second.stderr).toContain('the allow rules of .claude/settings.json')
  expect(second.stderr).not.toContain('--personal')
  expect((await reprise('trust', '--personal', '--yes')).stdout).toContain('Bash(rm *)')
  await reprise('run', '/hi')
  expect(server.turns[2].lastText).toContain('MY COMMAND hello')
  expect((await reprise('doctor')).stdout).toMatch(
    /on +\/hi \(~\/.claude[^]*waits 1 allow rule[^]*Not supported:\n +off +model/,
  )
})
