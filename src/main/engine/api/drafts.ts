import { codeOf, UserError } from '../../../shared/errors.ts'
import type { Handlers } from '../../../shared/protocol/call.ts'
import { draftCalls } from '../../../shared/protocol/drafts.ts'
import { bufferText, sendDraft, sendOneByOne } from '../drafts/send-draft.ts'
import { listSlashCommands } from '../drafts/slash-commands.ts'
import { storedPath } from '../media/files.ts'
import { readFile } from '../system/open-files.ts'
import { bytesOf, type Caller, type Services } from './services.ts'

const parcels = () => import('../drafts/parcels.ts')

export function draftHandlers(engine: Services, caller: Caller): Handlers<typeof draftCalls> {
  const { home, store, recordings, transcriptions } = engine

  return {
    async getDraft({ sessionId, knownRevision }) {
      // Taken first: a transcription that ends meanwhile must not look as if it had never begun.
      const progress = transcriptions.progress()
      const draft = await store.getDraft(sessionId, knownRevision)
      recordings
        .recover(sessionId, draft.contents?.clips ?? [])
        .catch((error: unknown) => engine.alert(error, sessionId))
      return { ...draft, progress }
    },
    setDraftText: ({ sessionId, text }) => store.setDraftText(sessionId, text),
    setBuffering: ({ sessionId, buffering }) => store.setBuffering(sessionId, buffering),
    async bufferText({ sessionId, partId, text }) {
      const take = (await store.isHosted(sessionId)) ? (await parcels()).bufferOrPack : bufferText
      await take(engine, sessionId, partId, text)
    },
    addDraftPart: ({ sessionId, partId, text }) =>
      store.bufferParts(sessionId, [{ id: partId, type: 'text', text }]),
    async attach({ sessionId, name, content }) {
      const { attachBytes } = await import('../media/attachments.ts')
      await store.addDraftParts(sessionId, await attachBytes(home, bytesOf(content), name))
    },
    editDraftPart: ({ sessionId, partId, words }) => store.editDraftPart(sessionId, partId, words),
    moveDraftPart: ({ sessionId, partId, toPlaceOf }) =>
      store.moveDraftPart(sessionId, partId, toPlaceOf),
    tickDraftParts: ({ sessionId, partIds, ticked }) =>
      store.tickDraftParts(sessionId, partIds, ticked),
    removeDraftParts: ({ sessionId, partIds }) => store.removeDraftParts(sessionId, partIds),
    restoreDraftParts: ({ sessionId, partIds }) => store.restoreDraftParts(sessionId, partIds),
    async sendDraft({ sessionId, messageId, ...draft }) {
      const take = (await store.isHosted(sessionId)) ? (await parcels()).packDraft : sendDraft
      return take(engine, sessionId, { id: messageId, ...draft })
    },
    async sendOneByOne({ sessionId, text }) {
      const take = (await store.isHosted(sessionId)) ? (await parcels()).packOneByOne : sendOneByOne
      await take(engine, sessionId, text)
    },

    listTypedWords: ({ sessionId }) => store.listTypedWords(sessionId ?? null),
    setTypedWords: ({ sessionId, field, words }) => store.setTypedWords(sessionId, field, words),

    listTemplates: () => store.listTemplates(),
    saveTemplate: ({ sessionId, name }) => store.saveTemplate(sessionId, name),
    applyTemplate: ({ sessionId, name }) => store.applyTemplate(sessionId, name),
    deleteTemplate: ({ name }) => store.deleteTemplate(name),
    earlierPrompts: ({ sessionId }) => store.earlierPrompts(sessionId),
    completePath: ({ sessionId, query }) => engine.completePath(sessionId, query),
    listSlashCommands: ({ sessionId }) => listSlashCommands(engine, sessionId),
    readStoredFile: ({ file }) =>
      readFile(storedPath(home, file), 'base64').catch((error: unknown) => {
        if (codeOf(error) !== 'ENOENT') throw error
        throw new UserError(`${file} is not in the file store.`, { code: 'not_found' })
      }),

    async startRecording({ sessionId }) {
      const clipId = await recordings.start(sessionId)
      // If this fails, as it does during a quit, the next reading of the draft recovers the clip.
      const finish = () => void recordings.finish(sessionId, clipId).catch(() => {})
      if (caller.gone.aborted) finish()
      else caller.gone.addEventListener('abort', finish)
      return { clipId }
    },
    appendRecording: ({ clipId, pcm }) => recordings.append(clipId, bytesOf(pcm)),
    finishRecording: ({ sessionId, clipId }) => recordings.finish(sessionId, clipId),
    importRecording: async ({ sessionId, pcm }) => ({
      clipId: await recordings.import(sessionId, bytesOf(pcm)),
    }),
    transcribeClip: ({ sessionId, clipId }) => transcriptions.transcribe(sessionId, clipId),
    cancelTranscription: ({ clipId }) => transcriptions.cancel(clipId),
    editClip: ({ sessionId, clipId, text }) => store.updateClip(sessionId, clipId, { text }),
    confirmClip: ({ sessionId, clipId, text }) => store.confirmClip(sessionId, clipId, text.trim()),
    discardClip({ sessionId, clipId }) {
      transcriptions.cancel(clipId)
      return store.deleteClip(sessionId, clipId)
    },
  }
}
