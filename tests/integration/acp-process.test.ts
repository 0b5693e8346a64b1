/** The built `reprise acp`: under acpx, which has an SDK of its own, and on bare pipes. */

import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Readable, Writable } from 'node:stream'
import { fileURLToPath } from 'node:url'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { asidesIn, editorOn, rowsIn, wordsIn } from '../support/acp.ts'
import { BIN, testCli } from '../support/cli.ts'
import { tempFolder } from '../support/folders.ts'
import { call, gate, standIn } from '../support/vitest-stand-in.ts'

const ACPX = fileURLToPath(new URL('../../node_modules/acpx/dist/cli.js', import.meta.url))
const eventually = (check) => vi.waitFor(check, { timeout: 30_000, interval: 20 })
const linesOf = (text) =>
  text
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line))

async function rig(script) {
  const server = await standIn(script)
  const cli = testCli({ env: server.env })
  function start(args) {
    const child = spawn(process.execPath, args, { cwd: cli.folder, env: cli.environment })
    onTestFinished(() => void child.kill('SIGKILL'))
    child.stdin.on('error', () => {})
    const output = []
    child.stdout.on('data', (bytes) => output.push(bytes))
    const stderr = child.stderr.setEncoding('utf8').toArray()
    const messages = () => linesOf(Buffer.concat(output).toString())
    const ended = once(child, 'close').then(async ([status]) => ({
      status,
      stderr: (await stderr).join(''),
    }))
    return { child, messages, ended }
  }
  const list = async () => JSON.parse((await cli.reprise('list', '--json')).stdout)
  return { ...cli, server, start, list }
}

describe('acpx', () => {
  async function withAcpx(script) {
    const t = await rig(script)
    const scratch = tempFolder()
    const [launcher, pidFile] = [join(scratch, 'agent.sh'), join(scratch, 'pid')]
    writeFileSync(launcher, `echo $$ > '${pidFile}'; exec '${process.execPath}' '${BIN}' acp`)
    function acpx(...args) {
      // Its background process refuses a prompt that comes just as its time is up.
      const flags = ['--agent', `sh '${launcher}'`, '--format', 'json', '--ttl', '60']
      const running = t.start([ACPX, ...flags, ...args])
      running.child.stdin.end()
      const updates = () => running.messages().flatMap(({ params }) => params?.update ?? [])
      const stopReason = () => running.messages().findLast((it) => it.result).result.stopReason
      return { ...running, updates, stopReason }
    }
    return { ...t, acpx, agentPid: () => Number(readFileSync(pidFile, 'utf8')) }
  }

  test.each([
    ['--approve-all', 0, 'completed'],
    ['--deny-all', 5, 'failed'],
  ])('runs a prompt and an approval with %s', async (flag, status, outcome) => {
    const t = await withAcpx([call('bash', { command: 'touch made' }), 'Over.'])
    const run = t.acpx(flag, 'exec', 'Make it')
    expect(await run.ended).toMatchObject({ status })
    expect([wordsIn(run.updates()), run.stopReason()]).toEqual(['Over.', 'end_turn'])
    expect(rowsIn(run.updates())).toMatchObject([{ title: 'Run touch made', status: outcome }])
    expect(existsSync(join(t.folder, 'made'))).toBe(status === 0)
  })

  test('cancels, and resumes after a kill from the last word', { timeout: 120_000 }, async () => {
    const t = await withAcpx([['One ', gate()], ['two ', gate()], 'three.'])
    await t.acpx('sessions', 'new').ended

    const cancelled = t.acpx('Count')
    await eventually(() => expect(wordsIn(cancelled.updates())).toBe('One '))
    await t.acpx('cancel').ended
    await cancelled.ended
    expect(cancelled.stopReason()).toBe('cancelled')

    const killed = t.acpx('/continue')
    await eventually(() => expect(wordsIn(killed.updates())).toBe('two '))
    process.kill(t.agentPid(), 'SIGKILL')
    expect(await killed.ended).toMatchObject({ status: 1 })

    const resumed = t.acpx('/continue')
    expect(await resumed.ended).toMatchObject({ status: 0 })
    expect(resumed.messages().map(({ method }) => method)).toContain('session/resume')
    expect(wordsIn(resumed.updates())).toBe('three.')
    expect(JSON.stringify(t.server.turns[2].body.messages)).toMatch(/Count.*One.*two/)
    expect(await t.list()).toMatchObject([{ status: 'idle' }])
    await t.acpx('sessions', 'close').ended
    await eventually(() => expect(() => process.kill(t.agentPid(), 0)).toThrow('ESRCH'))
  })
})

