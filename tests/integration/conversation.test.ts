import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { send } from '../../src/main/engine/sessions/commands.ts'
import { message, sessionControls, testSession } from '../support/engine.ts'
import { tempFolder } from '../support/folders.ts'
import { call, gate, httpError, STAND_IN_KEY, think, usage } from '../support/vitest-stand-in.ts'

describe.for(['cli', 'app'])('with the store as the %s keeps it', (face) => {
  test('the agent reads, edits and checks, and each request extends the last', async () => {
    const { say, server, folder, session } = await testSession(
      [
        [
          think('Look first.'),
          call('read_file', { path: 'a.txt' }),
          call('glob', { pattern: '*' }),
        ],
        [think('Now edit.'), call('edit_file', { path: 'a.txt', old: 'one', new: 'two' })],
        call('bash', { command: 'cat a.txt' }),
        'Changed it.',
      ],
      { files: { 'a.txt': 'one\n' }, resident: face === 'app' },
    )
    expect(await say('Change one to two')).toEqual({ status: 'idle' })
    expect(readFileSync(join(folder, 'a.txt'), 'utf8')).toBe('two\n')
    expect(server.turns[3].results[0].text).toContain('two')
    expect(server.turns[0].body.system[0].text).toContain(folder)
    server.assertGrowth()
    expect((await session()).tally).toMatchObject({ turns: 4, unpriced: false })
  })
})

test.for([
  ['only reads', [call('read_file', { path: 'a' }), call('glob', { pattern: '*' })], 2],
  ['also writes', [call('read_file', { path: 'a' }), call('bash', { command: 'touch b' })], 0],
  ['reads what is denied', [call('glob', { pattern: '*' }), call('read_file', { path: 'c' })], 0],
])('a reply that %s is stored with the right starts', async ([, calls, starts]) => {
  const { say, engine, server } = await testSession([calls, 'Done.'], {
    files: { a: 'one', c: 'secret' },
    settings: { permissions: { deny: ['Read(./c)'] } },
  })
  const commits = []
  engine.onCommit(({ events }) => commits.push(events.flatMap(({ entry }) => entry?.kind ?? [])))
  await say('Go')
  const withReply = commits.find((kinds) => kinds.includes('assistant'))
  expect(withReply).toEqual(['assistant', ...Array(starts).fill('tool_started')])
  expect(server.turns[1].results).toHaveLength(2)
  expect(JSON.stringify(server.turns[1].results)).not.toContain('secret')
})

test('a warning about a reply is stored with it, ahead of its reads', async () => {
  const { say, engine, notices } = await testSession(
    [[usage({ input_tokens: 2048 }), call('read_file', { path: 'a' })], 'Done.'],
    { files: { a: 'one' } },
  )
  const commits = []
  engine.onCommit(({ events }) => commits.push(events.flatMap(({ entry }) => entry?.kind ?? [])))
  await say('More words than the server has read. '.repeat(2000))
  expect(commits).toContainEqual(['assistant', 'notice', 'tool_started'])
  expect(await notices('warning')).toMatchObject([{ message: expect.stringContaining('have cut') }])
})

test('a bad call is an error result that says how to mend it', async () => {
  const { say, server } = await testSession([
    [call('read_file', { file: 'x' }), call('teleport')],
    'Sorry.',
  ])
  await say('Go')
  expect(server.turns[1].results).toMatchObject([
    { isError: true, text: expect.stringContaining('path') },
    { isError: true, text: expect.stringContaining('read_file') },
  ])
})

test('a read after a write in one reply sees the write', async () => {
  const { say, server } = await testSession([
    [
      call('write_file', { path: 'new.txt', content: 'fresh' }),
      call('read_file', { path: 'new.txt' }),
    ],
    'Done.',
  ])
  await say('Go')
  expect(server.turns[1].results[1].text).toContain('fresh')
})

test('calls that share an id each get their own result', async () => {
  const echo = (word) => call('bash', { command: `echo ${word}` }, { id: 'call.0' })
  const { say, server } = await testSession([[echo('a'), echo('b')], echo('c'), 'Done.'])
  await say('Go')
  const results = server.turns.flatMap((turn) => turn.results.map(({ text }) => text.trim()))
  expect(results).toEqual(['a', 'b', 'c'])
})

test('a key that a command finds is neither stored nor sent', async () => {
  const { say, entries } = await testSession([call('bash', { command: 'cat .env' }), 'Done.'], {
    files: { '.env': `KEY=${STAND_IN_KEY}` },
  })
  await say('Go')
  const stored = JSON.stringify(await entries())
  expect(stored).toContain('KEY=[redacted]')
  expect(stored).not.toContain(STAND_IN_KEY)
})

test('sending the same message twice stores it once, and the same words twice are two', async () => {
  const { engine, id, settled, say, server } = await testSession(() => 'Done.')
  const yes = message('yes')
  expect(await Promise.all([send(engine, id, yes), send(engine, id, yes)])).toEqual([
    'sent',
    'repeated',
  ])
  await settled()
  await say('yes')
  expect(server.turns.map(({ lastText }) => lastText)).toEqual(['yes', 'yes'])
})

test('sessions in different workspaces run at once', async () => {
  const gates = [gate(), gate()]
  const first = await testSession((_, index) => ['Working ', gates[index], 'done.'])
  const other = await first.client.createSession({ folder: tempFolder() })
  const second = sessionControls(first.engine, other.id)
  await Promise.all([first.start('One'), second.start('Two')])
  await Promise.all(gates.map(({ reached }) => reached))
  for (const held of gates) held.release()
  expect(await Promise.all([first.settled(), second.settled()])).toEqual([
    { status: 'idle' },
    { status: 'idle' },
  ])
})

describe('titles', () => {
  test('come from a cheap side request, whose cost counts', async () => {
    const { say, session, server, entries } = await testSession({ title: ['"Fix the parser."'] })
    await say('The parser drops the last line of every file')
    await expect.poll(async () => (await session()).title).toBe('Fix the parser')
    expect(server.requestsFor('title')[0].body.model).toContain('haiku')
    expect(await entries()).toContainEqual(
      expect.objectContaining({ kind: 'side_request', purpose: 'title' }),
    )
  })

  test('are the first words of the prompt when that request fails', async () => {
    const { say, session, server } = await testSession({ title: [httpError(500)] })
    await say('Fix\n the   parser')
    await expect.poll(() => server.requestsFor('title')).toHaveLength(1)
    expect((await session()).title).toBe('Fix the parser')
  })

  test('never replace one that the person gave meanwhile', async () => {
    const held = gate()
    const { say, session, engine, client, id, entries } = await testSession({
      title: [['Late ', held, 'title']],
    })
    await say('Go')
    await client.updateSession({ sessionId: id, title: 'Mine' })
    const titled = new Promise((resolve) => {
      let commits = 0
      engine.onCommit(() => ++commits === 2 && resolve())
    })
    held.release()
    await titled
    expect((await entries()).at(-1)).toMatchObject({ purpose: 'title' })
    expect((await session()).title).toBe('Mine')
  })
})
