import { describeUnattached } from '../../../shared/model/drafts.ts'
import type { Handlers } from '../../../shared/protocol/call.ts'
import { parcelCalls } from '../../../shared/protocol/parcels.ts'
import { missingFiles, storeNamedFile } from '../media/files.ts'
import { write } from '../store/store.ts'
import { bytesOf, type Services } from './services.ts'

export function parcelHandlers(engine: Services): Handlers<typeof parcelCalls> {
  const { home, store } = engine

  return {
    keepDraftsFor: ({ sessionId, host, parts }) =>
      engine.transaction(
        write.keepDraftsFor(sessionId, host),
        ...(parts ? [write.addDraftParts(sessionId, parts)] : []),
      ),
    listHostedDrafts: () => store.listHostedDrafts(),
    dropHostedDrafts: ({ sessionId, keepAs }) => store.dropHostedDrafts(sessionId, keepAs),
    listParcels: ({ sessionId }) => store.listParcels(sessionId ?? null),
    async markParcel({ parcelId, state }) {
      await store.markParcel(parcelId, state)
      if (state.status === 'sent' && state.unattached) {
        engine.alert(describeUnattached(state.unattached))
      }
    },
    unpackParcel: ({ parcelId }) => store.unpackParcel(parcelId),

    missingFiles: ({ files }) => missingFiles(home, files),
    storeFile: ({ file, content }) => storeNamedFile(home, file, bytesOf(content)),
    deliverParcel: async ({ sessionId, parcel }) =>
      (await import('../drafts/parcels.ts')).receiveParcel(engine, sessionId, parcel),
  }
}
