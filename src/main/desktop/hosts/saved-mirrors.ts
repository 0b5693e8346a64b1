/**
 * The mirrors in this machine's store. They are read back through the checks for what a host sends,
 * so a later release opens them as it would follow an earlier host.
 */

import * as z from 'zod'
import { parseJson } from '../../../shared/json.ts'
import { byRecency } from '../../../shared/model/session.ts'
import type { Client } from '../../../shared/protocol/client.ts'
import { checkResult } from '../../../shared/protocol/schema/checks.ts'
import { type Lists, within } from './mirror.ts'
import type { CallName } from './routes.ts'

const KEY = 'host-mirrors'
/** For each host: some five thousand sessions. The others show once the host answers. */
const MAX_SESSION_CHARS = 4_000_000

export interface SavedMirror {
  name: string
  ssh: string
  lists: Lists
}

/** What cannot be read is left out, and costs nothing else. */
const readable = <Item>(read: (item: unknown) => Item) =>
  z
    .array(z.unknown())
    .catch([])
    .transform((items) =>
      items.flatMap((item) => {
        try {
          return [read(item)]
        } catch {
          return []
        }
      }),
    )

const resultOf = <Key extends keyof Lists>(call: CallName) =>
  readable((item) => (checkResult(call, [item]) as Lists[Key])[0] as Lists[Key][number])

const savedMirror = z.object({
  name: z.string(),
  ssh: z.string(),
  lists: z.object({
    sessions: resultOf<'sessions'>('listSessions'),
    workspaces: resultOf<'workspaces'>('listWorkspaces'),
    jobs: resultOf<'jobs'>('listRunningJobs'),
    branches: resultOf<'branches'>('listSessionBranches'),
  }),
})

export async function loadMirrors(local: Client): Promise<SavedMirror[]> {
  const stored = await local.getClientState({ key: KEY })
  return readable(savedMirror.parse).parse(parseJson(String(stored)))
}

export function saveMirrors(local: Client, mirrors: SavedMirror[]): Promise<void> {
  const value = mirrors.map(({ lists, ...mirror }) => {
    // An unread one that is left out would be news again at every launch.
    const ranked = lists.sessions.toSorted((a, b) => +b.unread - +a.unread || byRecency(a, b))
    return { ...mirror, lists: { ...lists, sessions: within(MAX_SESSION_CHARS, ranked) } }
  })
  // As one string, which the engine need not check field by field.
  return local.setClientState({ key: KEY, value: JSON.stringify(value) })
}
