/**
 * A fork from one of the person's messages has that message as its draft, which the host's engine
 * puts into its own store. It is fetched from there once, also after a lost answer or a kill.
 */

import { randomBytes } from 'node:crypto'
import { failureOf, isLinkFailure, messageOf, UserError } from '../../../shared/errors.ts'
import { base64Length, INPUT_LIMITS } from '../../../shared/input-limits.ts'
import { filesOf } from '../../../shared/model/parcels.ts'
import type { Session } from '../../../shared/model/session.ts'
import type { Host } from './host.ts'
import type { Engine } from './outbox-courier.ts'

/** For all the files of one draft, so that no host can fill this machine's disk. */
const MAX_FETCHED_CHARS = base64Length(4 * INPUT_LIMITS.fileBytes)

export function createForks(local: Engine) {
  /** Those whose drafts are awaited, each with its fetch once that has begun. */
  const awaited = new Map<string, Promise<void> | null>()

  async function fork(host: Host, params: object): Promise<Session> {
    const forkId = randomBytes(6).toString('hex')
    await local.keepDraftsFor({ sessionId: forkId, host: host.name, awaited: true })
    awaited.set(forkId, null)
    try {
      const made = await host.call('fork', { ...params, forkId })
      await fetchIfDue(host, made)
      return made
    } catch (error) {
      if (failureOf(error).code === 'link_lost') throw error
      awaited.delete(forkId)
      await local.dropHostedDrafts({ sessionId: forkId, keepAs: null })
      throw error
    }
  }

  /** A fork is listed before it is filled. It gets its title and its draft in one commit. */
  async function fetchIfDue(host: Host, { id, title }: Session): Promise<void> {
    if (!awaited.has(id) || !title) return
    const fail = (error: unknown) => {
      if (isLinkFailure(error)) awaited.set(id, null)
      else host.alert(`The fork's draft could not be fetched. ${messageOf(error)}`, id)
    }
    const fetching = awaited.get(id) ?? fetchDraft(host.engine, id).catch(fail)
    awaited.set(id, fetching)
    await fetching
  }

  async function fetchDraft(there: Engine, sessionId: string): Promise<void> {
    const { text, contents } = await there.getDraft({ sessionId, knownRevision: null })
    const parts = (contents?.parts ?? []).map(({ part }) => part)
    let room = MAX_FETCHED_CHARS - JSON.stringify([text, parts]).length
    // Also those that are here: to name a file's hash must not be enough to have it sent there.
    for (const file of filesOf(parts)) {
      const content = await there.readStoredFile({ file })
      if ((room -= content.length) < 0) break
      await local.storeFile({ file, content })
    }
    if (room < 0 || text.length > INPUT_LIMITS.messageChars) throw new UserError('It is too large.')
    await local.takeOverDraft({ sessionId, text, parts })
    awaited.delete(sessionId)
    const partIds = parts.map(({ id }) => id)
    if (partIds.length > 0) await there.removeDraftParts({ sessionId, partIds })
    if (text) await there.setDraftText({ sessionId, text: '' })
  }

  /** For one whose draft the store says is awaited, at each new connection. */
  function resume(host: Host, sessionId: string): void {
    if (!awaited.has(sessionId)) awaited.set(sessionId, null)
    const session = host.session(sessionId)
    if (session) void fetchIfDue(host, session)
  }

  return { fork, fetchIfDue, resume }
}
