/** What the windows showed, kept in the database so that it holds after a kill too. */

import * as z from 'zod'
import type { Session } from '../../shared/model/session.ts'
import type { Client } from '../../shared/protocol/client.ts'
import { layout } from '../../shared/protocol/desktop.ts'

const savedWindow = z.object({
  sessionId: z.string().nullable(),
  layout: layout.partial().catch({}),
  bounds: z.object({ x: z.int(), y: z.int(), width: z.int(), height: z.int() }).optional(),
  maximized: z.boolean().optional(),
})

export type SavedWindow = z.infer<typeof savedWindow>

const WINDOWS = 'windows'
const lastOpenIn = (workspace: string) => `last-open:${workspace}`

export const loadWindows = async (client: Client): Promise<SavedWindow[]> =>
  z
    .array(savedWindow)
    .catch([])
    .parse(await client.getClientState({ key: WINDOWS }))

export const saveWindows = (client: Client, windows: SavedWindow[]) =>
  client.setClientState({ key: WINDOWS, value: windows })

/** A saved id may be that of a session that has since been deleted. */
export const sessionOrNull = async (client: Client, id: unknown): Promise<Session | null> =>
  typeof id === 'string' ? client.getSession({ sessionId: id }).catch(() => null) : null

export async function noteOpened(client: Client, sessionId: string | null): Promise<void> {
  const session = await sessionOrNull(client, sessionId)
  if (session && session.host === undefined) {
    await client.setClientState({ key: lastOpenIn(session.workspace), value: session.id })
  }
}

/** The session that was last open in a folder, or else a new one. */
export async function sessionForFolder(client: Client, folder: string): Promise<Session> {
  const { path } = await client.addWorkspace({ folder })
  const last = await sessionOrNull(client, await client.getClientState({ key: lastOpenIn(path) }))
  if (last) return last
  const session = await client.createSession({ folder: path })
  await noteOpened(client, session.id)
  return session
}
