/** Which home a server is for, and whether that can have one. */

import { execFileSync } from 'node:child_process'
import { accessSync, constants, existsSync, mkdirSync, realpathSync, statfsSync } from 'node:fs'
import { dirname } from 'node:path'
import { codeOf, UserError } from '../../shared/errors.ts'
import { homeFolder, isInside } from '../engine/index.ts'
import { readLoginEnvironment } from '../engine/system/login-environment.ts'
import { readFileSync } from '../engine/system/open-files.ts'
import { findServer } from './claim.ts'

/** By the numbers that statfs gives on Linux. */
const NETWORK_TYPES = new Map([
  [0x6969, 'NFS'],
  [0x517b, 'SMB'],
  [0xfe534d42, 'SMB'],
  [0xff534d42, 'CIFS'],
  [0x5346414f, 'AFS'],
  [0x6b414653, 'AFS'],
  [0x73757245, 'Coda'],
  [0x00c36400, 'Ceph'],
  [0x0bd00bd0, 'Lustre'],
  [0x47504653, 'GPFS'],
  [0x19830326, 'BeeGFS'],
  [0x01161970, 'GFS2'],
  [0x7461636f, 'OCFS2'],
  [0x01021997, '9P'],
])

/** By name, where the number says too little: for all of FUSE, and on macOS. */
const NETWORK_NAMES =
  /^(?:fuse\.)?(nfs4?|smbfs|afpfs|webdav|sshfs|rclone|s3fs|gcsfuse|glusterfs|ceph-fuse|juicefs)$/

/**
 * The home that the person's own commands use there, though sshd and systemd read no profile. A
 * server in the usual place spares asking the login shell.
 */
export async function findHome(env: NodeJS.ProcessEnv): Promise<string> {
  const usual = homeFolder(env)
  if (env.REPRISE_HOME || (await findServer(usual))) return usual
  return homeFolder({ ...(await readLoginEnvironment(env)).variables, ...env })
}

/** Makes the folder, or refuses it. */
export function prepareHome(home: string): void {
  if (process.platform === 'win32') {
    throw new UserError('The server needs a unix socket: run it on Linux, on macOS or in WSL.')
  }
  try {
    const network = networkFileSystemOf(home)
    if (network) {
      throw new UserError(
        `${home} is on a network file system (${network}), where SQLite's write-ahead log is unsafe: set REPRISE_HOME to a folder on a local disk, in your shell's profile on that machine.`,
      )
    }
    mkdirSync(home, { recursive: true, mode: 0o700 })
    accessSync(home, constants.W_OK | constants.X_OK)
  } catch (error) {
    if (!codeOf(error)) throw error
    throw new UserError(
      `${home} cannot be written to (${codeOf(error)}): set REPRISE_HOME to a folder that can.`,
    )
  }
}

function networkFileSystemOf(path: string): string | undefined {
  if (!existsSync(path)) return networkFileSystemOf(dirname(path))
  const folder = realpathSync(path)
  // The number is signed on some machines.
  const type = Number(BigInt.asUintN(32, statfsSync(folder, { bigint: true }).type))
  const known = process.platform === 'linux' ? NETWORK_TYPES.get(type) : undefined
  return known ?? networkMountOf(folder, mountTable())
}

function mountTable(): string {
  try {
    return process.platform === 'linux'
      ? readFileSync('/proc/self/mounts', 'utf8')
      : execFileSync('/sbin/mount', { encoding: 'utf8' })
  } catch {
    return ''
  }
}

const MACOS_MOUNT = /^.+? on (\/.*) \((\w+)[,)]/
const LINUX_MOUNT = /^\S+ (\/\S*) (\S+) /

/** The type of the mount that holds `folder`, if that is a network's. */
function networkMountOf(folder: string, table: string): string | undefined {
  const mounts = table.split('\n').flatMap((line) => {
    const [, escaped, type] = LINUX_MOUNT.exec(line) ?? MACOS_MOUNT.exec(line) ?? []
    const point = escaped?.replaceAll(String.raw`\040`, ' ')
    return point && type && isInside(point, folder) ? { point, type } : []
  })
  const innermost = mounts.toSorted((a, b) => a.point.length - b.point.length).at(-1)
  return NETWORK_NAMES.exec(innermost?.type ?? '')?.[1]
}
