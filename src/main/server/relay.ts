/** Joins a pair of streams to the server's socket. It reads none of it, so its version does not matter. */

import { finished } from 'node:stream/promises'
import { setTimeout as delay } from 'node:timers/promises'
import { failureOf } from '../../shared/errors.ts'
import type { Streams } from '../wire/lines.ts'
import { encode, errorMessage } from '../wire/messages.ts'
import { reachServer } from './launch.ts'

/** After the end of the input, a healthy server ends the connection well within this. */
const LAST_WORDS_MS = 5000

/** Resolves when either side has ended. */
export async function relay(home: string, env: NodeJS.ProcessEnv, { input, output }: Streams) {
  const socket = await reachServer(home, env).catch((error: unknown) => {
    output.write(encode(errorMessage(null, failureOf(error))))
    throw error
  })
  input.pipe(socket).pipe(output, { end: false })
  await Promise.race([
    finished(socket, { writable: false }),
    finished(output, { readable: false }),
    finished(input, { writable: false }).then(() => delay(LAST_WORDS_MS)),
  ]).catch(() => {})
  socket.destroy()
}
