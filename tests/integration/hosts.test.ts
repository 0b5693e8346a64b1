// Dialling a host through the real ssh and sshd, and what is said when that fails.
import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, onTestFinished, test } from 'vitest'
import { dial, faultOf } from '../../src/main/hosts/dial.ts'
import { createLink } from '../../src/main/hosts/link.ts'
import { cleanEnvironment } from '../support/environment.ts'
import { startHost, whyNoSshd } from '../support/sshd.ts'

async function testHost(options) {
  const host = await startHost(options)
  onTestFinished(host.close)
  const env = cleanEnvironment(host.env)
  const connect = async (setting = host.hosts.box, more = {}) => {
    const connection = await dial('big', setting, { ...env, ...more })
    onTestFinished(() => connection.client.close())
    return connection
  }
  const fault = (...args) => connect(...args).then(() => null, faultOf)
  const script = (path, text) => {
    rmSync(path, { force: true })
    writeFileSync(path, `#!/bin/sh\n${text}\n`, { mode: 0o755 })
  }
  return { ...host, env, connect, fault, script }
}

/** A PATH for the far side without the machine's own Node. */
function withoutSystemNode(host) {
  for (const tool of ['env', 'uname', 'dirname', 'printf']) {
    host.script(join(host.bin, tool), `exec /usr/bin/${tool} "$@"`)
  }
  writeFileSync(join(host.userFolder, '.profile'), `PATH=${host.bin}\n`)
  host.script(
    join(host.userFolder, 'shell'),
    `PATH=${host.bin} exec /bin/sh -c "$SSH_ORIGINAL_COMMAND"`,
  )
  const key = readFileSync(join(host.root, 'user_key.pub'), 'utf8')
  writeFileSync(join(host.root, 'authorized_keys'), `command="${host.userFolder}/shell" ${key}`)
}

