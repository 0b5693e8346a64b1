// Histories that Claude Code, Codex and pi really wrote, read in place.
import { globSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { textOf } from '../../src/shared/model/blocks.ts'
import { sessionControls, testEngine } from '../support/engine.ts'
import { tempFolder } from '../support/folders.ts'
import { standIn } from '../support/vitest-stand-in.ts'

const root = process.env.TEST_SHARED_DIR && join(process.env.TEST_SHARED_DIR, 'histories')
const names = root ? globSync('**/*.jsonl', { cwd: root }).sort() : []
const APIS = ['anthropic', 'openai-chat', 'openai-responses']

const fileOf = (folder) =>
  join(
    root,
    names.find((name) => name.startsWith(join(folder, '/'))),
  )

test.skipIf(!root && !process.env.TEST_REQUIRE_ALL)('TEST_SHARED_DIR holds histories', () => {
  expect(names).not.toEqual([])
})

test.each(names)('%s imports, and takes a next message on each API', async (name) => {
  const server = await standIn(() => 'Done.')
  const home = tempFolder()
  const providers = Object.fromEntries(APIS.slice(1).map((api) => [api, server.provider(api)]))
  writeFileSync(join(home, 'settings.json'), JSON.stringify({ providers }))
  const engine = await testEngine({ home, env: server.env })
  const { client } = engine
  const file = join(root, name)
  const before = readFileSync(file)

  for (const api of APIS) {
    const { sessionId, skipped } = await client.importHistory({ file, folder: tempFolder() })
    expect(skipped).toEqual({ unreadable: 0, unknown: 0, abandoned: 0, unsupported: 0 })
    expect((await client.importHistory({ file })).outcome).toBe('unchanged')
    const { entries, say } = sessionControls(engine, sessionId)
    const imported = await client.entriesBefore({ sessionId, position: 2000, limit: 2000 })
    const said = imported.filter(({ origin }) => origin === 'person')
    expect(said.map(({ content }) => textOf(content)).join()).toMatch(/^[^<[]+$/)
    const unknown = imported.filter(({ outcome }) => outcome === 'unknown')
    expect(unknown).toHaveLength(name.includes('killed-mid-command') ? 1 : 0)

    if (api in providers) {
      await client.updateSession({ sessionId, options: { provider: api, model: 'local-model' } })
    }
    expect(await say('Next')).toEqual({ status: 'idle' })
    expect(JSON.stringify(server.turns.at(-1).body)).toContain(
      JSON.stringify(textOf(said.at(-1).content)).slice(1, -1),
    )
    expect((await entries()).filter(({ kind }) => kind === 'tool_started')).toEqual([])
    await client.deleteSession({ sessionId })
  }
  expect(new Set(server.turns.map(({ path }) => path)).size).toBe(APIS.length)
  expect(readFileSync(file)).toEqual(before)
})

test.skipIf(!root).each(['claude-code', 'codex', 'pi'])(
  'the same task reads alike from %s',
  async (agent) => {
    const engine = await testEngine()
    const { sessionId } = await engine.client.importHistory({ file: fileOf(`${agent}/complete`) })
    const entries = await sessionControls(engine, sessionId).entries()
    const replies = entries.filter(({ kind }) => kind === 'assistant')
    expect(replies.map(({ blocks }) => blocks.map(({ type }) => type).join())).toEqual([
      'thinking,text,tool_use,tool_use',
      'thinking,tool_use',
      'tool_use',
      'text',
    ])
    expect(entries.filter(({ kind }) => kind === 'tool_result')).toMatchObject([
      { outcome: 'ok' },
      { name: 'bash', outcome: 'error', details: { exitCode: 2 } },
      { outcome: 'ok', details: { diff: expect.stringContaining('+export const sum') } },
      {
        name: 'read_file',
        content: expect.arrayContaining([expect.objectContaining({ width: 1 })]),
      },
    ])
  },
)

test
  .skipIf(!root)
  .each([
    ['claude-code/complete', 'claude-code/compacted'],
    ...['claude-code', 'codex', 'pi'].map((agent) => [
      `${agent}/killed-mid-reply`,
      `${agent}/killed-mid-reply-resumed`,
    ]),
  ])('%s is brought up to %s', async (earlier, later) => {
  const engine = await testEngine()
  const { sessionId } = await engine.client.importHistory({ file: fileOf(earlier) })
  const report = await engine.client.importHistory({ file: fileOf(later) })
  expect(report).toMatchObject({ sessionId, outcome: 'updated', messages: 2 })
  const { entries, session } = sessionControls(engine, sessionId)
  expect((await entries()).filter(({ kind }) => kind === 'rewind')).toEqual([])
  expect((await session()).state).toEqual({ status: 'idle' })
})
