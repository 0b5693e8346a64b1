/** Makes parts of a file that was picked, dropped, pasted or named with `--attach`. */

import { randomUUID } from 'node:crypto'
import { UserError } from '../../../shared/errors.ts'
import { INPUT_LIMITS, megabytes } from '../../../shared/input-limits.ts'
import type { Part } from '../../../shared/model/parts.ts'
import { isAudio, isPdf, sniffImage } from '../../../shared/sniff.ts'
import { oneLine } from '../../../shared/text.ts'
import { decodeText, WHY_NOT_TEXT } from '../system/encodings.ts'
import { storeFile } from './files.ts'
import { storeImage } from './images.ts'
import { pdfNote } from './pdf-note.ts'
import { readPdf } from './pdf.ts'

const MAX_NAME_LENGTH = 200
/** Leaves most of a small context window, and half of a message's images, for other things. */
const PDF_BUDGET = { pages: 200, chars: 200_000, images: 10 }
const IMAGE_NAME = /\.(png|jpe?g|gif|webp|tiff?|bmp|avif|heic)$/i

/** Judges by content: an image is scaled and stored, a text or a PDF is read, all else is refused. */
export async function attachBytes(home: string, bytes: Uint8Array, title: string): Promise<Part[]> {
  const id = randomUUID()
  const name = oneLine(title, MAX_NAME_LENGTH)
  if (bytes.length === 0) throw new UserError(`${name} is empty, so there is nothing to attach.`)
  // What claims to be an image and is not, such as a saved error page, is refused as one.
  if (IMAGE_NAME.test(name) || (await sniffImage(bytes))) {
    return [{ id, type: 'image', image: await storeImage(home, bytes, name), caption: '' }]
  }
  if (await isAudio(bytes)) {
    throw new UserError(`${name} is audio; drop it on the app's composer to have it transcribed.`)
  }
  if (isPdf(bytes, name)) return pdfParts(home, bytes, name)
  return [{ id, type: 'file', name, text: textFrom(bytes, name) }]
}

/** The PDF is stored too, for the agent to read what the message leaves out. */
async function pdfParts(home: string, bytes: Uint8Array, name: string): Promise<Part[]> {
  const { text, images, rest } = await readPdf(home, bytes, { name, budget: PDF_BUDGET })
  const file = await storeFile(home, bytes, 'pdf')
  return [
    { id: randomUUID(), type: 'file', name, text: `${text}\n\n${pdfNote(home, file, rest)}`, file },
    ...images.map((image): Part => ({
      id: randomUUID(),
      type: 'image',
      image,
      caption: image.name,
    })),
  ]
}

function textFrom(bytes: Uint8Array, name: string): string {
  if (bytes.length > INPUT_LIMITS.textFileBytes) {
    throw new UserError(
      `${name} is no image and is larger than the ${megabytes(INPUT_LIMITS.textFileBytes)} allowed for text; give its path in the message instead, so that the agent reads it in pages.`,
    )
  }
  try {
    return decodeText(bytes)
  } catch (error) {
    if (!(error instanceof UserError)) throw error
    throw new UserError(
      `${name} is neither text nor a readable image: ${WHY_NOT_TEXT}. Attach an image, or text saved as UTF-8.`,
    )
  }
}
