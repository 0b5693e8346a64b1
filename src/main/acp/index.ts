/** `reprise acp`: an engine of its own, for one editor on standard input and output. */

import { Readable } from 'node:stream'
import { MessageTooLargeError, ndJsonStream } from '@agentclientprotocol/sdk'
import { messageOf, UserError } from '../../shared/errors.ts'
import { base64Length, INPUT_LIMITS, megabytes } from '../../shared/input-limits.ts'
import { inert } from '../../shared/text.ts'
import { homeFolder, startEngine } from '../engine/index.ts'
import { serveEditor } from './agent.ts'
import { withOwedAnswers } from './piped.ts'

/** The largest attachment, and the longest text beside it. */
const MAX_MESSAGE_BYTES = base64Length(INPUT_LIMITS.fileBytes) + INPUT_LIMITS.messageChars * 4

const report = (error: unknown) =>
  void process.stderr.write(`reprise: ${inert(messageOf(error))}\n`)

/** Resolves at the end of the input or at a signal, once the runs have paused. */
export async function runAgent(): Promise<void> {
  const { env } = process
  const home = homeFolder(env)
  const engine = await startEngine({ home, env, resident: false, attended: true, lasting: true })
  engine.connect().on('engine', (event) => event.type === 'alert' && report(event.message))

  const input = Readable.toWeb(process.stdin) as ReadableStream<Uint8Array>
  const stream = ndJsonStream(claimOutput(), input, { maxMessageBytes: MAX_MESSAGE_BYTES })
  const connection = serveEditor(withOwedAnswers(stream), {
    connect: () => engine.connect(),
    report,
  })
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => connection.close())
  await connection.closed
  await engine.close()
  if (connection.signal.reason instanceof MessageTooLargeError) {
    throw new UserError(`The editor sent a message of more than ${megabytes(MAX_MESSAGE_BYTES)}.`)
  }
}

/** One stray line would break the protocol, so whatever else is printed goes to standard error. */
function claimOutput(): WritableStream<Uint8Array> {
  const write = process.stdout.write.bind(process.stdout)
  process.stdout.write = process.stderr.write.bind(process.stderr)
  return new WritableStream({
    write: (bytes) =>
      new Promise((resolve, reject) =>
        write(bytes, (error) => (error ? reject(error) : resolve())),
      ),
  })
}
