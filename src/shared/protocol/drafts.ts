/** What the person has put together and not yet sent: text, parts, templates and recordings. */

import * as z from 'zod'
import { INPUT_LIMITS } from '../input-limits.ts'
import type { LiveDraft, SendOutcome, Suggestion, Template, TypedWords } from '../model/drafts.ts'
import { base64, call, flag, id, text } from './call.ts'
import { delivery } from './runs.ts'

const partIds = z.array(id).max(INPUT_LIMITS.draftParts)
export const templateName = z.string().trim().min(1).max(100)
const shortText = z.string().max(1000)

export const draftCalls = {
  /** The contents are left out if they are still at `knownRevision`. */
  getDraft: call({ sessionId: id, knownRevision: z.int().nullable() }).returns<LiveDraft>(),
  setDraftText: call({ sessionId: id, text }),
  setBuffering: call({ sessionId: id, buffering: flag }),
  /** Moves the text of the box into the buffer. */
  bufferText: call({ sessionId: id, partId: id, text }),
  /** Adds text from elsewhere to the buffer, and leaves the box alone. */
  addDraftPart: call({ sessionId: id, partId: id, text }),
  attach: call({ sessionId: id, name: shortText, content: base64 }),
  editDraftPart: call({ sessionId: id, partId: id, words: text }),
  moveDraftPart: call({ sessionId: id, partId: id, toPlaceOf: id }),
  tickDraftParts: call({ sessionId: id, partIds, ticked: flag }),
  removeDraftParts: call({ sessionId: id, partIds }),
  restoreDraftParts: call({ sessionId: id, partIds }),
  /** In these two, `text` is what is in the box. */
  sendDraft: call({
    sessionId: id,
    messageId: id,
    text,
    delivery: delivery.optional(),
    /** The question on the sender's screen, by `askIdOf`. If it still waits, the message answers it. */
    askId: text.optional(),
    /** Sends even while a recording's words are unconfirmed. */
    withoutClips: flag.optional(),
  }).returns<SendOutcome>(),
  sendOneByOne: call({ sessionId: id, text }),

  /** Those of one session, or else all. */
  listTypedWords: call({ sessionId: id.optional() }).returns<TypedWords[]>(),
  /** Null words are forgotten. The client names its fields, and stores no secret this way. */
  setTypedWords: call({
    sessionId: id.nullable(),
    field: z.string().min(1).max(10_000),
    words: text.nullable(),
  }),

  listTemplates: call().returns<Template[]>(),
  saveTemplate: call({ sessionId: id, name: templateName }),
  applyTemplate: call({ sessionId: id, name: templateName }),
  deleteTemplate: call({ name: templateName }),
  earlierPrompts: call({ sessionId: id }).returns<string[]>(),
  completePath: call({ sessionId: id, query: shortText }).returns<string[]>(),
  /** What the engine makes something of after a slash: its own commands, then the skills. */
  listSlashCommands: call({ sessionId: id }).returns<Suggestion[]>(),
  /** An image or a recording, in base64. */
  readStoredFile: call({ file: id }).returns<string>(),

  /** `pcm` is 16 kHz, mono, 16-bit samples. A recording ends with the client that started it. */
  startRecording: call({ sessionId: id }).returns<{ clipId: string }>(),
  appendRecording: call({ clipId: id, pcm: base64 }),
  finishRecording: call({ sessionId: id, clipId: id }),
  importRecording: call({ sessionId: id, pcm: base64 }).returns<{ clipId: string }>(),
  /** Resolves when the words, or the reason why there are none, are stored with the clip. */
  transcribeClip: call({ sessionId: id, clipId: id }),
  cancelTranscription: call({ clipId: id }),
  editClip: call({ sessionId: id, clipId: id, text }),
  /** Makes a part of the clip, with these words. */
  confirmClip: call({ sessionId: id, clipId: id, text }),
  discardClip: call({ sessionId: id, clipId: id }),
}
