// That all which a real engine sends passes is checked by `connectOverJson`, in every test.
import { readFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { settingsSchema } from '../../src/shared/model/settings.ts'
import { EMPTY_TALLY } from '../../src/shared/model/tally.ts'
import { NO_USAGE } from '../../src/shared/model/usage.ts'
import { PROTOCOL_VERSION } from '../../src/shared/protocol/client.ts'
import { checkNotification, checkResult } from '../../src/shared/protocol/schema/checks.ts'
import protocol from '../../src/shared/protocol/schema/protocol.json' with { type: 'json' }
import { breachesOf } from '../support/protocol-growth.ts'

const id = '0123456789ab'
const session = (fields) => ({
  id,
  workspace: '/w',
  folder: '/w',
  title: '',
  titleSource: 'prompt',
  state: { status: 'idle' },
  activity: null,
  options: {
    model: 'm',
    provider: null,
    effort: null,
    approve: 'ask',
    loopDetection: true,
    limits: {},
    fallbackFrom: null,
    program: null,
    shareEditor: false,
  },
  tally: EMPTY_TALLY,
  pinned: [],
  archived: false,
  unread: false,
  createdAt: 1,
  updatedAt: 1,
  ...fields,
})
const place = { id: 'e', position: 7, at: 1 }
const reply = (...blocks) => ({
  ...place,
  kind: 'assistant',
  origin: 'model',
  model: 'm',
  blocks,
  unfinished: [],
  partial: false,
  stopReason: null,
  usage: NO_USAGE,
  costUsd: null,
})
const readEntry = (entry) => checkResult('entriesBefore', [entry])[0]
function readEvents(...events) {
  const message = { type: 'update', update: { sessionId: id, after: 1, seq: 2, events } }
  return checkNotification('feed', { subscriptionId: 's', message }).message.update.events
}

describe('what a host sends', () => {
  const restrictions = { onlyReads: false, neverAsks: false, only: [], never: [] }
  const child = { parentId: id, callId: 'c', position: 1, type: 't', restrictions }

  test.each([
    ['getSession.title', { title: { toString: 1 } }],
    ['getSession.updatedAt', { updatedAt: 9e15 }],
    ['getSession.id', { id: '../../x' }],
    ['getSession.id', { id: 'constructor' }],
    ['getSession.state.runId', { state: { status: 'running' } }],
    ["getSession: a child's id", { child }],
  ])('is refused at %s', (where, fields) => {
    expect(() => checkResult('getSession', session(fields))).toThrow(`cannot read (${where}`)
  })

  test('has its labels cut', () => {
    const { title } = checkResult('getSession', session({ title: 'x'.repeat(5000) }))
    expect(title).toHaveLength(4096)
  })

  test('is refused for an address that is none, and for a known event that is not whole', () => {
    expect(() => checkResult('beginMcpSignIn', { id: 'a', url: 'no address' })).toThrow('.url')
    expect(() => readEvents({ type: 'deltas', deltas: [{ type: 'text', index: 0 }] })).toThrow(
      'feed.message.update.events.0.deltas.0.text',
    )
    expect(() => checkNotification('engine', null)).toThrow('cannot read (engine')
  })

  test('cannot say which host it is from', () => {
    expect(checkResult('getSession', session({ host: 'other' }))).toEqual(session())
  })

  test('gives nothing for a call that has no result', () => {
    expect(checkResult('stop', { anything: 1 })).toBeUndefined()
  })

  test('costs only the entry or the block that is at fault', () => {
    const image = { type: 'image', mediaType: 'image/png', bytes: 1, width: 1, height: 1, name: '' }
    const showing = (file) => ({
      ...place,
      kind: 'user',
      origin: 'person',
      content: [{ ...image, file }],
    })
    expect(readEntry(showing(`${'a'.repeat(64)}.png`)).kind).toBe('user')
    expect(readEntry(showing('../index.html'))).toMatchObject({
      ...place,
      notice: { type: 'warning' },
    })
    const [whole, opaque] = [
      { type: 'text', text: 'Hi' },
      { type: 'later', data: [1] },
    ]
    expect(readEntry(reply(whole, { type: 'text', text: 5 }, opaque)).blocks).toEqual([
      whole,
      { type: 'unreadable' },
      opaque,
    ])
  })

  test('loses `__proto__` and what is nested too deeply, and keeps the rest', () => {
    const deep = '['.repeat(200_000) + ']'.repeat(200_000)
    const input = JSON.parse(`{"path":"a","__proto__":{"isAdmin":true},"deep":${deep}}`)
    const [block] = readEntry(reply({ type: 'tool_use', id: 'c', name: 'n', input })).blocks
    expect(JSON.stringify(block.input)).toMatch(/^\{"path":"a","deep":\[{90,99}null\]+\}$/)
  })
})

describe('a host of another release', () => {
  test('may add fields, which are dropped', () => {
    expect(checkResult('getSession', session({ later: 1 }))).toEqual(session())
  })

  test('may add kinds of notifications and events, which change nothing', () => {
    expect(checkNotification('later', {})).toBeUndefined()
    expect(checkNotification('toString', {})).toBeUndefined()
    expect(checkNotification('engine', { type: 'later' })).toBeUndefined()
    expect(checkNotification('engine', { type: 'changed', topic: 'later' }).type).toBe('changed')
    expect(
      checkNotification('terminal', { viewId: 'v', event: { type: 'later' } }).event.text,
    ).toBe('')
    const text = { type: 'text', index: 0, text: 'Hi' }
    expect(
      readEvents({ type: 'later' }, { type: 'deltas', deltas: [{ type: 'later' }, text] }),
    ).toEqual([
      { type: 'deltas', deltas: [] },
      { type: 'deltas', deltas: [{ type: 'unknown', event: null }, text] },
    ])
  })

  test('may add kinds of entries and pauses, which keep their place and their message', () => {
    for (const body of [{ kind: 'later' }, { kind: 'notice', notice: { type: 'later' } }]) {
      expect(readEntry({ ...place, ...body })).toMatchObject({
        ...place,
        notice: { type: 'warning' },
      })
    }
    const state = { status: 'paused', reason: 'later', message: 'Why.' }
    expect(checkResult('getSession', session({ state, activity: { type: 'later' } }))).toEqual(
      session({ state: { ...state, reason: 'error' } }),
    )
    expect(checkResult('waitForRun', state)).toEqual({ reason: 'error', message: 'Why.' })
  })

  test('may lack a setting, which has its default', () => {
    const view = { settings: {}, problem: null, warnings: [], overridden: {} }
    expect(checkResult('getSettings', view).settings).toEqual(settingsSchema.parse({}))
  })
})

describe('the protocol', () => {
  test('has only grown since its release', () => {
    const file = new URL(`../fixtures/protocols/${PROTOCOL_VERSION}.json`, import.meta.url)
    expect(breachesOf(JSON.parse(readFileSync(file, 'utf8')), protocol)).toEqual([])
  })

  function breachAfter(change) {
    const changed = structuredClone(protocol)
    change(changed)
    return breachesOf(protocol, changed)[0]
  }
  const later = { type: 'object', properties: { type: { const: 'later' } }, required: ['type'] }

  test('may gain calls, optional fields, wider parameters and kinds that have a stand-in', () => {
    const breach = breachAfter(({ calls, $defs }) => {
      calls.later = calls.stop
      calls.send.params.properties.later = { type: 'string' }
      calls.exportSession.params.properties.format.enum.push('later')
      $defs.Id.maxLength += 1
      $defs.Session.properties.later = { type: 'string' }
      $defs.Notice.anyOf.push(later)
      $defs.Topic = { anyOf: [$defs.Topic, { const: 'later' }] }
    })
    expect(breach).toBeUndefined()
  })

  test.each([
    ['stop is gone', ({ calls }) => delete calls.stop],
    ['stop().later must be optional', ({ calls }) => calls.stop.params.required.push('later')],
    ['has another maxLength', ({ $defs }) => ($defs.Id.maxLength -= 1)],
    ['.later must be optional', ({ $defs }) => $defs.Workspace.required.push('later')],
    ['.name is gone', ({ $defs }) => delete $defs.Workspace.properties.name],
    ['.name has another type', ({ $defs }) => ($defs.Workspace.properties.name.type = 'number')],
    ['send has a new kind', ({ $defs }) => $defs.SendStatus.enum.push('later')],
    ['has lost a kind', ({ $defs }) => $defs.EngineEvent.anyOf.pop()],
  ])('is broken where %s', (breach, change) => {
    expect(breachAfter(change)).toContain(breach)
  })
})
