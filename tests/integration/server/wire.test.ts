import { EventEmitter, once } from 'node:events'
import { connect as dial, createServer } from 'node:net'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { PassThrough } from 'node:stream'
import { setTimeout as delay } from 'node:timers/promises'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { connect } from '../../../src/main/engine/api/connect.ts'
import { connectOver } from '../../../src/main/wire/connect.ts'
import { MAX_MESSAGE_BYTES } from '../../../src/main/wire/messages.ts'
import { serveOver } from '../../../src/main/wire/serve.ts'
import { PROTOCOL_VERSION as version } from '../../../src/shared/protocol/client.ts'
import { message, testSession } from '../../support/engine.ts'
import { tempFolder } from '../../support/folders.ts'
import { gate } from '../../support/stand-in.ts'

const line = (fields) => `${JSON.stringify({ jsonrpc: '2.0', ...fields })}\n`
const HELLO = line({ id: 0, method: 'initialize', params: { version } })

/** A real engine on a socket. `raw()` is a peer that writes its own lines. */
async function served(script = [], options = {}) {
  const session = await testSession(script, { resident: true })
  const path = join(tempFolder(), 'socket')
  const ends = []
  const listener = createServer({ allowHalfOpen: true }, (socket) => {
    onTestFinished(() => void socket.destroy())
    ends.push(serveOver({ input: socket, output: socket }, connect(session.engine), options).ended)
  })
  await once(listener.listen(path), 'listening')
  onTestFinished(() => void listener.close())

  function raw(text = '') {
    const socket = dial(path).on('error', () => {})
    socket.write(text)
    const heard = []
    const lines = createInterface(socket).on('line', (each) => heard.push(JSON.parse(each)))
    return { socket, heard, all: once(lines, 'close').then(() => heard) }
  }
  async function remote(terms) {
    const socket = dial(path)
    const client = connectOver({ input: socket, output: socket }, terms)
    onTestFinished(() => client.close())
    await client.initialize({ version })
    return client
  }
  return { ...session, ends, raw, remote }
}

/** A client whose calls never end, over a link that carries the server's words only when told to. */
async function overSlowLink(terms) {
  const [up, down, heard] = [new PassThrough(), new PassThrough(), new PassThrough()]
  const engine = Object.assign(new EventEmitter(), {
    call: async (name) => (name === 'initialize' ? {} : new Promise(() => {})),
    close() {},
  })
  serveOver({ input: up, output: down }, engine)
  const client = connectOver({ input: heard, output: up }, terms)
  onTestFinished(() => client.close())
  const flow = () => down.pipe(heard)
  flow()
  await client.initialize({ version })
  return { engine, client, flow, stall: () => down.unpipe() }
}

describe('a slow link', () => {
  test('is told from a slow call', async () => {
    const lags = []
    const { client, flow, stall } = await overSlowLink({ onLag: (it) => lags.push(it) })
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] })
    onTestFinished(() => void vi.useRealTimers())
    async function waitForCall() {
      client.listRuns().catch(() => {})
      await vi.advanceTimersByTimeAsync(3000)
    }
    await waitForCall()
    expect(lags).toEqual([])
    stall()
    await waitForCall()
    expect(lags).toEqual([true])
    flow()
    await vi.waitFor(() => expect(lags).toEqual([true, false]))
  })

  test("skips to the latest of a terminal's flood, and keeps its exit last", async () => {
    const { engine, client, flow, stall } = await overSlowLink()
    const print = (event) => engine.emit('terminal', { viewId: 'v', event })
    let shown = ''
    client.on('terminal', ({ event }) => (shown += event.text ?? '[exit]'))
    for (const end of [[], [{ type: 'exit', code: 0 }]]) {
      shown = ''
      stall()
      for (let at = 0; at < 500; at++) print({ type: 'output', text: 'y'.repeat(32_000) })
      for (const event of [{ type: 'output', text: 'last' }, ...end]) print(event)
      flow()
      await vi.waitFor(() => expect(shown.split('y').at(-1)).toBe(end[0] ? 'last[exit]' : 'last'))
      expect(shown.length).toBeLessThan(500_000)
    }
  })
})

