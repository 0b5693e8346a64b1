/** A command's client: of an engine of its own, which ends with it, or of the one on its host. */

import { messageOf } from '../../shared/errors.ts'
import type { Session } from '../../shared/model/session.ts'
import { type Client, PROTOCOL_VERSION } from '../../shared/protocol/client.ts'
import type { Greeting } from '../../shared/protocol/index.ts'
import { homeFolder, startEngine } from '../engine/index.ts'
import { EXIT } from './exit-status.ts'
import { hostName, setHost } from './target.ts'
import { hasTerminal, printError, remark } from './terminal.ts'

interface Terms {
  wait?: boolean | undefined
}

export interface Connected extends Pick<Greeting, 'toolLabels'> {
  /** Resolves if a host is given up on. Calls then fail, and no event comes any more. */
  lost?: Promise<Error>
}

type Work<Result> = (client: Client, connected: Connected) => Promise<Result>

const showAlerts = (client: Client) =>
  client.on('engine', (event) => event.type === 'alert' && remark('yellow', event.message))

async function withHost<Result>(name: string, work: Work<Result>): Promise<Result> {
  const { connectToHost } = await import('./host-client.ts')
  const { client, greeting, lost } = await connectToHost(name)
  setHost(name, greeting.userFolder)
  showAlerts(client)
  return work(client, { ...greeting, lost }).finally(() => client.close())
}

/** Leaves `initialize` to the caller, for one that must work where the database does not open. */
export async function withConnection<Result>(
  work: (client: Client) => Promise<Result>,
  { wait }: Terms = {},
) {
  const host = hostName()
  if (host !== undefined) return withHost(host, work)
  const { env } = process
  const engine = await startEngine({
    home: homeFolder(env),
    env,
    resident: false,
    attended: hasTerminal(),
    wait,
  })
  const client = engine.connect()
  showAlerts(client)
  return work(client).finally(() => engine.close())
}

export function withClient<Result>(work: Work<Result>, terms?: Terms): Promise<Result> {
  const host = hostName()
  if (host !== undefined) return withHost(host, work)
  return withConnection(
    async (client) => work(client, await client.initialize({ version: PROTOCOL_VERSION })),
    terms,
  )
}

/** An operation on one session. A wrong id is a fault of usage; a refusal or a failure exits 1. */
export const onSession = (
  id: string,
  work: (client: Client, session: Session) => Promise<number>,
) =>
  withClient(async (client) =>
    work(client, await client.getSession({ sessionId: id })).catch((error: unknown) => {
      printError(messageOf(error))
      return EXIT.error
    }),
  )
