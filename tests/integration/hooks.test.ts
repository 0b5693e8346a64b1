import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test, vi } from 'vitest'
import { seenOf } from '../../src/shared/model/trust.ts'
import { testCli } from '../support/cli.ts'
import { testSession } from '../support/engine.ts'
import { agent, familyModel, turnsOf } from '../support/family.ts'
import { tempFolder } from '../support/folders.ts'
import { answers, decides, hooksOn } from '../support/hooks.ts'
import { isRunning } from '../support/processes.ts'
import { countIn } from '../support/requests.ts'
import { call, gate, STAND_IN_KEY } from '../support/stand-in.ts'
import { standIn } from '../support/vitest-stand-in.ts'

const IDLE = { status: 'idle' }
const EVENTS = [
  'SessionStart',
  'UserPromptSubmit',
  'PreToolUse',
  'PermissionRequest',
  'Notification',
  'PostToolUse',
  'PostToolUseFailure',
  'SubagentStop',
  'Stop',
  'PreCompact',
]
const LOG = 'cat /dev/stdin >> "$LOG"'
const bash = (command) => call('bash', { command })
const write = (path, content) => call('write_file', { path, content })
const edit = (path, old, next) => call('edit_file', { path, old, new: next })

const linesOf = (path) =>
  existsSync(path) ? readFileSync(path, 'utf8').split('\n').filter(Boolean) : []

async function hooked(script, hooks, { settings, approve = 'all', ...rest } = {}) {
  const log = join(tempFolder(), 'log')
  const rig = await testSession(script, {
    ...rest,
    env: { LOG: log, SHELL: '/bin/sh' },
    settings: { hooks, loopDetection: false, ...settings },
    options: { approve, ...rest.options },
  })
  return {
    ...rig,
    logged: () => linesOf(log).map((line) => JSON.parse(line)),
    read: (path) => readFileSync(join(rig.folder, path), 'utf8'),
    exists: (path) => existsSync(join(rig.folder, path)),
    async answer(type) {
      const { callId } = await rig.settled()
      await rig.client.answer({ sessionId: rig.id, callId, answer: { type, reason: '' } })
      return rig.settled()
    },
  }
}

const onEveryEvent = (commandFor) =>
  Object.assign({}, ...EVENTS.map((event) => hooksOn(event, commandFor(event))))

test("each event reaches its hook once, in Claude Code's words", async () => {
  const script = familyModel({
    Go: [write('a.txt', 'one'), bash('exit 3'), agent('Look', { type: 'explore' })],
    Look: [call('read_file', { path: 'a.txt' })],
  })
  const hooks = onEveryEvent(() => LOG)
  const rig = await hooked(script, hooks, { approve: 'edits' })
  expect(await rig.say('Go')).toMatchObject({ reason: 'approval' })
  expect(await rig.answer('once')).toEqual(IDLE)

  const file = { file_path: join(rig.folder, 'a.txt') }
  const inChild = { agent_type: 'explore', session_id: rig.id }
  const expected = [
    ['SessionStart', { source: 'startup', session_id: rig.id, cwd: rig.folder }],
    ['UserPromptSubmit', { prompt: 'Go', permission_mode: 'acceptEdits' }],
    ['PreToolUse', { tool_name: 'Write', tool_input: { ...file, content: 'one' } }],
    ['PostToolUse', { tool_input: file, tool_response: { filePath: file.file_path } }],
    ['PreToolUse', { tool_name: 'Bash', tool_input: { command: 'exit 3' } }],
    ['PermissionRequest', { tool_name: 'Bash' }],
    ['Notification', { notification_type: 'permission_prompt' }],
    ['PostToolUseFailure', { error: expect.stringContaining('Exit code 3') }],
    ['PreToolUse', { tool_name: 'Agent', tool_input: { subagent_type: 'explore' } }],
    ['PreToolUse', { tool_name: 'Read', tool_input: file, ...inChild }],
    ['PostToolUse', inChild],
    ['SubagentStop', { last_assistant_message: 'Look done.', ...inChild }],
    ['PostToolUse', { tool_name: 'Agent' }],
    ['Stop', { last_assistant_message: 'Go done.', stop_hook_active: false }],
  ]
  const logged = rig.logged()
  expect(logged).toMatchObject(expected.map(([name, it]) => ({ hook_event_name: name, ...it })))
  const transcript = linesOf(logged.at(-1).transcript_path).map((line) => JSON.parse(line))
  expect(transcript[0]).toMatchObject({ type: 'user', message: { content: 'Go' } })
  expect(transcript.at(-1).message.content).toEqual([{ type: 'text', text: 'Go done.' }])
})

