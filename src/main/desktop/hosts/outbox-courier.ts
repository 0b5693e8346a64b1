/**
 * Carries the stored parcels to their hosts, each session's in order. They are all that is ever
 * sent twice, which the host's receipt makes harmless.
 */

import { isDeepStrictEqual } from 'node:util'
import { coalesce } from '../../../shared/coalesce.ts'
import { type ErrorCode, failureOf, isLinkFailure } from '../../../shared/errors.ts'
import { describeUnattached } from '../../../shared/model/drafts.ts'
import {
  ANSWER_MS,
  filesOf,
  type Parcel,
  type Receipt,
  type StoredParcel,
} from '../../../shared/model/parcels.ts'
import type { Part } from '../../../shared/model/parts.ts'
import type { Methods } from '../../../shared/protocol/client.ts'
import type { EngineCalls } from '../../../shared/protocol/index.ts'
import { oneLine } from '../../../shared/text.ts'

export type Engine = Methods<EngineCalls>

/** For how long after the key a message may still stop a run. */
const INTERRUPTS_FOR_MS = 5000
/** After a failure that no reconnect will follow, such as a full disk at either end. */
const RETRY_MS = 5000
/** Of a host's words, which are stored and shown. */
const MAX_REASON_CHARS = 600

/** The host has not looked at the parcel, and never will. */
const UNREADABLE: ErrorCode[] = ['invalid_params', 'unknown_call']

interface CourierServices {
  /** This machine's engine. */
  local: Engine
  /** The host that has this session. Null while that is away. */
  hostOf(this: void, sessionId: string): Engine | null
  /** The host has no such session any more. */
  onGone(this: void, sessionId: string): Promise<void>
  /** For what the person is to hear in whichever session they are. */
  tell(this: void, sessionId: string, message: string): void
}

export function createCourier({ local, hostOf, onGone, tell }: CourierServices) {
  const rounds = new Map<string, () => Promise<void>>()
  const retries = new Map<string, NodeJS.Timeout>()
  const startedAt = Date.now()
  let closed = false

  /** Delivers what the session has waiting, if its host is there. */
  function wake(sessionId: string): void {
    const retry = (error: unknown) => {
      if (closed || isLinkFailure(error)) return
      clearTimeout(retries.get(sessionId))
      retries.set(sessionId, setTimeout(wake, RETRY_MS, sessionId).unref())
    }
    const round = rounds.get(sessionId) ?? coalesce(() => deliverAll(sessionId), retry)
    rounds.set(sessionId, round)
    void round()
  }

  async function deliverAll(sessionId: string): Promise<void> {
    for (const stored of await local.listParcels({ sessionId })) {
      const there = closed ? null : hostOf(sessionId)
      if (!there) return
      if (stored.state.status === 'refused') continue
      if ((await deliver(there, stored)) === 'gone') return onGone(sessionId)
    }
  }

  /** Rejects if the parcel has to be tried again, and those behind it have to wait. */
  async function deliver(there: Engine, stored: StoredParcel): Promise<'gone' | 'settled'> {
    const { parcel, sessionId } = stored
    const isFirstTry = stored.state.status === 'waiting'
    try {
      await uploadFiles(local, there, parcel.parts)
    } catch (error) {
      const { code, message } = failureOf(error)
      const status = isFirstTry ? 'waiting' : 'underway'
      if (code === 'storage') await noteProblem(stored, status, message)
      if (code === 'storage' || isLinkFailure(error)) throw error
      // After an earlier try, only the host can say whether it has the message.
      if (isFirstTry) return settle(stored, { status: 'refused', reason: message })
    }
    if (isFirstTry && !(await mark(parcel, { status: 'underway' }))) return 'settled'

    try {
      return await settle(stored, await there.deliverParcel({ sessionId, parcel: asOfNow(stored) }))
    } catch (error) {
      const { code, message } = failureOf(error)
      if (code === 'not_found') return 'gone'
      if (UNREADABLE.includes(code)) return settle(stored, { status: 'refused', reason: message })
      if (code === 'unreachable' && isFirstTry) await mark(parcel, { status: 'waiting' })
      if (!isLinkFailure(error)) await noteProblem(stored, 'underway', message)
      throw error
    }
  }

  async function settle(stored: StoredParcel, receipt: Receipt): Promise<'settled'> {
    const { parcel, sessionId, packedAt } = stored
    if (receipt.status === 'sent') {
      await mark(parcel, { status: 'sent' })
      if (receipt.unattached) tell(sessionId, describeUnattached(receipt.unattached))
    } else {
      const reason = oneLine(receipt.reason, MAX_REASON_CHARS)
      const stands = await mark(parcel, { ...receipt, reason })
      // The person may have moved on in the belief that it goes, or the window that sent it is gone.
      if (stands && (packedAt < startedAt || Date.now() - packedAt > ANSWER_MS)) {
        tell(sessionId, `A message was not sent, and waits above its session's box. ${reason}`)
      }
    }
    return 'settled'
  }

  async function noteProblem(
    { parcel, state }: StoredParcel,
    status: 'waiting' | 'underway',
    cause: string,
  ) {
    const noted = { status, problem: oneLine(cause, MAX_REASON_CHARS) }
    if (!isDeepStrictEqual(noted, state)) await mark(parcel, noted)
  }

  /** False if the person has taken the parcel back. */
  function mark({ id }: Parcel, state: Parameters<Engine['markParcel']>[0]['state']) {
    return local.markParcel({ parcelId: id, state }).then(
      () => true,
      (error: unknown) => failureOf(error).code !== 'not_found' && Promise.reject(error),
    )
  }

  return {
    wake,
    close(): void {
      closed = true
      for (const timer of retries.values()) clearTimeout(timer)
    },
  }
}

/** To interrupt is to send a Stop, which is neither sent late nor again. The words come next instead. */
function asOfNow({ parcel, state, packedAt }: StoredParcel): Parcel {
  const isPrompt = state.status === 'waiting' && Math.abs(Date.now() - packedAt) < INTERRUPTS_FOR_MS
  return parcel.delivery === 'interrupt' && !isPrompt
    ? { ...parcel, delivery: 'next_step' }
    : parcel
}

/** Only those that are missing travel, so a broken link costs one file at most. */
async function uploadFiles(local: Engine, there: Engine, parts: readonly Part[]): Promise<void> {
  const files = filesOf(parts)
  if (files.length === 0) return
  const missing = new Set(await there.missingFiles({ files }))
  // The host chooses among these, and cannot ask for any other file.
  for (const file of files.filter((it) => missing.has(it))) {
    await there.storeFile({ file, content: await local.readStoredFile({ file }) })
  }
}
