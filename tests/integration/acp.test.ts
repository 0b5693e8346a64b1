import { existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import sharp from 'sharp'
import { describe, expect, test, vi } from 'vitest'
import { changesOf } from '../../src/main/acp/mapping/calls.ts'
import { unifiedDiff } from '../../src/main/engine/tools/unified-diff.ts'
import { asidesIn, editorFor, ofKind, pick, rowsIn, wordsIn } from '../support/acp.ts'
import { sessionControls, testEngine } from '../support/engine.ts'
import { agent, familyModel, turnsOf } from '../support/family.ts'
import { tempFolder } from '../support/folders.ts'
import { claude, jsonLines } from '../support/history-lines.ts'
import { hooksOn } from '../support/hooks.ts'
import { storeLongSession } from '../support/long-session.ts'
import { askingHandler, serve } from '../support/mcp-http.ts'
import { EVERYTHING, mcpNames } from '../support/mcp.ts'
import {
  call,
  gate,
  httpError,
  reset,
  standIn,
  stopReason,
  think,
} from '../support/vitest-stand-in.ts'

const eventually = (check) => vi.waitFor(check, { timeout: 20_000, interval: 20 })
const touch = (name, options) => call('bash', { command: `touch ${name}` }, options)
const untilWithdrawn = (_, signal) =>
  new Promise((resolve) => signal.addEventListener('abort', () => resolve(pick('deny'))))
const FORMS = { elicitation: { form: {}, url: {} } }

/** An editor with a new session. `app()` is another engine on the same home. */
async function inEditor(script, { files, settings, mode, mcpServers = [], ...options } = {}) {
  const server = await standIn(script)
  const [home, cwd] = [tempFolder(), tempFolder(files)]
  if (settings) writeFileSync(join(home, 'settings.json'), JSON.stringify(settings))
  const terms = { home, env: server.env, attended: true, lasting: true }
  const engine = await testEngine(terms)
  const editor = await editorFor(engine, options)
  const session = await editor.open('session/new', { cwd, mcpServers })
  const { sessionId } = session
  if (mode) await editor.request('session/set_mode', { sessionId, modeId: mode })
  return {
    ...session,
    server,
    engine,
    editor,
    home,
    cwd,
    stored: () => engine.client.getSession({ sessionId }),
    has: (name) => existsSync(join(cwd, name)),
    load: (id = sessionId) => editor.open('session/load', { sessionId: id, cwd }),
    async app() {
      const other = await testEngine(terms)
      return { ...sessionControls(other, sessionId), client: other.client }
    },
  }
}

describe('a prompt', () => {
  test('shows thinking, calls, diffs and the checklist, and a load shows the same', async () => {
    const same = { id: 'toolu_same' }
    const items = [{ text: 'Greet', status: 'done' }]
    const t = await inEditor(
      [
        [think('Look first.'), 'Reading.', call('read_file', { path: 'a.txt', offset: 2 }, same)],
        [call('edit_file', { file_path: 'a.txt', old_string: 'two', new_string: '2' }, same)],
        [call('todo', { items }), call('bash', { command: 'echo "\\`\\`\\`"; exit 3' })],
        'All done.',
      ],
      { files: { 'a.txt': 'one\ntwo\n' }, mode: 'all' },
    )
    expect(await t.prompt('Go')).toBe('end_turn')

    const live = t.updates()
    const path = join(t.cwd, 'a.txt')
    expect(wordsIn(live)).toBe('Reading.All done.')
    expect(ofKind(live, 'user_message_chunk')).toEqual([])
    expect(rowsIn(live)).toMatchObject([
      { title: 'Read a.txt', kind: 'read', status: 'completed', locations: [{ path, line: 2 }] },
      { kind: 'edit', content: [{ path, oldText: 'one\ntwo\n', newText: 'one\n2\n' }] },
      { kind: 'think', status: 'completed' },
      { kind: 'execute', content: [{ content: { text: expect.stringMatching(/^````\n```/) } }] },
    ])
    expect(ofKind(live, 'plan')).toMatchObject([
      { entries: [{ content: 'Greet', status: 'completed' }] },
    ])
    expect(ofKind(live, 'usage_update').at(-1)).toMatchObject({ cost: { currency: 'USD' } })
    await eventually(() =>
      expect(ofKind(t.updates(), 'session_info_update').at(-1).title).toBe('A scripted title'),
    )

    const replayed = (await t.load()).updates()
    expect(replayed.slice(0, 2)).toMatchObject([
      { sessionUpdate: 'user_message_chunk', content: { text: 'Go' } },
      { sessionUpdate: 'agent_thought_chunk', content: { text: 'Look first.' } },
    ])
    expect([wordsIn(replayed), rowsIn(replayed)]).toEqual([wordsIn(live), rowsIn(live)])
  })

  test('takes links, embedded files and images, and refuses what it cannot take', async () => {
    const t = await inEditor(['Seen.'])
    const create = { width: 4, height: 4, channels: 3, background: 'red' }
    const data = (await sharp({ create }).png().toBuffer()).toString('base64')
    const uri = (name) => pathToFileURL(join(t.cwd, name)).href
    const image = { type: 'image', mimeType: 'image/png', data }
    await expect(t.prompt([])).rejects.toThrow('The message is empty')
    await expect(t.prompt([{ ...image, data: 'bm8=' }])).rejects.toThrow('image.png')
    await expect(t.prompt([{ ...image, type: 'audio' }])).rejects.toThrow('Audio cannot be sent')

    await t.prompt([
      { type: 'text', text: 'Compare' },
      { type: 'resource_link', name: 'a b', uri: uri('a b.ts') },
      { type: 'text', text: ', ' },
      { type: 'resource', resource: { uri: `${uri('c.ts')}#L1:2`, text: 'unsaved wörds' } },
      { type: 'resource', resource: { uri: 'untitled:1', text: '' } },
      image,
    ])
    const [{ lastText, body }] = t.server.turns
    expect(lastText).toContain(`Compare ${t.cwd}/a b.ts, ${t.cwd}/c.ts#L1:2 untitled:1`)
    expect(lastText).toContain('unsaved wörds')
    expect(body.messages[0].content.map(({ type }) => type)).toContain('image')
    expect(ofKind((await t.load()).updates(), 'user_message_chunk')).toMatchObject([
      { content: { type: 'text' } },
      { content: { resource: { text: 'unsaved wörds' } } },
      { content: { type: 'image', data: expect.stringMatching(/.{20}/) } },
    ])
  })

  test('is cancelled alone, and /continue goes on from its last word', async () => {
    const [first, second] = [gate(), gate()]
    const t = await inEditor(
      familyModel({ A: [['One two ', first], 'three.'], B: [['Other ', second, 'words.']] }),
    )
    const other = await t.editor.open('session/new', { cwd: t.cwd })
    const [a, b] = [t.prompt('A'), other.prompt('B')]
    await eventually(() => expect(wordsIn(t.updates())).toBe('One two '))
    await expect(t.prompt('More')).rejects.toThrow('still open')
    await expect(t.load()).rejects.toThrow('still open')
    void t.cancel()
    const next = t.prompt('/continue')
    expect([await a, await next]).toEqual(['cancelled', 'end_turn'])
    second.release()
    expect(await b).toBe('end_turn')
    expect([wordsIn(t.updates()), wordsIn(other.updates())]).toEqual([
      'One two three.',
      'Other words.',
    ])
    const ids = ofKind(t.updates(), 'agent_message_chunk').map(({ messageId }) => messageId)
    expect(new Set(ids).size).toBe(1)
  })

  test.each(['$/cancel_request', 'session/close'])('is cancelled by %s', async (way) => {
    const t = await inEditor([call('bash', { command: 'echo begun; sleep 60' })], { mode: 'all' })
    const cancellation = new AbortController()
    const ended = t.prompt('Go', { cancellationSignal: cancellation.signal })
    await eventually(() => expect(rowsIn(t.updates())[0].content[0].content.text).toMatch('begun'))
    if (way === 'session/close') await t.editor.request(way, { sessionId: t.sessionId })
    else cancellation.abort()
    expect(await ended).toBe('cancelled')
    expect(rowsIn(t.updates())).toMatchObject([{ status: 'failed' }])
    expect((await t.stored()).state).toMatchObject({ cause: 'stop' })
  })

  test('leaves its background job running, and promises no wake', async () => {
    const job = call('bash', { command: 'sleep 60', background: true, wake: true })
    const t = await inEditor([job, 'Started.'], { mode: 'all' })
    await t.prompt('Go')
    expect(t.server.turns[1].results[0].text).toContain('It cannot wake you here.')
    expect(await t.engine.client.listRunningJobs()).toMatchObject([{ wake: false }])
  })

  test('runs commands and skills, and says once what is not trusted', async () => {
    const files = {
      '.claude/skills/tidy/SKILL.md': '---\nname: tidy\ndescription: Tidies up\n---\nSweep.',
      '.mcp.json': JSON.stringify({ mcpServers: { theirs: EVERYTHING } }),
    }
    const t = await inEditor(['Tidied.'], { files })
    await t.prompt('/continue')
    await t.prompt('/tidy the docs')
    expect(await t.prompt('/compact')).toBe('end_turn')
    const [{ availableCommands }] = ofKind(t.updates(), 'available_commands_update')
    expect(availableCommands.map(({ name }) => name).join()).toBe(
      'continue,raise-limit,compact,tidy',
    )
    expect(t.server.turns[0].lastText).toMatch(/^Use the skill tidy.*the docs/s)
    expect(asidesIn(t.updates()).match(/reprise trust|nothing to continue|Compaction/g)).toEqual([
      'reprise trust',
      'nothing to continue',
      'Compaction',
    ])
  })
})

describe('an approval', () => {
  test('shows what would happen, and each option does what it says', async () => {
    const answers = ['once', 'deny', 'session', 'always']
    const run = (command) => call('bash', { command })
    const t = await inEditor(
      [
        [call('write_file', { path: 'new.txt', content: 'Hi\n' }), touch('denied')],
        run('git init -q'),
        run('mkdir made'),
        [run('git init -q'), run('mkdir made')],
        'Done.',
      ],
      { answer: () => pick(answers.shift()) },
    )
    expect(await t.prompt('Go')).toBe('end_turn')
    const { asked } = t.editor
    expect(asked.map(({ toolCall }) => toolCall.toolCallId)).toEqual(
      rowsIn(t.updates())
        .slice(0, 4)
        .map(({ toolCallId }) => toolCallId),
    )
    expect(asked[0].toolCall.content).toEqual([
      { type: 'diff', path: join(t.cwd, 'new.txt'), oldText: null, newText: 'Hi\n' },
    ])
    expect(['new.txt', 'denied', '.git', 'made'].map(t.has)).toEqual([true, false, true, true])
    const [rule] = (await t.stored()).options.permissions.allow
    expect(asked[2].options[1].name).toBe(`Allow ${rule} in this session`)
    const [, lasting] = /allow (.*) in this workspace/.exec(asked[3].options[2].name)
    const groups = await t.engine.client.listRules()
    expect(JSON.stringify(groups.find(({ place }) => place.type === 'workspace'))).toContain(
      lasting,
    )
  })

  test('that the app answers first is withdrawn, and the prompt follows the run there', async () => {
    let wasWithdrawn = false
    const answer = (...it) => untilWithdrawn(...it).finally(() => (wasWithdrawn = true))
    const t = await inEditor([touch('a', { id: 'toolu_a' }), 'Made.'], { answer })
    const app = await t.app()
    const ended = t.prompt('Go')
    await eventually(() => expect(t.editor.asked).toHaveLength(1))
    await app.client.answer({ sessionId: t.sessionId, callId: 'toolu_a', answer: { type: 'once' } })
    expect(await ended).toBe('end_turn')
    expect([wasWithdrawn, t.has('a'), wordsIn(t.updates())]).toEqual([true, true, 'Made.'])
  })

  test('is released by a looser mode', async () => {
    const t = await inEditor([touch('a'), 'Made.'], { answer: untilWithdrawn })
    const ended = t.prompt('Go')
    await eventually(() => expect(t.editor.asked).toHaveLength(1))
    await t.set('mode', 'all')
    expect([await ended, t.has('a')]).toEqual(['end_turn', true])
  })

  test('outlasts a bad answer and the editor, and is given up by a cancel', async () => {
    const answers = [() => pick('no such option'), untilWithdrawn]
    const t = await inEditor([touch('a')], { answer: (...it) => answers.shift()(...it) })
    await expect(t.prompt('Go')).rejects.toThrow(/not offered.*still waits/)
    t.prompt('/continue').catch(() => {})
    await eventually(() => expect(t.editor.asked).toHaveLength(2))
    t.editor.leave()

    const next = await editorFor(t.engine, {
      answer: () => ({ outcome: { outcome: 'cancelled' } }),
    })
    const loaded = await next.open('session/load', { sessionId: t.sessionId, cwd: t.cwd })
    expect(rowsIn(loaded.updates())).toMatchObject([{ status: 'pending' }])
    expect(asidesIn(loaded.updates())).toContain('Send /continue to answer')
    expect(await loaded.prompt('/continue')).toBe('cancelled')
    expect([rowsIn(loaded.updates())[0].status, t.has('a')]).toEqual(['failed', false])
  })

  test('of each sub-agent comes in the open prompt', async () => {
    const t = await inEditor(
      familyModel({ Go: [[agent('Yes'), agent('No')]], Yes: [touch('yes')], No: [touch('no')] }),
      { answer: ({ toolCall }) => pick(toolCall.title.includes('"Yes"') ? 'once' : 'deny') },
    )
    expect(await t.prompt('Go')).toBe('end_turn')
    expect([t.editor.asked.length, t.has('yes'), t.has('no')]).toEqual([2, true, false])
    expect(rowsIn(t.updates()).map(({ status }) => status)).toEqual(Array(4).fill('completed'))
    const [child] = await t.engine.client.listChildren({ sessionId: t.sessionId })
    await expect(t.load(child.id)).rejects.toThrow(`open its parent, ${t.sessionId}`)
  })

  test('is cancelled with the sub-agents that work beside it', async () => {
    const held = gate()
    const t = await inEditor(
      familyModel({ Go: [[agent('Slow'), agent('Ask')]], Slow: [['A', held]], Ask: [touch('a')] }),
      { answer: untilWithdrawn },
    )
    const ended = t.prompt('Go')
    await held.reached
    await eventually(() => expect(t.editor.asked).toHaveLength(1))
    await t.cancel()
    expect(await ended).toBe('cancelled')
    expect((await t.stored()).state).toMatchObject({ reason: 'interrupted' })
  })

  test('of a plan takes changes from the next message, and sets the mode', async () => {
    const answers = ['change', 'edits']
    const plan = (text) => call('present_plan', { plan: text })
    const t = await inEditor([plan('Big.'), plan('Small.'), 'Done.'], {
      mode: 'plan',
      answer: () => pick(answers.shift()),
    })
    expect([await t.prompt('Go'), await t.prompt('Smaller')]).toEqual(['end_turn', 'end_turn'])
    expect(t.server.turns[1].results[0].text).toContain('They said: Smaller')
    expect(t.editor.asked[1].toolCall.content[0].content.text).toBe('Small.')
    expect(ofKind(t.updates(), 'current_mode_update').at(-1).currentModeId).toBe('edits')
  })
})

describe('a question', () => {
  const script = [call('ask_user', { question: 'Which?', choices: ['Red', 'Blue'] }), 'Good.']

  test('is a form where the editor has forms', async () => {
    const answer = () => ({ action: 'accept', content: { choice: 'Blue' } })
    const t = await inEditor(script, { capabilities: FORMS, answer })
    await t.prompt('Go')
    expect(t.editor.asked[0].requestedSchema.properties.choice.enum).toEqual(['Red', 'Blue'])
    expect(t.server.turns[1].results[0].text).toBe('The user answered: Blue')
  })

  test("of a sub-agent, or of the editor's server that it calls, reaches the editor", async () => {
    const { url } = await serve(askingHandler().fetch)
    const t = await inEditor(
      familyModel({ Go: [agent('Pay')], Pay: [call('mcp__s__pay'), script[0]] }),
      {
        mcpServers: [{ type: 'http', name: 's', url, headers: [] }],
        mode: 'all',
        answer: () => pick('accept'),
      },
    )
    expect([await t.prompt('Go'), await t.prompt('Green')]).toEqual(['end_turn', 'end_turn'])
    expect(asidesIn(t.updates())).toContain('The sub-agent "Pay" asks: Which?')
    expect(turnsOf(t.server, 'Pay').flatMap(({ results }) => results)).toMatchObject([
      { text: expect.stringContaining('accept') },
      { text: 'The user answered: Green' },
    ])
    expect(wordsIn(t.updates())).toBe('Go done.')
  })

  test('is otherwise answered by the next message', async () => {
    const t = await inEditor(script)
    expect(await t.prompt('Go')).toBe('end_turn')
    expect(asidesIn(t.updates())).toMatch(/Which\?.*2\. Blue/s)
    await t.prompt('2')
    expect(t.server.turns[1].results[0].text).toBe('The user answered: Blue')
  })

  test.each([
    [FORMS, { action: 'accept', content: { name: 'v1', region: 'eu' } }, '"region":"eu"'],
    [FORMS, { action: 'accept', content: { name: 'v1', region: 'mars' } }, 'cancel'],
    [{}, pick('decline'), 'decline'],
  ])('of an MCP server reaches the editor (%#)', async (capabilities, given, got) => {
    const { url } = await serve(askingHandler().fetch)
    const t = await inEditor([call('mcp__s__deploy'), call('mcp__s__pay'), 'Done.'], {
      mcpServers: [{ type: 'http', name: 's', url, headers: [] }],
      mode: 'all',
      capabilities,
      answer: ({ mode }) => (mode === 'url' ? { action: 'accept' } : given),
    })
    expect(await t.prompt('Go')).toBe('end_turn')
    expect(t.server.turns[1].results[0].text).toContain(got)
    expect(JSON.stringify(t.editor.asked[1])).toContain('https://pay.example/1')
  })
})

describe('a pause', () => {
  test('at a limit, a refusal or a failure ends the prompt with its cure', async () => {
    const t = await inEditor(
      [call('glob', { pattern: '*' }), 'Done.', [stopReason('refusal')], httpError(400, 'Odd')],
      { settings: { maxSessionTurns: 1 } },
    )
    await expect(t.prompt('/raise-limit')).rejects.toThrow('not paused at a limit')
    expect(await t.prompt('Go')).toBe('max_turn_requests')
    expect(asidesIn(t.updates())).toContain('Send /raise-limit')
    expect(await t.prompt('/raise-limit')).toBe('end_turn')
    await t.engine.commit(t.sessionId, { patch: { options: { limits: { maxSessionTurns: 9 } } } })
    expect(await t.prompt('Worse')).toBe('refusal')
    await expect(t.prompt('Better')).rejects.toThrow(/Odd.*\nSend \/continue/)
  })

  test('for a missing key keeps the message', async () => {
    const own = { ...(await standIn([])).provider('openai-chat'), apiKeyEnv: 'UNSET', model: 'm' }
    const t = await inEditor([], { settings: { provider: 'own', providers: { own } } })
    await expect(t.prompt('Go')).rejects.toThrow(
      /set UNSET, since.*only the app.*\n.*\/continue.*restart the agent/,
    )
    expect((await t.load()).updates()[0].content.text).toBe('Go')
  })

  test('for a usage limit is waited out in the open prompt, and a broken stream is joined', async () => {
    const limit = httpError(429, 'Slow down', { headers: { 'retry-after': '3600' } })
    const held = gate()
    const t = await inEditor([['One ', held, reset()], limit, 'two.'])
    const ended = t.prompt('Go')
    await eventually(() => expect(wordsIn(t.updates())).toBe('One '))
    held.release()
    await eventually(() => expect(asidesIn(t.updates())).toContain('going on at'))
    await t.engine.client.retryNow({ sessionId: t.sessionId })
    expect([await ended, wordsIn(t.updates())]).toEqual(['end_turn', 'One two.'])
  })

  test('for a hook that blocks the message gives its reason once, and speaks of no rewind', async () => {
    const hooks = hooksOn('UserPromptSubmit', 'printf "not %s" now >&2; exit 2')
    const t = await inEditor([], { settings: { hooks } })
    expect(await t.prompt('Go')).toBe('end_turn')
    expect(asidesIn(t.updates())).toMatch(/your message\. +\n> Send a message in other words/)
    expect(asidesIn(t.updates()).match(/not now/g)).toHaveLength(1)
    expect(asidesIn(t.updates())).not.toContain('rewound')
  })

  test('for a loop says so, and /continue goes on', async () => {
    let loops = true
    const t = await inEditor(() => (loops ? call('glob', { pattern: '*' }) : 'Out.'))
    expect(await t.prompt('Go')).toBe('end_turn')
    const { reason } = (await t.stored()).state
    expect([reason, asidesIn(t.updates())]).toEqual(['loop', expect.stringContaining('/continue')])
    loops = false
    expect([await t.prompt('/continue'), wordsIn(t.updates())]).toEqual(['end_turn', 'Out.'])
  })

  test('for a check that fails shows the check as a call', async () => {
    const t = await inEditor(() => 'Done.', { mode: 'all' })
    const options = { until: 'echo broken; false' }
    await t.engine.client.updateSession({ sessionId: t.sessionId, options })
    expect(await t.prompt('Go')).toBe('end_turn')
    expect((await t.stored()).state.reason).toBe('check_failed')
    expect(rowsIn(t.updates())[0]).toMatchObject({
      status: 'failed',
      content: [{ content: { text: expect.stringContaining('broken') } }],
    })
  })
})

describe('with the app', () => {
  test('its words show once, and a prompt waits its turn or is taken back', async () => {
    const held = gate()
    const t = await inEditor([['From ', held, 'the app.'], ' Next.'])
    const app = await t.app()
    await app.start('Typed there')
    await eventually(() => expect(wordsIn(t.updates())).toBe('From '))
    const queued = (count) =>
      eventually(() => expect(asidesIn(t.updates()).match(/its queue/g)).toHaveLength(count))
    const dropped = t.prompt('Never mind')
    await queued(1)
    await t.cancel()
    expect([await dropped, (await app.session()).state.status]).toEqual(['cancelled', 'running'])

    const kept = t.prompt('Then this')
    await queued(2)
    held.release()
    expect([await kept, wordsIn(t.updates())]).toEqual(['end_turn', 'From the app. Next.'])
    expect(t.server.turns.map(({ lastText }) => lastText)).toEqual(['Typed there', 'Then this'])
    expect(ofKind(t.updates(), 'user_message_chunk')).toMatchObject([
      { content: { text: 'Typed there' } },
    ])
  })

  test('a prompt that is queued behind a run which pauses says that its message waits', async () => {
    const t = await inEditor([['Half ', gate()]])
    const app = await t.app()
    await app.start('Typed there')
    await eventually(() => expect(wordsIn(t.updates())).toBe('Half '))
    const ended = t.prompt('Then this')
    await eventually(() => expect(asidesIn(t.updates())).toContain('its queue'))
    await app.client.stop({ sessionId: t.sessionId })
    expect(await ended).toBe('cancelled')
    expect(asidesIn(t.updates())).toContain('Your message is still in the queue.')
  })

  test('a session shows there from its first prompt, and one without is dropped in time', async () => {
    const t = await inEditor(['Done.'])
    const { client } = t.engine
    const heard = new Set()
    client.on('engine', (event) => event.type === 'session' && heard.add(event.session.id))
    const unused = await t.editor.open('session/new', { cwd: t.cwd })
    await unused.set('mode', 'plan')
    expect(await client.listSessions()).toEqual([])
    await t.prompt('Go')
    expect(await client.listSessions()).toMatchObject([{ id: t.sessionId }])
    expect([...heard]).toEqual([t.sessionId])
    expect((await t.load(unused.sessionId)).modes.currentModeId).toBe('plan')

    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 31 * 24 * 60 * 60 * 1000 })
    await t.editor.open('session/new', { cwd: t.cwd }).finally(() => vi.useRealTimers())
    await expect(t.load(unused.sessionId)).rejects.toMatchObject({ code: -32002 })
    expect((await t.stored()).title).not.toBe('')
  })

  test('it sees a run live, and its Stop or its deleting ends the prompt', async () => {
    const t = await inEditor([['Half ', gate()], touch('a')], { answer: untilWithdrawn })
    const { sessionId } = t
    const app = await t.app()
    const stopped = t.prompt('Go')
    await eventually(async () =>
      expect((await app.live()).reply.blocks[0].block.text).toBe('Half '),
    )
    await app.client.stop({ sessionId })
    expect(await stopped).toBe('cancelled')

    const deleted = t.prompt('/continue').catch(({ message }) => message)
    await eventually(() => expect(t.editor.asked).toHaveLength(1))
    await app.client.deleteSession({ sessionId })
    expect(await deleted).toContain('deleted')
  })

  test('the mode, the model and the effort can be set on either side', async () => {
    const t = await inEditor(['Done.'])
    const { sessionId } = t
    const valuesOf = ({ configOptions }) => configOptions.map(({ currentValue }) => currentValue)
    const [, model] = valuesOf(t)
    const other = t.configOptions[1].options.find(({ value }) => value !== model).value
    expect(t.modes.currentModeId).toBe('ask')
    expect(valuesOf(await t.set('effort', 'low'))).toEqual(['ask', model, 'low'])
    await t.prompt('Go')
    expect(t.server.turns[0].body.output_config.effort).toBe('low')
    expect(valuesOf(await t.set('model', other))[1]).toBe(other)
    await expect(t.set('mode', 'wild')).rejects.toMatchObject({ code: -32602 })
    await expect(t.set('colour', 'red')).rejects.toThrow('no option "colour"')

    const { client } = await t.app()
    await client.switchModel({ sessionId, model, provider: null })
    await client.updateSession({ sessionId, options: { approve: 'plan' } })
    await eventually(() =>
      expect(valuesOf(ofKind(t.updates(), 'config_option_update').at(-1))).toEqual([
        'plan',
        model,
        'low',
      ]),
    )
  })

  test("a call of the editor's MCP server that it approves fails, and the prompt goes on", async () => {
    const { url } = await serve(askingHandler().fetch)
    const t = await inEditor([call('mcp__s__pay', {}, { id: 'toolu_a' }), 'Without it.'], {
      mcpServers: [{ type: 'http', name: 's', url, headers: [] }],
      answer: untilWithdrawn,
    })
    const { client } = await t.app()
    const ended = t.prompt('Go')
    await eventually(() => expect(t.editor.asked).toHaveLength(1))
    await client.answer({ sessionId: t.sessionId, callId: 'toolu_a', answer: { type: 'once' } })
    expect([await ended, rowsIn(t.updates())[0].status]).toEqual(['end_turn', 'failed'])
    expect(asidesIn(t.updates())).toContain('The tools of the MCP servers changed.')
  })

  test("the editor's MCP servers serve one session, and their secrets are stored nowhere", async () => {
    const secret = 'editor-secret-0123456789'
    const env = [
      { name: 'MY_TOKEN', value: secret },
      { name: 'LITERAL', value: '${UNSET}' },
    ]
    const mcpServers = [{ name: 'lent', ...EVERYTHING, env }]
    const t = await inEditor([call('mcp__lent__get-env'), 'Read.', 'Other.', 'App.', 'Back.'], {
      mcpServers,
      mode: 'all',
    })
    await t.prompt('Go')
    expect(t.server.turns[1].results[0].text).toContain('"MY_TOKEN": "[redacted]"')
    expect(t.server.turns[1].results[0].text).toContain('"LITERAL": "${UNSET}"')
    await (await t.editor.open('session/new', { cwd: t.cwd })).prompt('Another')
    expect(await (await t.app()).say('Go on there')).toEqual({ status: 'idle' })
    await t.prompt('And here')
    const hasTools = t.server.turns.map((turn) => mcpNames(turn).length > 0)
    expect(hasTools).toEqual([true, true, false, false, true])

    const { sessionId } = t
    await t.editor.request('session/close', { sessionId })
    expect(await t.engine.client.listMcpServers({ sessionId })).toEqual([])
    await t.engine.close()
    const files = readdirSync(t.home, { recursive: true, withFileTypes: true })
    const holds = (it) => it.isFile() && readFileSync(join(it.parentPath, it.name)).includes(secret)
    expect(files.filter(holds)).toEqual([])
  })
})

describe('history', () => {
  test('a load replays every page, across a compaction, without what was rewound', async () => {
    const t = await inEditor([])
    const long = { title: 'Long', messages: 1200 }
    const { id, rounds } = await storeLongSession({ home: t.home, env: {} }, t.cwd, long)
    const { entries } = await t.engine.store.wholeTranscript(id)
    const whole = (await t.load(id)).updates()
    expect(ofKind(whole, 'user_message_chunk')).toHaveLength(rounds)
    expect(rowsIn(whole).filter(({ status }) => status === 'completed')).toHaveLength(rounds)
    expect(asidesIn(whole)).toContain('Earlier messages were summarised.')

    const to = entries.filter(({ kind }) => kind === 'user')[2].position
    await t.engine.commit(id, { entries: [{ kind: 'rewind', to }] })
    expect(ofKind((await t.load(id)).updates(), 'user_message_chunk')).toHaveLength(2)
  })

  test("a load replays another agent's session, with the call that it left open", async () => {
    const t = await inEditor([])
    const lines = claude.history(t.cwd, [
      claude.user('Build'),
      claude.reply('m1', claude.bash('t1', 'make')),
      claude.result('t1', 'built'),
      claude.reply('m2', claude.bash('t2', 'make install')),
    ])
    const file = join(tempFolder({ 'h.jsonl': jsonLines(lines) }), 'h.jsonl')
    const { sessionId } = await t.engine.client.importHistory({ file })
    const updates = (await t.load(sessionId)).updates()
    expect(rowsIn(updates)).toMatchObject([
      { title: expect.stringContaining('make'), kind: 'execute', status: 'completed' },
      { status: 'failed' },
    ])
    expect(asidesIn(updates)).toMatch(/cut off.*\/continue/s)
  })

  test('the list is by folder, as the editor spells it, and in pages', async () => {
    const t = await inEditor([])
    const create = (folder) => t.engine.client.createSession({ folder })
    const made = await Promise.all(Array.from({ length: 102 }, () => create(t.cwd)))
    await t.engine.client.updateSession({ sessionId: made[0].id, archived: true })
    await create(tempFolder())
    const cwd = join(tempFolder(), 'link')
    symlinkSync(t.cwd, cwd)
    const list = (params) => t.editor.request('session/list', params)

    const first = await list({ cwd })
    await create(t.cwd)
    const second = await list({ cwd, cursor: first.nextCursor })
    const rows = [...first.sessions, ...second.sessions]
    expect([rows.length, new Set(rows.map((it) => it.sessionId)).size]).toEqual([101, 101])
    expect([rows[0].cwd, second.nextCursor]).toEqual([cwd, undefined])
    expect(await list({ cwd: '/no/such/folder' })).toEqual({ sessions: [] })
    await expect(list({ cursor: 'junk' })).rejects.toMatchObject({ code: -32602 })
    await expect(t.load('nosuchid')).rejects.toMatchObject({ code: -32002 })
    await expect(t.editor.open('session/new', { cwd: 'here' })).rejects.toThrow('absolute')
  })

  test.each([
    ['-- a\n++ b\n@@ c\n', '@@ -1 +1 @@\n\\ d\n'],
    ['a\r\nb', 'a\r\nb\r\n'],
    ['gone\n', ''],
  ])('a diff gives back its two texts (%#)', (oldText, newText) => {
    expect(changesOf(unifiedDiff('f', oldText, newText), '/w')).toEqual([
      { type: 'diff', path: '/w/f', oldText, newText },
    ])
  })
})
