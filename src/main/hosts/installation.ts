/** How Reprise is started on a host, what is installed there, and the commands that add the rest. */

import { posix } from 'node:path'
import type { Host, HostFault } from '../../shared/model/hosts.ts'
import { inert, quotedIfNeeded } from '../../shared/text.ts'
import { type Route, runScript } from './ssh.ts'

const NODE_RELEASE = 'v24.11.0'

/** In a form that sh, csh and fish all read. */
const withPath = (folder: string) => `env PATH=${folder}:"$PATH"`

/** Where the commands below install, without root. It is seldom on the PATH of an ssh command. */
const OWN_PATH = withPath('"$HOME"/.local/bin')

export const commandOf = (host: Host): string => host.command ?? `${OWN_PATH} reprise`

/** A command for this machine that runs `command` on the host. */
export const onHost = (host: Host, command: string): string =>
  `ssh ${quotedIfNeeded(host.ssh)} ${quotedIfNeeded(command)}`

/** To be run in a clone. Electron is left out, since a host opens no window. */
export const installCommands = (host: Host, path = OWN_PATH): string[] => [
  `${onHost(host, 'cat > reprise.tgz')} < "$(npm pack --silent)"`,
  onHost(host, `${path} npm install --global --legacy-peer-deps --prefix ~/.local ./reprise.tgz`),
]

/** Looks twice: as an ssh command does, and as the login shell does, which runs version managers. */
const SURVEY = String.raw`
PATH=$HOME/.local/bin:$PATH
LOOK='echo
echo "$1.version=$(node --version)"
echo "$1.node=$(node -p process.execPath)"
found=$(command -v reprise) && echo "$1.reprise=$(cd "$(dirname "$found")" && pwd -P)/reprise"'
export LOOK
echo; echo "system=$(uname -sm)"
/bin/sh -c "$LOOK" sh plain </dev/null
case $SHELL in *csh) login= ;; *) login=-l ;; esac
"$SHELL" -i $login -c '/bin/sh -c '\''eval "$LOOK"'\'' sh login' </dev/null
`

function isNewEnough(version = ''): boolean {
  const [major = 0, minor = 0] = version.slice(1).split('.').map(Number)
  return major > 22 || (major === 22 && minor >= 14)
}

function nodeCommands(host: Host, system = ''): string[] {
  const [, os, cpu] = /^(Linux|Darwin) (x86_64|aarch64|arm64)$/.exec(system) ?? []
  if (!os) return []
  const build = `node-${NODE_RELEASE}-${os.toLowerCase()}-${cpu === 'x86_64' ? 'x64' : 'arm64'}`
  const download = `curl -fsSL https://nodejs.org/dist/${NODE_RELEASE}/${build}.tar.gz`
  return [
    onHost(host, `mkdir -p ~/.local && ${download} | tar -xzf - -C ~/.local --strip-components=1`),
  ]
}

/** What keeps Reprise from starting there. Null if nothing is missing, or the host does not tell. */
export async function whatIsMissing(
  name: string,
  host: Host,
  route: Route,
  signal: AbortSignal,
): Promise<HostFault | null> {
  const lines = inert(await runScript(route, SURVEY, signal)).matchAll(/^([\w.]+)=(.{1,1000})$/gm)
  const found = new Map([...lines].map(([, key, value]) => [key, value]))
  if (!found.has('system')) return null
  const reprise = found.get('plain.reprise') ?? found.get('login.reprise')
  const where = ['plain', 'login'].find((shell) => isNewEnough(found.get(`${shell}.version`)))

  if (!where) {
    const version = found.get('plain.version') ?? found.get('login.version')
    const has = version ? `has Node ${version}` : 'has no Node'
    const node = nodeCommands(host, found.get('system'))
    const cure = reprise
      ? 'This installs it in ~/.local there:'
      : 'Run these in a clone of Reprise, to install both in ~/.local there:'
    const lack = `${name} ${has}, and Reprise needs Node 22.14 or later.`
    if (node.length === 0) {
      return { kind: 'no_node', message: `${lack} Install it there, from https://nodejs.org.` }
    }
    const commands = [...node, ...(reprise ? [] : installCommands(host))]
    return { kind: 'no_node', message: `${lack} ${cure}`, commands }
  }

  const path = withPath(quotedIfNeeded(posix.dirname(found.get(`${where}.node`) ?? '')))
  if (!reprise) {
    return {
      kind: 'no_reprise',
      message: `Reprise is not installed on ${name}. Run these in a clone of Reprise, to install it in ~/.local there:`,
      commands: installCommands(host, where === 'plain' ? OWN_PATH : path),
    }
  }
  if (where === 'plain' && found.has('plain.reprise') && !host.command) return null
  const suggestedCommand = `${path} ${quotedIfNeeded(reprise)}`
  if (suggestedCommand === host.command) return null
  const cause = host.command
    ? `The "command" of ${name} does not start Reprise, though it is installed there.`
    : `Only a login shell on ${name} finds ${found.has('plain.reprise') ? 'a Node that is new enough' : 'Reprise'}, as is usual with a version manager.`
  return {
    kind: 'path',
    message: `${cause} Set the host's "command" to: ${suggestedCommand}`,
    suggestedCommand,
  }
}