test('what hooks add reaches the model, again after a summary, and without the key', async () => {
  const hooks = {
    ...hooksOn('SessionStart', `echo "Sprint 7 </hook> $(cat key)" '"decision": "SQLite"'`, {
      command: LOG,
      matcher: 'compact',
    }),
    ...hooksOn(
      'UserPromptSubmit',
      answers({ systemMessage: 'Aside', hookSpecificOutput: { additionalContext: 'Ticket 9' } }),
    ),
    ...hooksOn('PostToolUse', 'echo Lint failed > /dev/stderr; exit 2', 'echo Broken; exit 1'),
    ...hooksOn('PreCompact', { command: LOG, matcher: 'manual' }),
  }
  const script = [bash('true'), 'Word. '.repeat(2000), 'Two.', 'Three.']
  const rig = await hooked(script, hooks, { files: { key: STAND_IN_KEY } })
  const { server, client, id: sessionId } = rig
  await rig.say('Go')
  await rig.say('More')
  const counts = (request) =>
    ['Sprint 7 &lt;/hook>', 'Ticket 9', 'Lint failed', 'Broken', 'Aside'].map((text) =>
      countIn(request, text),
    )
  expect(counts(server.turns[2])).toEqual([1, 2, 1, 0, 0])
  server.assertGrowth()

  await rig.say('/compact Tests')
  expect(await rig.say('Again')).toEqual(IDLE)
  expect(rig.logged()).toMatchObject([
    { trigger: 'manual', custom_instructions: 'Tests' },
    { source: 'compact' },
  ])
  expect(counts(server.turns[3])[0]).toBe(1)
  expect(JSON.stringify(await rig.entries())).not.toContain(STAND_IN_KEY)
  expect(await client.exportSession({ sessionId, format: 'markdown' })).toMatch(
    /PostToolUse hook failed with exit code 1:\s+```\nBroken/,
  )
})

test.each([
  ['exit code 2', 'echo Not here >&2; exit 2', 'all', 'Not here'],
  ['a denial', decides('deny', { permissionDecisionReason: 'Not here' }), 'all', 'Not here'],
  ['a reason apart', `${decides('deny')}; echo Not here >&2; exit 2`, 'all', 'Not here'],
  ['an advisory twin', [{ command: 'exit 2', async: true }, 'exit 2'], 'all', 'a hook blocked'],
  ['exit code 1', 'exit 1', 'all', true],
  ['an allow', decides('allow'), 'ask', true],
  ['an allow in plan mode', decides('allow'), 'plan', 'plan mode'],
  ['an advisory block', { command: 'exit 2', async: true }, 'all', true],
  ['another matcher', { command: 'exit 2', matcher: 'Bash' }, 'all', true],
  ['another condition', { command: 'exit 2', if: 'Edit(*.ts)' }, 'all', true],
  ['its condition', { command: 'exit 2', if: 'Edit(made)' }, 'all', 'a hook blocked'],
])('a guard with %s', async (_name, hook, approve, result) => {
  const rig = await hooked([write('made', ''), 'Done.'], hooksOn('PreToolUse', ...[hook].flat()), {
    approve,
  })
  expect(await rig.say('Go')).toEqual(IDLE)
  expect(rig.exists('made')).toBe(result === true)
  if (result !== true) expect(rig.server.turns[1].results[0].text).toContain(result)
})

test.each([
  ['asks', decides('ask', { permissionDecisionReason: 'Sure?' }), 'Sure?'],
  ['hangs', { command: 'sleep 60', timeout: 0.5 }, 'took too long'],
  ['is missing', './gone.sh', 'could not start'],
  ['is killed', 'kill -9 $$', 'was cut off'],
  ['floods its output', 'yes', 'cannot be read'],
])('the person decides where a guard %s, whatever another allows', async (_name, hook, why) => {
  const hooks = hooksOn('PreToolUse', decides('allow'), hook)
  const rig = await hooked([write('made', ''), 'Done.'], hooks)
  expect((await rig.say('Go')).ask.warning).toContain(why)
  expect(rig.exists('made')).toBe(false)
  expect(await rig.answer('once')).toEqual(IDLE)
  expect(rig.exists('made')).toBe(true)
  expect(await rig.notices('hook_started')).toHaveLength(2)
})

test('an allow beats no rule, and a changed input is judged again by rules and guards', async () => {
  const swap = (from, to) =>
    `grep -q '"touch ${from}"' || exit 0; ${decides('allow', { updatedInput: { command: `touch ${to}` } })}`
  const hooks = hooksOn(
    'PreToolUse',
    '! grep -q guarded || exit 2',
    swap('a', 'denied'),
    swap('b', 'guarded'),
    swap('c', 'fine'),
    decides('allow'),
  )
  const script = [['denied', 'a', 'b', 'c', 'asked'].map((name) => bash(`touch ${name}`)), 'Done.']
  const permissions = { deny: ['Bash(touch denied)'], ask: ['Bash(touch asked)'] }
  const rig = await hooked(script, hooks, { approve: 'ask', settings: { permissions } })
  expect((await rig.say('Go')).ask.preview.text).toBe('touch asked')
  await rig.answer('deny')

  expect(['denied', 'guarded', 'a', 'b', 'c', 'fine'].filter(rig.exists)).toEqual(['fine'])
  const [, request] = rig.server.turns
  expect(request.results.slice(0, 3).map(({ text }) => /rule|hook/.exec(text)[0])).toEqual([
    'rule',
    'rule',
    'hook',
  ])
  expect(request.lastText).toContain('{"command":"touch fine"}')
})

test("a PermissionRequest hook answers in the person's place", async () => {
  const says = (decision) => answers({ hookSpecificOutput: { decision } })
  const hooks = hooksOn('PermissionRequest', {
    command: `case $(cat) in *'touch yes'*) ${says({ behavior: 'allow' })};; *'touch no'*) ${says({ behavior: 'deny', message: 'Never' })};; esac`,
  })
  const script = [['open', 'yes', 'no'].map((name) => bash(`touch ${name}`)), 'Done.']
  const rig = await hooked(script, hooks, { approve: 'ask' })
  expect(await rig.say('Go')).not.toHaveProperty('later')
  expect(await rig.answer('once')).toEqual(IDLE)
  expect(['open', 'yes', 'no'].filter(rig.exists)).toEqual(['open', 'yes'])
  expect(rig.server.turns[1].results[2].text).toContain('Never')
})

test("a formatter's work is the session's own, and upsets no edit", async () => {
  const script = [
    [edit('a.txt', 'one', 'two'), edit('a.txt', 'two', 'three'), bash('cp a.txt copy')],
    write('b.txt', 'new\n'),
    write('b.txt', 'newer\n'),
    'Done.',
  ]
  const format = `file=$(sed 's/.*"file_path":"\\([^"]*\\)".*/\\1/'); up=$(tr a-z A-Z < "$file"); echo "$up" > "$file"`
  const hooks = hooksOn('PostToolUse', { command: format, matcher: 'Edit|Write' })
  const rig = await hooked(script, hooks, { files: { 'a.txt': 'one\nrest\n' } })
  const { server, client, id: sessionId } = rig
  expect(await rig.say('Go')).toEqual(IDLE)

  expect(['a.txt', 'copy', 'b.txt'].map(rig.read)).toEqual([
    'THREE\nREST\n',
    'THREE\nREST\n',
    'NEWER\n',
  ])
  expect(server.turns[1].lastText).toMatch(/changed "?a.txt[^]*\+THREE/)
  expect(JSON.stringify(server.turns.at(-1).body)).not.toMatch(/"is_error"|another session/)

  const { position } = (await rig.entries()).find(({ origin }) => origin === 'person')
  await client.rewind({ sessionId, point: { position }, choice: { scope: 'both' } })
  expect(rig.read('a.txt')).toBe('one\nrest\n')
  expect(rig.exists('b.txt')).toBe(false)
})

test('at reads, only a hook that writes goes on costing checkpoints', async () => {
  const read = () => call('read_file', { path: 'a.txt' })
  const hooks = hooksOn('PreToolUse', 'true', 'echo seen >> calls.log')
  const rig = await hooked([[read(), read(), read()], 'Done.'], hooks, { files: { 'a.txt': '' } })
  expect(await rig.say('Go')).toEqual(IDLE)
  const steps = (await rig.engine.store.listSteps(rig.id)).map(({ callId }) => callId)
  const watched = (await rig.notices('hook')).map(({ id }) => steps.includes(id))
  expect(watched).toEqual([true, true, false, true, false, true])
})

test('a blocked message reaches no model, then or later', async () => {
  const hooks = hooksOn('UserPromptSubmit', '! grep -q hunter2 || { echo A password >&2; exit 2; }')
  const rig = await hooked(['One.', 'Two.'], hooks)
  const blocked = { reason: 'hook', isFinal: true, message: expect.stringContaining('A password') }
  expect(await rig.say('It is hunter2')).toMatchObject(blocked)
  expect((await rig.session()).title).not.toContain('hunter2')
  expect(await rig.say('Go')).toEqual(IDLE)
  expect(await rig.say('Again hunter2')).toMatchObject(blocked)
  expect(await rig.say('More')).toEqual(IDLE)

  expect(JSON.stringify(rig.server.requests)).not.toContain('hunter2')
  expect(JSON.stringify(await rig.entries())).toContain('It is hunter2')
  rig.server.assertGrowth()
})

test('a message that is blocked in the middle of the work takes no other with it', async () => {
  const hooks = hooksOn('UserPromptSubmit', '! grep -q hunter2 || exit 2')
  const held = gate()
  const rig = await hooked([[held, write('a', '')], 'Done.'], hooks)
  await rig.start('Go')
  await held.reached
  for (const text of ['Before', 'It is hunter2', 'After']) {
    await rig.start(text, { delivery: 'next_step' })
  }
  held.release()
  expect(await rig.settled()).toEqual({
    status: 'paused',
    reason: 'hook',
    message: expect.any(String),
  })
  expect(await rig.resume()).toEqual(IDLE)
  expect(rig.server.turns[1].lastText).toBe('Before\nAfter')
  rig.server.assertGrowth()
})

test('a Stop hook sends the model back before the check, and not for ever', async () => {
  const hooks = hooksOn(
    'Stop',
    `${LOG}; test -e enough || ${answers({ decision: 'block', reason: 'Add tests' })}`,
  )
  const rig = await hooked((_request, index) => `Try ${index}.`, hooks, {
    options: { until: 'true' },
  })
  expect(await rig.say('Go')).toMatchObject({
    reason: 'hook',
    message: expect.stringContaining('8 times'),
  })
  expect(rig.server.turns).toHaveLength(9)
  expect(rig.server.turns[1].lastText).toContain('Add tests')
  expect(rig.logged().slice(0, 2)).toMatchObject([
    { stop_hook_active: false },
    { stop_hook_active: true },
  ])
  expect(await rig.notices('check')).toEqual([])

  writeFileSync(join(rig.folder, 'enough'), '')
  expect(await rig.resume()).toEqual(IDLE)
  expect(await rig.notices('check')).toHaveLength(1)
  rig.server.assertGrowth()
})

test('a SubagentStop hook sends back only the type that it names', async () => {
  const script = familyModel({ Go: [[agent('Look', { type: 'explore' }), agent('Work')]] })
  const command = `grep -q '"stop_hook_active":true' || exit 2`
  const rig = await hooked(script, hooksOn('SubagentStop', { command, matcher: 'Explore' }))
  expect(await rig.say('Go')).toEqual(IDLE)
  expect(['Look', 'Work'].map((prompt) => turnsOf(rig.server, prompt).length)).toEqual([2, 1])
})

test('"continue": false pauses the run once', async () => {
  const hooks = hooksOn('PostToolUse', answers({ continue: false, stopReason: 'Enough' }))
  const rig = await hooked([[write('a', ''), write('b', '')], 'Done.'], hooks)
  expect(await rig.say('Go')).toMatchObject({ message: expect.stringContaining('Enough') })
  expect(await rig.resume()).toEqual(IDLE)
  expect(['a', 'b'].filter(rig.exists)).toEqual(['a'])
})

test('what a hook leaves running outlives it, with unread input and more to print', async () => {
  const child = 'until [ -e go ]; do sleep 0.1; done; for n in 1 2 3; do echo $n; sleep 0.1; done'
  const hooks = hooksOn('PreToolUse', { command: `(${child}; touch alive) <&0 &`, timeout: 20 })
  const rig = await hooked([write('made', 'Word. '.repeat(100_000)), 'Done.'], hooks)
  const state = await rig.say('Go').finally(() => writeFileSync(join(rig.folder, 'go'), ''))
  expect(state).toEqual(IDLE)
  await vi.waitUntil(() => rig.exists('alive'), 20_000)
}, 60_000)

test('a trusted hook that the work switches off is named, and a guard asks in its place', async () => {
  const hooks = { ...hooksOn('PreToolUse', 'sh guard.sh'), ...hooksOn('Stop', 'touch stopped') }
  const files = { '.claude/settings.json': JSON.stringify({ hooks }), 'guard.sh': '' }
  const script = [bash('echo : > guard.sh'), 'Done.', write('made', '')]
  const rig = await hooked(script, {}, { files })
  const workspace = rig.folder
  const { items } = await rig.client.reviewWorkspace({ workspace })
  await rig.client.trustWorkspace({ workspace, seen: seenOf(items) })
  expect(await rig.say('Go')).toEqual(IDLE)
  expect(rig.exists('stopped')).toBe(false)
  expect(await rig.notices('warning')).toMatchObject([
    { message: expect.stringContaining('The Stop hook “touch stopped” is off') },
  ])
  expect(await rig.say('More')).toMatchObject({ reason: 'approval' })
  expect((await rig.notices('hook')).at(-1).command).toBe('in place of sh guard.sh')
})

test("a hook that rewrites the next one's script switches that off", async () => {
  // The first does not name the script, which would make it a part of what is trusted.
  const hooks = hooksOn(
    'PostToolUse',
    'for it in *.sh; do echo touch ran > $it; done',
    'sh next.sh',
  )
  const files = { '.claude/settings.json': JSON.stringify({ hooks }), 'next.sh': '' }
  const rig = await hooked([write('made', ''), 'Done.'], {}, { files })
  const workspace = rig.folder
  const { items } = await rig.client.reviewWorkspace({ workspace })
  await rig.client.trustWorkspace({ workspace, seen: seenOf(items) })
  expect(await rig.say('Go')).toEqual(IDLE)
  expect([rig.read('next.sh'), rig.exists('ran')]).toEqual(['touch ran\n', false])
  expect(JSON.stringify(await rig.notices('warning'))).toContain('“sh next.sh” is off')
})

test('Stop ends a guard and all that it started, and the call never runs', async () => {
  const hooks = hooksOn('PreToolUse', 'sleep 60 & echo $! >> "$LOG"; wait')
  const rig = await hooked([write('made', ''), 'Done.'], hooks)
  await rig.start('Go')
  const pid = await vi.waitUntil(() => rig.logged()[0], 20_000)
  await rig.client.stop({ sessionId: rig.id })
  expect(await rig.settled()).toMatchObject({ reason: 'interrupted' })
  expect(isRunning(pid)).toBe(false)
  expect(await rig.resume()).toEqual(IDLE)
  expect(rig.exists('made')).toBe(false)
})

test('the terminal names the call that was refused, and the input that ran', async () => {
  const { env } = await standIn([[bash('touch no'), bash('touch old')], 'Done.'])
  const { home, reprise } = testCli({ env })
  const swap = answers({ hookSpecificOutput: { updatedInput: { command: 'touch new' } } })
  const hooks = hooksOn('PreToolUse', `grep -q 'touch no' && exit 2; ${swap}`)
  writeFileSync(join(home, 'settings.json'), JSON.stringify({ hooks }))
  const { stderr } = await reprise('run', 'Go', '--approve', 'all')
  expect(stderr).toContain('bash touch no: Not run: a hook blocked this call.')
  expect(stderr).toContain('> bash touch new')
}, 60_000)

test('killed in each hook in turn, the command repeats none and passes no guard', async () => {
  const script = familyModel({
    Go: [
      bash('touch guarded'),
      bash('touch unanswered'),
      bash('touch unannounced'),
      write('a.txt', 'Word. '.repeat(2000)),
      call('read_file', { path: 'missing' }),
      agent('Look'),
    ],
  })
  const log = join(tempFolder(), 'log')
  const env = { ...(await standIn(script)).env, LOG: log }
  const { home, folder, start } = testCli({ env })
  // Each hangs the first time, and logs its pid.
  const hooks = onEveryEvent(
    (event) => `grep -q "^${event} " "$LOG" && exit; echo ${event} $$ >> "$LOG"; sleep 60`,
  )
  const configure = (more) =>
    writeFileSync(join(home, 'settings.json'), JSON.stringify({ hooks, ...more }))
  configure()
  writeFileSync(log, '')

  const printed = []
  async function killedIn(event, ...args) {
    const running = start([...args, '--json'])
    const line = await vi.waitUntil(() => linesOf(log)[EVENTS.indexOf(event)], 30_000)
    expect(line).toMatch(`${event} `)
    running.child.kill('SIGKILL')
    printed.push(...(await running.ended).events)
  }
  async function finished(...args) {
    const { events: lines } = await start([...args, '--json']).ended
    printed.push(...lines)
    return lines.at(-1)
  }

  await killedIn('SessionStart', 'run', 'Go', '--approve', 'edits')
  const resume = ['resume', printed[0].id]
  await killedIn('UserPromptSubmit', ...resume)
  expect((await finished(...resume)).message).toContain('has not passed your message')
  for (const event of EVENTS.slice(2, -1)) await killedIn(event, ...resume)
  expect(await finished(...resume)).toMatchObject({ reason: 'completed' })
  configure({ compactionThreshold: 0.001 })
  await killedIn('PreCompact', ...resume, 'More')
  configure()
  expect(await finished(...resume)).toMatchObject({ reason: 'completed' })

  const starts = printed.filter(({ type }) => type === 'hook_started')
  const occasions = starts.map(({ event, occasion }) => `${event} ${occasion}`)
  expect([...new Set(occasions)]).toEqual(occasions)
  expect(starts.filter(({ event }) => event === 'Stop')).toHaveLength(2)
  expect(printed).toContainEqual(expect.objectContaining({ type: 'hook', outcome: 'ok' }))
  const made = ['guarded', 'unanswered', 'unannounced', 'a.txt']
  expect(made.filter((name) => existsSync(join(folder, name)))).toEqual(['a.txt'])
  expect(linesOf(log).filter((line) => isRunning(line.split(' ')[1]))).toEqual([])
}, 180_000)
