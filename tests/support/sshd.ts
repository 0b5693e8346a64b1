// A host for tests: a real sshd on loopback, with a home of its own and the built command.
import { execFile, execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import {
  copyFileSync,
  existsSync,
  globSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs'
import { connect, createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { delimiter, dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { shellWord } from '../../src/shared/text.ts'

const BIN = fileURLToPath(new URL('../../bin/reprise.js', import.meta.url))
const SSHD = '/usr/sbin/sshd'
const SSH = '/usr/bin/ssh'
/** It gives sshd a list of accounts of our own, so that no real home folder is involved. */
const nssWrapper = () => globSync('/usr/lib{,64,/*-linux-gnu}/libnss_wrapper.so')[0]

/** Why hosts cannot be tested here, or null. Under `TEST_REQUIRE_ALL` nothing is skipped. */
export function whyNoSshd() {
  const works = process.env.TEST_REQUIRE_ALL === '1' || (existsSync(SSHD) && nssWrapper())
  return works ? null : 'Skipped: this needs Linux with openssh-server and libnss-wrapper.'
}

async function listen(server, port = 0) {
  await once(server.listen(port, '127.0.0.1'), 'listening')
  return server.address().port
}

/** Stands for the network. It runs in this process, so a test must not block while ssh works. */
async function startCable(farPort) {
  const pairs = new Set()
  const watchers = new Set()
  const server = createServer({ noDelay: true }, (near) => {
    const far = connect({ host: '127.0.0.1', port: farPort, noDelay: true })
    const pair = { near, far, frozen: false }
    pairs.add(pair)
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      from.on('data', () => watchers.forEach((watcher) => watcher()))
      from.pipe(to).on('error', () => {})
      from.on('close', () => pair.frozen || (pairs.delete(pair), to.destroySoon()))
    }
  })
  const port = await listen(server)
  function cut() {
    for (const { near, far } of pairs) for (const socket of [near, far]) socket.destroy()
    pairs.clear()
  }
  return {
    port,
    /** How many connections are open. */
    connections: () => pairs.size,
    /** Calls `watcher` before each piece of data is passed on, either way. Gives the end of that. */
    watch(watcher) {
      watchers.add(watcher)
      return () => watchers.delete(watcher)
    },
    /** Breaks the open connections, which both ends notice. New ones work. */
    cut,
    /** The open connections carry nothing more, and neither end is told. New ones work. */
    freeze() {
      for (const pair of pairs) {
        pair.frozen = true
        for (const socket of [pair.near, pair.far]) socket.unpipe().resume()
      }
    },
    /** Cuts, and refuses new connections until `allow`. */
    refuse() {
      server.close()
      cut()
    },
    allow: async () => void (server.listening || (await listen(server, port))),
  }
}

async function startSshd(root, userFolder, environment) {
  const [uid, gid] = [process.getuid(), process.getgid()]
  // As root it insists on the empty folder that it locks itself into.
  if (uid === 0) mkdirSync('/run/sshd', { recursive: true, mode: 0o755 })
  const accounts = `tester:x:${uid}:${gid}::${userFolder}:/bin/sh\nsshd:x:65534:65534::/:/bin/false\n`
  writeFileSync(join(root, 'passwd'), accounts)
  writeFileSync(join(root, 'group'), `tester:x:${gid}:\n`)
  const probe = createServer()
  const port = await listen(probe)
  await once(probe.close(), 'close')
  const variables = Object.entries(environment).map((pair) => JSON.stringify(pair.join('=')))
  writeFileSync(
    join(root, 'sshd_config'),
    `ListenAddress 127.0.0.1:${port}
HostKey ${root}/host_key
AuthorizedKeysFile ${root}/authorized_keys
PidFile none
UsePAM no
StrictModes no
KbdInteractiveAuthentication no
PermitRootLogin yes
PermitUserRC no
MaxStartups 100
AcceptEnv *
SetEnv ${variables.join(' ')}
`,
  )
  const sshd = spawn(SSHD, ['-D', '-e', '-f', join(root, 'sshd_config')], {
    stdio: ['ignore', 'ignore', 'pipe'],
    env: {
      LD_PRELOAD: nssWrapper(),
      NSS_WRAPPER_PASSWD: join(root, 'passwd'),
      NSS_WRAPPER_GROUP: join(root, 'group'),
    },
  })
  let log = ''
  await new Promise((resolve, reject) => {
    sshd.stderr.on('data', (text) => (log += text).includes('Server listening') && resolve())
    sshd.on('error', reject).on('exit', () => reject(new Error(`sshd did not start: ${log}`)))
  })
  return { sshd, port, log: () => log }
}

/**
 * `env` is the far side's, such as a stand-in's address and key; `files` go into a project there.
 * Give the near side `host.env`, whose PATH has an `ssh` that knows the destination `box`, and
 * `{ hosts: host.hosts }` as its settings. Call `close()` at the end. It needs a build.
 */
export async function startHost({ env = {}, files = {}, settings } = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'reprise-host-')))
  const [userFolder, nearBin, bin] = ['user', 'near', 'bin'].map((name) => join(root, name))
  const [home, folder] = [join(userFolder, '.reprise'), join(userFolder, 'project')]
  for (const path of [folder, nearBin, bin, home]) mkdirSync(path, { recursive: true, mode: 0o700 })
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true })
    writeFileSync(join(folder, path), content)
  }
  if (settings) writeFileSync(join(home, 'settings.json'), JSON.stringify(settings))
  symlinkSync(process.execPath, join(bin, 'node'))
  symlinkSync(BIN, join(bin, 'reprise'))
  const { NODE_COMPILE_CACHE } = process.env
  const environment = {
    HOME: userFolder,
    REPRISE_HOME: home,
    PATH: `${bin}:/usr/bin:/bin`,
    ...(NODE_COMPILE_CACHE && { NODE_COMPILE_CACHE }),
    ...env,
  }
  writeFileSync(join(userFolder, '.profile'), `export PATH=${shellWord(environment.PATH)}\n`)

  for (const key of ['host_key', 'user_key']) {
    execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', join(root, key)])
  }
  copyFileSync(join(root, 'user_key.pub'), join(root, 'authorized_keys'))
  const { sshd, port, log } = await startSshd(root, userFolder, environment)
  const cable = await startCable(port)
  const knownHosts = join(root, 'known_hosts')
  writeFileSync(knownHosts, `box ${readFileSync(join(root, 'host_key.pub'), 'utf8')}`)

  const config = join(root, 'ssh_config')
  /** `lines` come first, and so win. Every name leads to this host, and none to DNS. */
  const configure = (lines = '') =>
    writeFileSync(
      config,
      `${lines}
Host *
  HostName 127.0.0.1
  Port ${cable.port}
  User tester
  HostKeyAlias box
  IdentityFile ${root}/user_key
  IdentitiesOnly yes
  IdentityAgent none
  UserKnownHostsFile ${knownHosts}
  GlobalKnownHostsFile /dev/null
  KexAlgorithms curve25519-sha256
`,
    )
  configure()
  writeFileSync(join(nearBin, 'ssh'), `#!/bin/sh\nexec ${SSH} -F ${shellWord(config)} "$@"\n`, {
    mode: 0o755,
  })

  /** Runs the command on the host itself, without ssh. Rejects unless it exits 0. */
  const reprise = (...args) =>
    promisify(execFile)(process.execPath, [BIN, ...args], {
      cwd: folder,
      env: { ...environment, SHELL: '/bin/sh' },
    })

  return {
    ...cable,
    hosts: { box: { ssh: 'box' } },
    env: { PATH: `${nearBin}${delimiter}${process.env.PATH}` },
    /** The far side's: its variables, HOME, REPRISE_HOME, a project, and the folder of `node` and `reprise`. */
    environment,
    userFolder,
    home,
    folder,
    bin,
    root,
    knownHosts,
    configure,
    log,
    reprise,
    async close() {
      cable.refuse()
      sshd.kill()
      sshd.stderr.destroy()
      await reprise('serve', '--stop').catch(() => {})
      rmSync(root, { recursive: true, force: true, maxRetries: 3 })
    },
  }
}
