/** All that can be asked of the engine. Each area has a file here, and one in the engine's `api/`. */

import * as z from 'zod'
import type { ToolLabels } from '../model/tools.ts'
import { call, json } from './call.ts'
import { changeCalls } from './changes.ts'
import { commitCalls } from './commits.ts'
import { contextCalls } from './context.ts'
import { draftCalls } from './drafts.ts'
import { importCalls } from './imports.ts'
import { mcpCalls } from './mcp.ts'
import { parcelCalls } from './parcels.ts'
import { runCalls } from './runs.ts'
import { sessionCalls } from './sessions.ts'
import { settingsCalls } from './settings.ts'
import { toolCalls } from './tools.ts'

export interface Greeting {
  version: number
  /** The person's home directory, for showing paths with a `~`. */
  userFolder: string
  toolLabels: ToolLabels
}

export const connectionCalls = {
  /** Comes first. Refuses a client of another version, and resolves once the engine has recovered. */
  initialize: call({ version: z.int() }).returns<Greeting>(),
  /** What a client wants to find again at its next start, such as its windows. Null if unset. */
  getClientState: call({ key: z.string().max(5000) }).returns<unknown>(),
  setClientState: call({ key: z.string().max(5000), value: json }),
}

export const engineCalls = {
  ...connectionCalls,
  ...changeCalls,
  ...commitCalls,
  ...contextCalls,
  ...draftCalls,
  ...importCalls,
  ...mcpCalls,
  ...parcelCalls,
  ...runCalls,
  ...sessionCalls,
  ...settingsCalls,
  ...toolCalls,
}

export type EngineCalls = typeof engineCalls
