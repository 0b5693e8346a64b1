/** Messages from one engine's drafts to another's sessions. A client of both carries them across. */

import * as z from 'zod'
import { INPUT_LIMITS } from '../input-limits.ts'
import type { HostedDrafts, Receipt, StoredParcel } from '../model/parcels.ts'
import { base64, call, flag, id, text } from './call.ts'
import { templateName } from './drafts.ts'
import { delivery, part, storedFile } from './runs.ts'

const parts = z.array(part).max(INPUT_LIMITS.draftParts)

const parcel = z.lazy(() =>
  z.object({
    id,
    text,
    parts,
    buffered: flag,
    delivery: delivery.optional(),
    askId: text.optional(),
  }),
)

const stateOrReceipt = z.lazy(() =>
  z.discriminatedUnion('status', [
    z.object({ status: z.literal('waiting'), problem: text.optional() }),
    z.object({ status: z.literal('underway'), problem: text.optional() }),
    z.object({ status: z.literal('refused'), reason: text, divisible: flag.optional() }),
    z.object({ status: z.literal('sent') }),
  ]),
)

export const parcelCalls = {
  /** From now on this engine takes the draft calls for a session of that host, and packs what is sent. */
  keepDraftsFor: call({
    sessionId: id,
    host: id,
    /** For a fork that is about to be made, whose first draft will be on the host. */
    awaited: flag.optional(),
  }),
  /** Adds the draft that was awaited to what is here. A second time, it does nothing. */
  takeOverDraft: call({ sessionId: id, text, parts }),
  listHostedDrafts: call().returns<HostedDrafts[]>(),
  /** With `keepAs`, all that was not sent becomes a template. Gives its name, if there was anything. */
  dropHostedDrafts: call({ sessionId: id, keepAs: templateName.nullable() }).returns<
    string | null
  >(),
  /** Those of one session, or else all, in the order of their sending. */
  listParcels: call({ sessionId: id.optional() }).returns<StoredParcel[]>(),
  /** Mark it as underway before it is delivered. One that is marked as sent is removed. */
  markParcel: call({ parcelId: id, state: stateOrReceipt }),
  /** Takes a parcel that is not underway back into the draft. Gives the text that it put in the box. */
  unpackParcel: call({ parcelId: id }).returns<string>(),

  /** Those of these files that the store lacks. The others are kept for an hour at least. */
  missingFiles: call({ files: z.array(storedFile).max(INPUT_LIMITS.draftParts) }).returns<
    string[]
  >(),
  /** Takes a file of another store's. Refuses content whose hash is not the name. */
  storeFile: call({ file: storedFile, content: base64 }),
  /** Sends it as `sendDraft` would. Store its files first. Delivering an id again gives its first receipt. */
  deliverParcel: call({ sessionId: id, parcel }).returns<Receipt>(),
}
