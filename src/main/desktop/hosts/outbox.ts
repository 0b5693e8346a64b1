/**
 * What a person types for a host's session stays in this machine's store until the host has it, so
 * typing never waits for a link. What the host's engine would do to those words is done here too.
 */

import { failureOf } from '../../../shared/errors.ts'
import { headOf } from '../../../shared/model/children.ts'
import { FIELDS, fieldsOfAsk } from '../../../shared/model/drafts.ts'
import { askIdOf } from '../../../shared/model/session.ts'
import type { Client } from '../../../shared/protocol/client.ts'
import type { EngineEvent } from '../../../shared/protocol/events.ts'
import type { Host } from './host.ts'
import { createCourier } from './outbox-courier.ts'
import { createForks } from './outbox-forks.ts'
import type { CallName } from './routes.ts'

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

export function createOutbox({ local, ownerOf, alert }: OutboxServices) {
  const courier = createCourier({
    local,
    hostOf(sessionId) {
      const host = ownerOf(sessionId)
      return host?.isConnected() ? host.engine : null
    },
    async onGone(sessionId) {
      const host = ownerOf(sessionId)
      if (host) await sessionGone(host, sessionId)
    },
    tell: (sessionId, message) => ownerOf(sessionId)?.alert(message, sessionId),
  })
  const forks = createForks(local)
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
    if (name === 'fork') return forks.fork(host, params)
    const fields = fieldsUsedBy(call)
    if (fields.length === 0) return host.call(name, params)
    const making = host.call(name, params).then(async () => {
      for (const field of fields) await local.setTypedWords({ sessionId, field, words: null })
    })
    using.set(sessionId, Promise.allSettled([making]))
    return making
  }

  /** Unless the person deleted the session here, its unsent words become a template. Gives the name. */
  function drop(name: string, sessionId: string): Promise<string | null> {
    kept.delete(sessionId)
    using.delete(sessionId)
    const keepAs = `Unsent to ${name}`.slice(0, MAX_TEMPLATE_NAME)
    return local.dropHostedDrafts({
      sessionId,
      keepAs: deleting.has(headOf(sessionId)) ? null : keepAs,
    })
  }

  async function sessionGone(host: Host, sessionId: string): Promise<void> {
    const template = await drop(host.name, sessionId)
    if (template) alert(`A session on ${host.name} has been deleted. ${keptIn([template])}`)
  }

  async function hostConnected(host: Host): Promise<void> {
    for (const sessionId of new Set((await local.listParcels()).map((it) => it.sessionId))) {
      if (host.has(sessionId)) courier.wake(sessionId)
    }
    for (const { sessionId, host: name, awaited } of await local.listHostedDrafts()) {
      if (name !== host.name) {
        if (!host.has(sessionId)) continue
        await local.keepDraftsFor({ sessionId, host: host.name })
      }
      // The host may still be making a fork.
      if (awaited) forks.resume(host, sessionId)
      else if (!ownerOf(sessionId) && (await lacks(host, sessionId))) {
        await sessionGone(host, sessionId)
      }
    }
  }

  /** Also for a host that left the settings while the app was not running. */
  async function keepOnly(isNamed: (host: string) => boolean): Promise<void> {
    const left = (await local.listHostedDrafts()).filter(
      ({ sessionId, host }) => !isNamed(host) && !ownerOf(sessionId),
    )
    for (const [name, drafts] of Map.groupBy(left, ({ host }) => host)) {
      const dropped = await Promise.all(drafts.map(({ sessionId }) => drop(name, sessionId)))
      const templates = dropped.filter((template) => template !== null)
      if (templates.length > 0) alert(`${name} has been removed. ${keptIn(templates)}`)
    }
  }

  function hear(host: Host, event: EngineEvent): void {
    if (event.type === 'session') void forks.fetchIfDue(host, event.session)
    if (event.type === 'session_removed') sessionGone(host, event.sessionId).catch(alert)
  }

  return { callHere, callThere, hostConnected, keepOnly, hear, close: courier.close }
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
