/** What all of one editor's sessions share. */

import type { AgentContext, ClientCapabilities, SessionUpdate } from '@agentclientprotocol/sdk'
import type { ToolLabels } from '../../shared/model/tools.ts'
import type { Client } from '../../shared/protocol/client.ts'
import type { Models } from './models.ts'

export interface Editor {
  peer: AgentContext
  capabilities: ClientCapabilities
  /** Aborts when the editor has gone. That is no cancel: what waits for an answer goes on waiting. */
  gone: AbortSignal
  toolLabels: ToolLabels
  models: Models
  /** A client of its own, for what has to end with a session or a prompt. */
  connect(this: void): Client
  /** For a fault that no request is there to fail with. */
  report(this: void, error: unknown): void
}

export async function tell(
  { peer }: Editor,
  sessionId: string,
  updates: readonly SessionUpdate[],
): Promise<void> {
  await Promise.all(updates.map((update) => peer.notify('session/update', { sessionId, update })))
}
