/**
 * What a person types for a host's session stays in this machine's store until the host has it, so
 * typing never waits for a link. What the host's engine would do to those words is done here too.
 */

import { failureOf } from '../../../shared/errors.ts'
import { headOf } from '../../../shared/model/children.ts'
import { FIELDS, fieldsOfAsk } from '../../../shared/model/drafts.ts'
import { filesOf } from '../../../shared/model/parcels.ts'
import { askIdOf, type Session } from '../../../shared/model/session.ts'
import { type Client, withMethods } from '../../../shared/protocol/client.ts'
import type { EngineCalls } from '../../../shared/protocol/index.ts'
import type { Host as WholeHost } from './host.ts'
import { copyFile, createCourier, type Engine } from './outbox-courier.ts'
import type { CallName } from './routes.ts'

type Host = Pick<WholeHost, 'name' | 'call' | 'has' | 'session' | 'client'>

interface OutboxServices {
  /** This machine's engine. */
  local: Client
  ownerOf(this: void, sessionId: string): Host | undefined
  alert(this: void, cause: unknown): void
}

/** A window's call about a host's session. Its parameters have not been checked. */
interface HostedCall {
  host: Host
  sessionId: string
  name: CallName
  params: object
}

const SENDS: CallName[] = ['sendDraft', 'sendOneByOne', 'bufferText']
const READS: CallName[] = ['getDraft', 'listTypedWords', 'listParcels']
const MAX_TEMPLATE_NAME = 90

const engineOf = ({ call }: Host): Engine => withMethods<EngineCalls, Pick<Host, 'call'>>({ call })

export function createOutbox({ local, ownerOf, alert }: OutboxServices) {
  const courier = createCourier({
    local,
    hostOf(sessionId) {
      const host = ownerOf(sessionId)
      return host?.client() ? engineOf(host) : null
    },
    async onGone(sessionId) {
      const host = ownerOf(sessionId)
      if (host) await sessionGone(host, sessionId)
    },
  })
  /** The sessions that this machine's engine has been told of. */
  const kept = new Map<string, Promise<void>>()
  /** By session, the latest call that uses up typed words. */
  const using = new Map<string, Promise<unknown>>()
  const deleting = new Set<string>()

  function keep(host: Host, sessionId: string): Promise<void> {
    const keeping = kept.get(sessionId) ?? local.keepDraftsFor({ sessionId, host: host.name })
    kept.set(sessionId, keeping)
    keeping.catch(() => kept.delete(sessionId))
    return keeping
  }

  /** For a call about the draft. `window` is the caller's own client, with which a recording ends. */
  async function callHere(window: Client, { host, sessionId, name, params }: HostedCall) {
    if (!READS.includes(name)) await keep(host, sessionId)
    // The feed tells of an answer before its call returns, and its words would show as unsent.
    if (name === 'listTypedWords') await using.get(sessionId)
    return window.call(name, params).finally(() => SENDS.includes(name) && courier.wake(sessionId))
  }

  /** For any other call about the session. It is made once, or not at all. */
  async function callThere(call: HostedCall): Promise<unknown> {
    const { host, sessionId, name, params } = call
    if (name === 'deleteSession') {
      deleting.add(sessionId)
      return host.call(name, params).finally(() => deleting.delete(sessionId))
    }
    if (name === 'fork') {
      const fork = (await host.call(name, params)) as Session
      await fetchDraft(host, fork.id).catch(alert)
      return fork
    }
    const fields = fieldsUsedBy(call)
    if (fields.length === 0) return host.call(name, params)
    const making = host.call(name, params).then(async () => {
      for (const field of fields) await local.setTypedWords({ sessionId, field, words: null })
    })
    using.set(sessionId, Promise.allSettled([making]))
    return making
  }

  /** A fork from one of the person's messages has that message as its draft. */
  async function fetchDraft(host: Host, sessionId: string): Promise<void> {
    const there = engineOf(host)
    const { text, contents } = await there.getDraft({ sessionId, knownRevision: null })
    const parts = (contents?.parts ?? []).map(({ part }) => part)
    if (!text && parts.length === 0) return
    await local.keepDraftsFor({ sessionId, host: host.name })
    await local.setDraftText({ sessionId, text })
    // Also those that are here: to name a file's hash must not be enough to have it sent there.
    for (const file of filesOf(parts)) await copyFile(there, local, file)
    await local.keepDraftsFor({ sessionId, host: host.name, parts })
    await there.removeDraftParts({ sessionId, partIds: parts.map(({ id }) => id) })
    await there.setDraftText({ sessionId, text: '' })
  }

  /** Unless the person deleted the session here, its unsent words become a template. Gives the name. */
  function drop({ name }: Host, sessionId: string): Promise<string | null> {
    kept.delete(sessionId)
    using.delete(sessionId)
    const keepAs = `Unsent to ${name}`.slice(0, MAX_TEMPLATE_NAME)
    return local.dropHostedDrafts({
      sessionId,
      keepAs: deleting.has(headOf(sessionId)) ? null : keepAs,
    })
  }

  async function sessionGone(host: Host, sessionId: string): Promise<void> {
    const template = await drop(host, sessionId)
    if (template) alert(`A session on ${host.name} has been deleted. ${keptIn([template])}`)
  }

  async function hostConnected(host: Host): Promise<void> {
    for (const sessionId of new Set((await local.listParcels()).map((it) => it.sessionId))) {
      if (host.has(sessionId)) courier.wake(sessionId)
    }
    for (const { sessionId, host: name } of await local.listHostedDrafts()) {
      if (host.has(sessionId) && name !== host.name) {
        await local.keepDraftsFor({ sessionId, host: host.name })
      } else if (name === host.name && !ownerOf(sessionId) && (await lacks(host, sessionId))) {
        await sessionGone(host, sessionId)
      }
    }
  }

  async function hostRemoved(host: Host): Promise<void> {
    const templates: string[] = []
    for (const { sessionId, host: name } of await local.listHostedDrafts()) {
      const template = (name === host.name || host.has(sessionId)) && (await drop(host, sessionId))
      if (template) templates.push(template)
    }
    if (templates.length > 0) alert(`${host.name} has been removed. ${keptIn(templates)}`)
  }

  return { callHere, callThere, hostConnected, hostRemoved, sessionGone, close: courier.close }
}

const lacks = (host: Host, sessionId: string): Promise<boolean> =>
  host.call('getSession', { sessionId }).then(
    () => false,
    (error: unknown) => failureOf(error).code === 'not_found',
  )

/** The typed words that the host's engine forgets in the commit of this call. */
function fieldsUsedBy({ host, sessionId, name, params }: HostedCall): string[] {
  if (name === 'answer') {
    const session = host.session(sessionId)
    const askId = session && askIdOf(session)
    return askId ? fieldsOfAsk(askId) : []
  }
  const { messageId, partId, editing } = params as Record<string, unknown>
  const closesEditor = name === 'editQueuedPart' || (name === 'setQueuedEditing' && !editing)
  return closesEditor ? [FIELDS.queued(String(messageId), String(partId))] : []
}

const keptIn = (templates: readonly string[]) =>
  `What you had not sent is kept among the buffer's templates, as ${templates.map((name) => `“${name}”`).join(', ')}.`
