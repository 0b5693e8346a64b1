/** The server's unix socket, which is in the home however long the path to that is. */

import { once } from 'node:events'
import { chmodSync, lstatSync, rmSync } from 'node:fs'
import { connect, createServer, type Socket } from 'node:net'
import { join } from 'node:path'
import { codeOf, UserError } from '../../shared/errors.ts'

const NAME = 'server.sock'
/** macOS has the shortest limit. A longer address is cut off, and then names another file. */
const MAX_ADDRESS_BYTES = 103

export const socketPath = (home: string): string => join(home, NAME)

/** `work` must be done with the address when it returns, as binding, connecting and closing are. */
function withAddress<Result>(home: string, work: (address: string) => Result): Result {
  if (Buffer.byteLength(socketPath(home)) <= MAX_ADDRESS_BYTES) return work(socketPath(home))
  const before = process.cwd()
  process.chdir(home)
  try {
    return work(NAME)
  } finally {
    process.chdir(before)
  }
}

/** Call it with the server's lock held, so that a socket already there is a dead server's. Gives the way to close. */
export async function listen(home: string, onClient: (socket: Socket) => void) {
  const server = createServer({ allowHalfOpen: true }, onClient)
  try {
    rmSync(socketPath(home), { force: true })
    // A socket takes its mode from the umask: with chmod alone, it would be open for an instant.
    const umask = process.umask(0o077)
    try {
      withAddress(home, (address) => server.listen(address))
    } finally {
      process.umask(umask)
    }
    await once(server, 'listening')
    chmodSync(socketPath(home), 0o600)
  } catch (error) {
    throw new UserError(
      `The socket ${socketPath(home)} could not be made (${codeOf(error)}): remove what is in its place, or set REPRISE_HOME to a folder on a local disk.`,
    )
  }
  // Failing to accept one client, as for want of descriptors, is no reason to leave the others.
  server.on('error', () => {})
  return () => void withAddress(home, () => server.close())
}

/** Null where no server listens. */
export async function connectToServer(home: string): Promise<Socket | null> {
  const path = socketPath(home)
  try {
    if (lstatSync(path).uid !== process.getuid?.()) {
      throw new UserError(`${path} belongs to another user: set REPRISE_HOME to your own folder.`)
    }
    const socket = withAddress(home, (address) => connect({ path: address, allowHalfOpen: true }))
    await once(socket, 'connect')
    return socket
  } catch (error) {
    const absent = ['ENOENT', 'ECONNREFUSED', 'ECONNRESET', 'ENOTSOCK', 'EAGAIN']
    if (absent.includes(codeOf(error) ?? '')) return null
    throw error
  }
}
