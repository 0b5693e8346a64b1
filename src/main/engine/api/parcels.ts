import type { Handlers } from '../../../shared/protocol/call.ts'
import { parcelCalls } from '../../../shared/protocol/parcels.ts'
import { missingFiles, storeNamedFile } from '../media/files.ts'
import { bytesOf, type Services } from './services.ts'

export function parcelHandlers(engine: Services): Handlers<typeof parcelCalls> {
  const { home, store } = engine

  return {
    keepDraftsFor: ({ sessionId, host, awaited = false }) =>
      store.keepDraftsFor(sessionId, host, awaited),
    takeOverDraft: ({ sessionId, text, parts }) => store.takeOverDraft(sessionId, text, parts),
    listHostedDrafts: () => store.listHostedDrafts(),
    dropHostedDrafts: ({ sessionId, keepAs }) => store.dropHostedDrafts(sessionId, keepAs),
    listParcels: ({ sessionId }) => store.listParcels(sessionId ?? null),
    markParcel: ({ parcelId, state }) => store.markParcel(parcelId, state),
    unpackParcel: ({ parcelId }) => store.unpackParcel(parcelId),

    missingFiles: ({ files }) => missingFiles(home, files),
    storeFile: ({ file, content }) => storeNamedFile(home, file, bytesOf(content)),
    deliverParcel: async ({ sessionId, parcel }) =>
      (await import('../drafts/parcels.ts')).receiveParcel(engine, sessionId, parcel),
  }
}