describe('the server', () => {
  test('ends a peer that breaks the protocol with the reason, and no other', async () => {
    const { raw, remote, client } = await served()
    const other = await remote()
    const write = line({ id: 9, method: 'setClientState', params: { key: 'k', value: 1 } })
    const later = line({ id: 1, method: 'initialize', params: { version: version + 1, more: 1 } })
    const cases = [
      [later, 1, -32_000, /speaks version 1 .* client version 2/],
      [line({ id: 1, method: 'listSessions' }), 1, -32_600, /must be "initialize"/],
      [`${HELLO}{"jsonrpc":\n`, null, -32_700, /not JSON/],
      [Buffer.from('"\xff"\n', 'latin1'), null, -32_700, /not UTF-8/],
      [`${HELLO}[${write.trim()}]\n`, null, -32_600, /Batches/],
      [`${HELLO}null\n`, null, -32_600, /needs "jsonrpc"/],
      [`${HELLO}{"id":4,"method":"listRuns"}\n`, 4, -32_600, /needs "jsonrpc"/],
      [HELLO + line({ id: {}, method: 'listRuns' }), null, -32_600, /An id is/],
    ]
    for (const [text, id, code, words] of cases) {
      const heard = await raw(Buffer.concat([Buffer.from(text), Buffer.from(write)])).all
      const error = { code, message: expect.stringMatching(words) }
      expect(heard.at(-1)).toMatchObject({ jsonrpc: '2.0', id, error })
    }
    expect(await client.getClientState({ key: 'k' })).toBeNull()
    expect(await other.listRuns()).toEqual([])
  })

  test('answers a script that ends its input, and goes on after a call that fails', async () => {
    const { raw } = await served()
    const peer = raw(`\uFEFF${HELLO.trim()}\r\n\n`)
    peer.socket.end(
      line({ id: 'a', method: 'constructor' }) +
        line({ id: 'b', method: 'stop', params: ['x'] }) +
        line({ method: 'setClientState', params: { key: 'k', value: 'é\u2028' } }) +
        line({ id: 'c', method: 'resumeAll' }) +
        line({ id: 'd', method: 'getSession', params: { sessionId: 'none' } }) +
        line({ id: 'cut short', method: 'listRuns' }).trim(),
    )
    const answers = (await peer.all).filter((each) => 'id' in each)
    expect(Object.fromEntries(answers.map(({ id, ...rest }) => [id, rest]))).toEqual({
      0: { jsonrpc: '2.0', result: expect.objectContaining({ version }) },
      a: { jsonrpc: '2.0', error: expect.objectContaining({ code: -32_601 }) },
      b: { jsonrpc: '2.0', error: expect.objectContaining({ code: -32_602 }) },
      c: { jsonrpc: '2.0', result: null },
      d: { jsonrpc: '2.0', error: expect.objectContaining({ data: { code: 'not_found' } }) },
    })
  })

  test('refuses a line at the limit, without waiting for its end', async () => {
    const { raw, remote } = await served()
    const { socket, all } = raw(HELLO)
    const megabyte = Buffer.alloc(1024 * 1024, 'x')
    for (let sent = 0; sent <= MAX_MESSAGE_BYTES; sent += megabyte.length) socket.write(megabyte)
    expect((await all).at(-1).error.message).toMatch(/more than 256 MB is too large/)
    expect(await (await remote()).listRuns()).toEqual([])
  })

  test('lets go of a peer that floods and does not read, while another is served', async () => {
    const {
      raw,
      remote,
      ends,
      id: sessionId,
      settled,
    } = await served(['Done.'], {
      readerBeatMs: 100,
    })
    const peer = raw(HELLO + line({ id: 1, method: 'getSettings' }).repeat(3000))
    peer.socket.pause()
    await (await remote()).send({ sessionId, message: message('Go.') })
    expect(await settled()).toEqual({ status: 'idle' })
    const why = 'This client has read nothing for 0.5 seconds.'
    expect(await ends[0]).toEqual({ code: 'link_lost', message: why })
    peer.socket.resume()
    expect((await peer.all).at(-1)).toMatchObject({ id: null, error: { message: why } })
  })

  test('takes any number of calls at once, in order', async () => {
    const client = await (await served()).remote()
    const values = Array.from({ length: 1000 }, (_, value) => value)
    const reads = values.map((value) => {
      void client.setClientState({ key: 'k', value })
      return client.getClientState({ key: 'k' })
    })
    expect(await Promise.all(reads)).toEqual(values)
  })

  test('counts any bytes as life, and takes a silent peer out of view', async () => {
    const held = gate()
    const { raw, ends, engine, id: sessionId, start, session } = await served([[held, 'Done.']])
    const { socket, heard } = raw(
      HELLO +
        line({ id: 1, method: 'setInView', params: { sessionId } }) +
        line({ id: 2, method: 'attendSession', params: { sessionId, unattended: true } }),
    )
    await start('Go.')
    socket.write(line({ method: 'ping', params: { beatMs: 100 } }))
    for (const character of line({ id: 'slow', method: 'listRuns' })) {
      socket.write(character)
      await delay(20)
    }
    await expect.poll(() => heard.find(({ id }) => id === 'slow')?.result).toEqual([sessionId])
    expect(heard).toContainEqual({ jsonrpc: '2.0', method: 'ping' })
    expect((await ends[0]).message).toBe('This client has said nothing for 0.5 seconds.')
    expect(engine.attendance.attends(sessionId)).toBe(false)
    held.release()
    await expect.poll(async () => (await session()).unread).toBe(true)
  })

  test("keeps clients' terminal views and attendance apart", async () => {
    const { remote, ends, engine, id: sessionId } = await served()
    const [first, second] = [await remote(), await remote()]
    let shown = ''
    second.on('terminal', ({ event }) => (shown += event.text))
    for (const client of [second, first]) {
      await client.attachTerminal({ sessionId, viewId: 'same', size: { cols: 80, rows: 24 } })
    }
    await first.attendSession({ sessionId, unattended: false })
    await second.attendSession({ sessionId, unattended: true })
    await first.detachTerminal({ viewId: 'same' })
    first.close()
    await ends[0]
    expect(engine.attendance.isUnattended(sessionId)).toBe(true)
    await second.typeInTerminal({ sessionId, input: 'echo $((6 * 7))!\n' })
    await expect.poll(() => shown).toContain('42!')
  })
})

