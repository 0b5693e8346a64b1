import Anthropic from '@anthropic-ai/sdk'
import { describe, expect, test } from 'vitest'
import {
  call,
  changedPrefix,
  gate,
  redacted,
  refusalOf,
  signer,
  STAND_IN_KEY,
  standIn,
  startStandIn,
  think,
} from '../support/vitest-stand-in.ts'

const text = (text) => ({ type: 'text', text })
const user = (...content) => ({ role: 'user', content })
const assistant = (...content) => ({ role: 'assistant', content })
const toolUse = (id) => ({ type: 'tool_use', id, name: 'bash', input: {} })
const result = (id, more) => ({ type: 'tool_result', tool_use_id: id, ...more })
const hi = user(text('hi'))
const body = (messages, more) => ({ model: 'claude-sonnet-5-6', max_tokens: 99, messages, ...more })
const clientOf = ({ url }) => new Anthropic({ baseURL: url, apiKey: STAND_IN_KEY, maxRetries: 0 })
const marked = { ...text('a'), cache_control: { type: 'ephemeral' } }
const image = (data) => ({ type: 'image', source: { media_type: 'image/png', data } })

test.each([
  [body([]), /at least one message/],
  [body([hi], { temperature: 1 }), /temperature: Extra inputs/],
  [body([assistant(text('a')), hi]), /first message/],
  [body([hi, assistant(text('a'))]), /prefill/],
  [body([user()]), /non-empty content/],
  [body([user(text(''))]), /must be non-empty/],
  [body([user(text('a'), text(' \n'))]), /non-whitespace/],
  [body([user(text('\ud83d'))]), /surrogate/],
  [body([hi, assistant(toolUse('a')), user(text('x'), result('a'))]), /without `tool_result`/],
  [body([user(result('a'))]), /unexpected `tool_use_id`/],
  [body([hi, assistant(toolUse('a')), user(result('a'), result('a'))]), /single result/],
  [body([hi, assistant(toolUse('a'), toolUse('a')), user(result('a'))]), /must be unique/],
  [body([hi, assistant(toolUse('a:1')), user(result('a:1'))]), /should match pattern/],
  [body([hi, assistant(toolUse('a')), user(result('a', { is_error: true }))]), /cannot be empty/],
  [body([hi, assistant({ type: 'novel' }), hi]), /Input tag 'novel'/],
  [body([hi, assistant({ type: 'server_tool_use', id: 's' }), hi]), /without a corresponding/],
  [body([user(marked, marked, marked, marked, marked)]), /maximum of 4/],
  [body([user(image(btoa('not a picture')))]), /valid image/],
  [body([hi], { thinking: { type: 'enabled', budget_tokens: 1024 } }), /not supported/],
  [body([hi], { model: 'claude-haiku-4-5', output_config: { effort: 'low' } }), /effort/],
  [body([hi], { tool_choice: { type: 'any' } }), /tool_choice/],
  [body([hi], { tools: [{ name: 'a', input_schema: { anyOf: [] } }] }), /top level/],
  [body([user(text('a'.repeat(5000)))]), /prompt is too long: \d+ tokens > 1000/],
])('refuses request %#: $1', (request, message) => {
  expect(refusalOf(request, { contextWindow: 1000 })).toMatch(message)
})

describe('signatures', () => {
  const messages = [hi]
  for (const word of ['one', 'two', 'three']) {
    const reply = [{ type: 'thinking', thinking: word }, text(word)].map(signer(body(messages)))
    messages.push(assistant(...reply), hi)
  }
  const without = (...dropped) =>
    body(messages.map((m, at) => (dropped.includes(at) ? assistant(m.content[1]) : m)))

  test('hold with all thinking, or without the oldest, the newest or any', () => {
    for (const dropped of [[], [1], [5], [1, 3, 5]]) {
      expect(refusalOf(without(...dropped))).toBeNull()
    }
  })

  test('break with a gap, a changed prefix or another server', () => {
    expect(refusalOf(without(3))).toMatch(/^messages.5.content.0: .*different conversation/)
    expect(refusalOf(body(messages, { system: 'new' }))).toMatch(/different conversation/)
    expect(refusalOf(body(messages.with(0, user(text('ho')))))).toMatch(/different conversation/)
    expect(refusalOf(body(messages), { secret: 'other' })).toMatch(/Invalid `signature`/)
  })
})

test('only the unanswered tail of a request may change', () => {
  const before = body([hi, assistant(text('a')), user(text('[CONTINUE]'))])
  expect(changedPrefix(before, body([hi, assistant(marked), hi]))).toBeNull()
  expect(changedPrefix(before, body([hi, assistant(text('ab')), hi]))).toMatch(/block 1/)
  expect(changedPrefix(before, { ...before, system: 'new' })).toMatch(/system prompt/)
})

test('streams to the SDK, waits at a gate and takes its own reply back', async () => {
  const held = gate()
  const server = await standIn([
    [think('Hm.'), 'One ', held, 'two', redacted(), call('bash', { command: 'ls' }, { id: 'a' })],
    'Done.',
  ])
  const stream = clientOf(server).messages.stream(body([hi]))
  await stream.emitted('text')
  await held.reached
  held.release()
  const { content, stop_reason } = await stream.finalMessage()
  expect(stop_reason).toBe('tool_use')
  expect(content).toMatchObject([
    { thinking: 'Hm.' },
    text('One two'),
    {},
    { input: { command: 'ls' } },
  ])

  const next = body([hi, assistant(...content), user(result('a', { content: 'ok' }))])
  expect(await clientOf(server).messages.stream(next).finalText()).toBe('Done.')
  expect(server.turns[1].results).toEqual([{ id: 'a', text: 'ok', isError: false }])
  server.assertGrowth()
})

test('a refusal that nobody asked for fails at the close', async () => {
  const server = await startStandIn()
  await expect(clientOf(server).messages.stream(body([])).done()).rejects.toThrow('400')
  await expect(server.close()).rejects.toThrow('at least one message')
})