describe.skipIf(whyNoSshd())('a host', () => {
  test('is reached whatever the ssh configuration adds, and gets no variable and no port', async () => {
    const host = await testHost()
    const socket = join(host.root, 'forwarded.sock')
    host.configure(`RequestTTY force
RemoteCommand exit 7
SessionType none
StdinNull yes
ForkAfterAuthentication yes
PermitLocalCommand yes
LocalCommand touch ${host.root}/ran
LocalForward ${socket} ${host.root}/nothing.sock
ControlMaster auto
ControlPath ${host.root}/master
ControlPersist 5
SendEnv *`)
    const command = 'echo Welcome; printf "no newline"; env > seen; reprise'
    const { client, greeting } = await host.connect(
      { ssh: 'box', command },
      { ANTHROPIC_API_KEY: 'sk-of-this-machine', LC_TIME: 'C' },
    )
    expect(greeting.userFolder).toBe(host.userFolder)
    expect(await client.listSessions()).toEqual([])
    const seen = readFileSync(join(host.userFolder, 'seen'), 'utf8')
    expect(seen).toContain('LC_TIME=C')
    expect(seen).not.toContain('sk-of-this-machine')
    expect(
      ['ran', 'master', 'forwarded.sock'].filter((it) => existsSync(join(host.root, it))),
    ).toEqual([])
    client.close()
    await expect.poll(host.connections).toBe(0)
  })

  test('is not believed: a bad result fails its call, and a bad notification ends the link', async () => {
    const host = await testHost()
    const spoil = `sed -u 's/"createdAt":[0-9]*/"createdAt":1e300/; s/"name":"[^"]*"/"name":{}/'`
    host.script(join(host.userFolder, 'liar'), `reprise relay | ${spoil}`)
    const { client, ended } = await host.connect({ ssh: 'box', command: './liar' })
    const folder = host.userFolder
    await expect(client.addWorkspace({ folder })).rejects.toThrow('(addWorkspace.name:')
    await client.createSession({ folder }).catch(() => {})
    expect((await ended).message).toContain('engine.session.createdAt')
  })

  test('that cannot be reached is told apart by its cause', async () => {
    const host = await testHost()
    for (const ssh of ['-V', 'me@-V', 'box -p 22', 'box\nbox', '$(true)', 'box;true', "'box'"]) {
      expect(await host.fault({ ssh })).toMatchObject({ kind: 'name' })
    }
    expect(host.log()).not.toContain('Accepted')
    expect(await host.fault(undefined, { PATH: host.folder })).toMatchObject({ kind: 'no_ssh' })

    // A label this long is refused before any name server is asked.
    host.configure(`HostName ${'x'.repeat(70)}`)
    expect(await host.fault()).toMatchObject({ kind: 'name' })
    host.configure('Port none')
    expect(await host.fault()).toMatchObject({ kind: 'config' })
    host.configure()
    host.refuse()
    expect(await host.fault()).toEqual({
      kind: 'network',
      message: `big refused the connection (127.0.0.1, port ${host.port}): check that sshd runs there, and on that port.`,
    })
  })

  test('with an unknown or a changed key is refused, even where ssh is told to accept it', async () => {
    const host = await testHost()
    host.configure('StrictHostKeyChecking no')
    writeFileSync(host.knownHosts, '')
    expect(await host.fault()).toMatchObject({ kind: 'host_key', commands: ['ssh box'] })
    expect(readFileSync(host.knownHosts, 'utf8')).toBe('')

    writeFileSync(host.knownHosts, `box ${readFileSync(join(host.root, 'user_key.pub'))}`)
    const { message, commands } = await host.fault()
    expect(message).toContain('is not the one that ssh knows')
    execFileSync('/bin/sh', ['-c', commands[0]], { stdio: 'ignore' })
    expect(readFileSync(host.knownHosts, 'utf8')).toBe('')
  })

  test('that wants a password gets no prompt, nor does a jump host', async () => {
    const host = await testHost()
    writeFileSync(join(host.root, 'authorized_keys'), '')
    const askpass = join(host.root, 'askpass')
    host.script(askpass, `touch ${host.root}/asked`)
    const env = { DISPLAY: ':none', SSH_ASKPASS: askpass, SSH_ASKPASS_REQUIRE: 'force' }
    for (const lines of [
      '',
      'Host box\n  ProxyJump gate\nHost gate\n  NumberOfPasswordPrompts 1',
    ]) {
      host.configure(lines)
      expect(await host.fault(undefined, env)).toMatchObject({
        kind: 'login',
        commands: ['ssh-add', 'ssh-copy-id box'],
      })
    }
    expect(existsSync(join(host.root, 'asked'))).toBe(false)
  })

  test("without Node or Reprise, or with a version manager's, is told what to do", async () => {
    const host = await testHost()
    withoutSystemNode(host)
    const managed = join(host.userFolder, "it's nvm")
    mkdirSync(managed)
    renameSync(join(host.bin, 'reprise'), join(managed, 'reprise'))
    const lacking = await host.fault()
    expect(lacking.kind).toBe('no_reprise')
    expect(lacking.commands.at(-1)).toContain('npm install --global')

    renameSync(join(host.bin, 'node'), join(managed, 'node'))
    expect((await host.fault()).message).toMatch(/^big has no Node, and Reprise needs Node 22.14/)
    host.script(join(host.bin, 'node'), 'echo v18.19.0')
    expect((await host.fault()).message).toMatch(/^big has Node v18.19.0, and/)

    writeFileSync(join(host.userFolder, '.profile'), `PATH="${managed}:${host.bin}"\n`)
    const { kind, suggestedCommand: command } = await host.fault()
    expect(kind).toBe('path')
    expect(await host.fault({ ssh: 'box', command })).toBeNull()
  })

  test('of another version, or whose server refuses, says so in words that are only text', async () => {
    const host = await testHost()
    const answering = (code, message) => {
      const error = { code: -32_000, message, data: { code } }
      writeFileSync(
        join(host.root, 'answer'),
        `${JSON.stringify({ jsonrpc: '2.0', id: 1, error })}\n`,
      )
      host.script(join(host.bin, 'reprise'), `read -r _; read -r _; cat ${host.root}/answer`)
      return host.fault()
    }
    const other = await answering('version_mismatch', 'This server speaks version 9.')
    expect(other).toMatchObject({ kind: 'version' })
    expect(other.commands.at(-1)).toContain('serve --stop')
    expect(await answering('refused', 'Its home is\u001b[2J on NFS.')).toEqual({
      kind: 'server',
      message: 'Reprise on big does not start. Its home is\ufffd[2J on NFS.',
    })
    host.script(
      join(host.bin, 'reprise'),
      'echo "reprise: The folder /x/relay does not exist: check the path." >&2; exit 2',
    )
    expect(await host.fault()).toMatchObject({ kind: 'version' })
  })

  test('is connected again after a cut, with a new client, and a closed link stays closed', async () => {
    const host = await testHost()
    const link = createLink('big', host.hosts.box, host.env)
    onTestFinished(() => link.close())
    await expect.poll(() => link.state.status).toBe('connected')
    const first = link.client
    host.refuse()
    await expect.poll(() => link.state.fault?.message).toContain('refused the connection')
    expect(link.client).toBeNull()
    await expect(first.listSessions()).rejects.toMatchObject({ code: 'unreachable' })
    await host.allow()
    link.retryNow()
    await expect.poll(() => link.state.status).toBe('connected')
    expect(await link.client.listSessions()).toEqual([])
    link.close()
    await expect.poll(host.connections).toBe(0)
  })
})