describe('the client', () => {
  function scripted(options) {
    const streams = { input: new PassThrough(), output: new PassThrough() }
    const client = connectOver(streams, options)
    onTestFinished(() => client.close())
    return { client, ...streams }
  }
  const event = (text) => line({ method: 'engine', params: { type: 'alert', message: text } })

  test("skips a login script's noise, and keeps the order of results and notifications", async () => {
    const { client, input } = scripted()
    const order = []
    client.on('engine', (alert) => order.push(alert.message))
    const asking = (async () => order.push(await client.listRuns()))()
    input.end(
      `Welcome!\n{"a":1}\n\x1B[0m${event('before')}${line({ id: 1, result: [] })}` +
        line({ method: 'of a later release' }) +
        event('after'),
    )
    await Promise.all([asking, client.ended])
    expect(order).toEqual(['before', [], 'after'])
  })

  test.each([
    [`${event('')}noise\n`, 'internal', /not JSON-RPC/],
    [line({ id: 7, result: 1 }), 'internal', /was not made/],
    [line({ id: null, error: { message: 'No.', data: { code: 'storage' } } }), 'storage', /No/],
    [line({ id: null, error: { data: { code: 'made up' } } }), 'internal', /no reason/],
    [line({ id: 1, result: [] }).trim(), 'link_lost', /said nothing for 0.25 seconds/],
  ])('after %j, tells what was sent from what was not', async (text, code, words) => {
    const { client, input, output } = scripted({ beatMs: 50 })
    const sent = client.listRuns()
    input.write(text)
    await expect(sent).rejects.toMatchObject({ code: 'link_lost' })
    expect(await client.ended).toEqual({ code, message: expect.stringMatching(words) })
    await expect(client.listRuns()).rejects.toMatchObject({ code: 'unreachable' })
    await once(output.resume(), 'end')
  })

  test('does not take its own sleep for silence', async () => {
    const { client, input } = scripted({ beatMs: 50 })
    const asked = client.listRuns()
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 500)
    await delay(1)
    input.write(line({ id: 1, result: [] }))
    expect(await asked).toEqual([])
  })

  test('fails a call that is too large or whose result is refused, and goes on', async () => {
    const checkResult = (_name, value) => value ?? Promise.reject(new Error('Not a list.'))
    const { client, input } = scripted({ check: { checkResult } })
    const huge = client.composeMessage({ text: 'x'.repeat(MAX_MESSAGE_BYTES), files: [] })
    await expect(huge).rejects.toMatchObject({ code: 'invalid_params' })
    const [bad, good] = [client.listRuns(), client.listRuns()]
    input.write(line({ id: 2, result: null }) + line({ id: 3, result: [] }))
    await expect(bad).rejects.toThrow('Not a list.')
    expect(await good).toEqual([])
  })
})
