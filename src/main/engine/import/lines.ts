/** A JSON Lines file, a piece at a time, so that its size costs neither memory nor a frozen window. */

import { pipeline, type Readable } from 'node:stream'
import zlib from 'node:zlib'
import { codeOf, messageOf, UserError } from '../../../shared/errors.ts'
import { type Fields, isRecord, parseJson } from '../../../shared/json.ts'
import { decoderFor, detectEncoding } from '../system/encodings.ts'
import { open } from '../system/open-files.ts'

const CHUNK_BYTES = 256 * 1024
/** A longer line is counted as unreadable, and never held whole. */
const MAX_LINE_CHARS = 64 * 1024 * 1024

export interface SourceFile {
  path: string
  /** What is appended beyond this is left for the next import, so every pass sees the same lines. */
  bytes: number
}

/** Each line that is not blank. Null stands for one that is no JSON object. */
export async function* readRecords(
  file: SourceFile,
  onRead?: (share: number) => void,
): AsyncGenerator<Fields | null> {
  let unended: string | null = ''
  try {
    for await (const text of readText(file, onRead)) {
      // JSON holds neither character inside a string, whereas it may hold U+2028.
      for (const [index, part] of text.split(/[\r\n]/).entries()) {
        if (index > 0) {
          if (unended?.trim() !== '') yield recordIn(unended)
          unended = ''
        }
        if (unended !== null) unended = unended.length > MAX_LINE_CHARS ? null : unended + part
      }
    }
  } catch (error) {
    throw codeOf(error) ? unreadable(file.path, error) : error
  }
  if (unended?.trim() !== '') yield recordIn(unended)
}

export const unreadable = (path: string, error: unknown) =>
  new UserError(
    codeOf(error) === 'ENOENT'
      ? `${path} does not exist: check the path.`
      : `${path} cannot be read (${messageOf(error)}).`,
  )

function recordIn(line: string | null): Fields | null {
  // A power cut can leave NUL bytes before the next line that is appended.
  const value = line && parseJson(line.slice(line.lastIndexOf('\0') + 1).trim())
  return isRecord(value) ? value : null
}

async function* readText({ path, bytes }: SourceFile, onRead?: (share: number) => void) {
  if (bytes === 0) return
  const isCompressed = path.toLowerCase().endsWith('.zst')
  if (isCompressed && !zlib.createZstdDecompress) {
    throw new UserError(`${path} is compressed, which needs Node 22.15: unpack it with zstd -d.`)
  }
  const handle = await open(path, 'r')
  const stored = handle.createReadStream({ end: bytes - 1, highWaterMark: CHUNK_BYTES })
  // A fault of either stream comes out of the loop below.
  const plain: Readable = isCompressed
    ? pipeline(stored, zlib.createZstdDecompress(), () => {})
    : stored
  let decode: ReturnType<typeof decoderFor> | undefined
  for await (const chunk of plain as AsyncIterable<Buffer>) {
    decode ??= decoderFor(
      detectEncoding(chunk, { truncated: true }) ?? { name: 'utf-8', certain: false },
    )
    yield decode(chunk, true)
    onRead?.(stored.bytesRead / bytes)
  }
  if (decode) yield decode(new Uint8Array())
}