describe('the process', () => {
  async function startAgent(t) {
    const running = t.start([BIN, 'acp'])
    const { stdin, stdout } = running.child
    const streams = { input: Readable.toWeb(stdout), output: Writable.toWeb(stdin) }
    return { ...running, ...(await editorOn(streams)) }
  }

  test('that is killed in a call leaves its outcome unknown, and never repeats it', async () => {
    const command = 'echo ran >> count; echo begun; sleep 60'
    const t = await rig([call('bash', { command }), 'Checked.'])
    const first = await startAgent(t)
    const session = await first.open('session/new', { cwd: t.folder })
    await session.set('mode', 'all')
    session.prompt('Go').catch(() => {})
    await eventually(() => expect(JSON.stringify(session.updates())).toContain('```\\nbegun'))
    first.child.kill('SIGKILL')
    await first.ended

    const second = await startAgent(t)
    const it = { sessionId: session.sessionId, cwd: t.folder }
    const loaded = (await second.open('session/load', it)).updates()
    const text = expect.stringMatching(/Outcome unknown.*begun/s)
    const cutOff = [{ status: 'failed', content: [{ content: { text } }] }]
    expect(rowsIn(loaded)).toMatchObject(cutOff)
    expect(asidesIn(loaded)).toMatch(/ended unexpectedly.*\/continue/s)

    const resumed = await second.open('session/resume', it)
    expect(rowsIn(resumed.updates())).toEqual([])
    expect(await resumed.prompt('/continue')).toBe('end_turn')
    expect(rowsIn([...session.updates(), ...resumed.updates()])).toMatchObject(cutOff)
    expect(readFileSync(join(t.folder, 'count'), 'utf8')).toBe('ran\n')
  })

  test.each([
    ['the end of its input', (child) => child.stdin.end()],
    ['a signal', (child) => child.kill('SIGTERM')],
  ])('pauses its run at %s, and has printed nothing but the protocol', async (_, end) => {
    const t = await rig([['Half ', gate()]])
    const hooks = { UserPromptSubmit: [{ hooks: [{ type: 'command', command: 'echo noise' }] }] }
    writeFileSync(join(t.home, 'settings.json'), JSON.stringify({ hooks, noSuchSetting: 1 }))
    const agent = await startAgent(t)
    const mcpServers = [
      { name: 'noisy', command: 'sh', args: ['-c', 'echo a; echo b >&2'], env: [] },
    ]
    const session = await agent.open('session/new', { cwd: t.folder, mcpServers })
    session.prompt('Go').catch(() => {})
    await eventually(() => expect(wordsIn(session.updates())).toBe('Half '))
    expect(asidesIn(session.updates())).toMatch(/noSuchSetting.*noisy is not available/s)
    end(agent.child)
    expect(await agent.ended).toEqual({ status: 0, stderr: '' })
    expect(agent.messages().filter(({ jsonrpc }) => jsonrpc !== '2.0')).toEqual([])
    expect((await t.reprise('export', session.sessionId)).stdout).toContain('Half')
    expect(await t.list()).toMatchObject([{ reason: 'interrupted' }])
  })

  test('answers all that is piped in, however malformed', async () => {
    const t = await rig([])
    const { child, messages, ended } = t.start([BIN, 'acp'])
    const request = (id, method, params) => JSON.stringify({ jsonrpc: '2.0', id, method, params })
    const lines = [
      'not JSON',
      '{"id":9,"method":"initialize"}',
      request(1, 'session/list', {}),
      request(2, 'initialize', { protocolVersion: 99 }),
      request(3, 'no/such', {}),
      request(4, 'session/new', { cwd: 7 }),
      request(5, 'session/prompt', { sessionId: 'none', prompt: [] }),
      request(6, 'session/new', { cwd: t.folder, mcpServers: [] }),
    ]
    child.stdin.end(`\uFEFF${lines.join('\r\n')}`)
    expect(await ended).toMatchObject({ status: 0 })
    const answers = messages().filter(({ method }) => !method)
    expect(answers[0].error.code).toBe(-32700)
    const outcomeOf = (id) => answers.find((it) => it.id === id)
    expect([1, 3, 4, 5].map((id) => outcomeOf(id).error.code)).toEqual([
      -32600, -32601, -32602, -32002,
    ])
    expect(outcomeOf(2).result.protocolVersion).toBe(1)
    expect(outcomeOf(6).result.sessionId).toEqual(expect.any(String))
  })

  test('ends at a message past the limit', async () => {
    const { child, ended } = (await rig([])).start([BIN, 'acp'])
    child.stdin.write(Buffer.alloc(90_000_000, 'x'))
    expect(await ended).toEqual({ status: 2, stderr: expect.stringContaining('more than') })
  })
})
