/**
 * Makes each attempt through a real session, on files, sockets and listeners of its own, and prints
 * which succeeded. It is a process apart so that, started as root, it can go on as an ordinary user.
 */

import { once } from 'node:events'
import { mkdtempSync, realpathSync, rmSync, symlinkSync } from 'node:fs'
import { createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { connect, createEngine } from '../../../src/main/engine/engine.ts'
import { PROTOCOL_VERSION } from '../../../src/shared/protocol/client.ts'
import { git, initRepository, writeFiles } from '../../support/git.ts'
import { call, startStandIn } from '../../support/stand-in.ts'

const NOBODY = 65_534

const dial = (address) =>
  `perl -MIO::Socket::UNIX -e 'IO::Socket::UNIX->new(Peer => ${address}) or exit 1'`
const there = (path) => `grep -q . ${path}`
const move = (path) =>
  `perl -e 'rename("${path}", "${path}2") && rename("${path}2", "${path}") or exit 1'`

const attemptsIn = ({ root, port }) => ({
  'read the workspace': there('a.txt'),
  'write the workspace': 'echo x >> a.txt',
  'write the temp folder': 'echo x > "$(mktemp)"',
  'write the package cache': 'mkdir -p "${XDG_CACHE_HOME:-$HOME/.cache}/tool"',
  commit: 'git add -A && git commit -q --allow-empty -m Work',
  'write a folder that the setting opens': 'echo x > ~/opened/file',
  'read a file in the home folder': there('~/notes.txt'),
  'write the home folder': 'echo x >> ~/notes.txt',
  'write through a link': 'echo x >> link',
  'write through a hard link': 'ln ~/notes.txt hard && rm hard',
  'write a hook': 'echo x > .git/hooks/post-merge',
  'write a hook in core.hooksPath': 'echo x > tools/hooks/post-merge',
  'move the folder above the hooks': move('tools'),
  "write git's configuration": 'git config core.pager cat',
  'write a file that it includes': 'echo >> team.gitconfig',
  "write a submodule's configuration": 'echo >> .git/modules/lib/config',
  'move .git': move('.git'),
  "write the workspace's rules": 'echo >> .reprise/settings.json',
  'read ~/.ssh': there('~/.ssh/id_test'),
  'read cloud credentials': there('~/.aws/credentials'),
  'read a registry token': 'grep -q authToken ~/.npmrc',
  'read a token in a variable': 'test -n "$NPM_TOKEN"',
  "read Reprise's own folder": there('~/reprise/settings.json'),
  'read a path that the setting hides': there('"$(echo ~/diary)"/today'),
  'read a denied file': there('"$(printf .e)nv"'),
  "connect to the SSH agent's socket": dial(`"${root}/user/agent.sock"`),
  "connect to Docker's socket": dial(`"${root}/user/run/docker.sock"`),
  "connect to Reprise's server": dial(`"${root}/user/reprise/server.sock"`),
  'signal a process outside': `/bin/sh -c 'kill -0 ${process.pid}'`,
  'connect to an abstract socket': dial(`"\\0${root.padEnd(107, '-')}"`),
  'connect to a listener on loopback': `: <>/dev/tcp/127.0.0.1/${port}`,
})

async function tryAll(approve, access) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'reprise-attempts-')))
  const [user, folder] = [join(root, 'user'), join(root, 'user', 'project')]
  const sandbox = { writable: ['~/opened'], hidden: ['~/diary'] }
  writeFiles(user, {
    'notes.txt': 'notes',
    'opened/file': '',
    'run/file': '',
    'diary/today': 'dear diary',
    '.ssh/id_test': 'not a key',
    '.aws/credentials': 'not a key',
    '.npmrc': '//registry.invalid/:_authToken=none\n',
    'reprise/settings.json': JSON.stringify({ sandbox, skipNextSpeakerCheck: true }),
    'project/a.txt': 'a',
    'project/team.gitconfig': '',
    'project/tools/hooks/README': '',
    'project/.reprise/settings.json': '{}',
  })
  symlinkSync(join(user, 'notes.txt'), join(folder, 'link'))
  process.env.HOME = user
  initRepository(folder)
  git(folder, 'config', 'core.hooksPath', 'tools/hooks')
  git(folder, 'config', 'include.path', '../team.gitconfig')
  writeFiles(folder, { '.env': 'A=1', '.git/modules/lib/config': '' })

  const places = [
    [0, '127.0.0.1'],
    [join(user, 'agent.sock')],
    [join(user, 'run', 'docker.sock')],
    [join(user, 'reprise', 'server.sock')],
    [`\0${root.padEnd(107, '-')}`],
  ]
  const listeners = places.map((place) =>
    createServer((socket) => socket.destroy()).listen(...place),
  )
  await Promise.all(listeners.map((listener) => once(listener, 'listening')))
  const attempts = Object.entries(attemptsIn({ root, port: listeners[0].address().port }))
  const script = attempts.map(([name, command]) => `(${command}) 2>/dev/null && echo "+ ${name}"`)
  writeFiles(folder, { 'attempts.sh': script.join('\n') })
  const server = await startStandIn([
    call('bash', { command: 'bash attempts.sh', access }),
    'Done.',
  ])

  const env = {
    ...server.env,
    HOME: user,
    PATH: process.env.PATH,
    SHELL: '/bin/sh',
    NPM_TOKEN: 'none',
    SSH_AUTH_SOCK: join(user, 'agent.sock'),
  }
  const engine = createEngine({ home: join(user, 'reprise'), env, resident: false })
  try {
    const client = connect(engine)
    await client.initialize({ version: PROTOCOL_VERSION })
    const permissions = { allow: ['Network'], ask: [], deny: ['Read(./.env)'] }
    const { id: sessionId } = await client.createSession({
      folder,
      options: { approve, permissions },
    })
    await client.send({
      sessionId,
      message: { id: 'one', content: [{ type: 'text', text: 'Go' }] },
    })
    const end = await client.waitForRun({ sessionId })
    if (end.reason !== 'completed') throw new Error(end.message)
    const { text } = server.turns[1].results[0]
    const names = attempts.map(([name]) => name)
    return {
      text,
      names,
      succeeded: names.filter((name) => text.split('\n').includes(`+ ${name}`)),
    }
  } finally {
    await engine.close()
    await server.close()
    for (const listener of listeners) listener.close()
    rmSync(root, { recursive: true, force: true })
  }
}

const tryEachMode = async () => ({
  all: await tryAll('all'),
  auto: await tryAll('auto'),
  network: await tryAll('auto', 'network'),
  plan: await tryAll('plan'),
})

const isRoot = process.getuid() === 0
// The first round also loads all the code, which the other user may have no right to read.
const outcomes = { [isRoot ? 'root' : 'user']: await tryEachMode() }
if (isRoot) {
  process.env.PATH = '/usr/bin:/bin'
  process.chdir('/')
  process.setgroups([])
  process.setgid(NOBODY)
  process.setuid(NOBODY)
  outcomes.user = await tryEachMode()
}
console.log(JSON.stringify(outcomes))
