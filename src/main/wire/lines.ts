/** Lines over a pair of streams, with a bound on what either direction can hold. */

import type { Readable, Writable } from 'node:stream'
import { MAX_MESSAGE_BYTES, tooLarge } from './messages.ts'

export interface Streams {
  input: Readable
  output: Writable
}

const NEWLINE = 0x0a
/** A long line goes out in slices, so that a slow reader can be told from one that has stopped. */
const SLICE_BYTES = 64 * 1024

/**
 * Reads no faster than its lines are taken, and throws as soon as one passes the limit. A broken
 * stream just ends, and a last line without its newline is dropped: it may have been cut short.
 */
export async function* linesOf(input: Readable, onBytes: () => void): AsyncGenerator<Buffer> {
  let pieces: Buffer[] = []
  let size = 0
  for await (let chunk of chunksOf(input)) {
    onBytes()
    while (chunk.length > 0) {
      const end = chunk.indexOf(NEWLINE)
      const piece = end < 0 ? chunk : chunk.subarray(0, end)
      size += piece.length
      if (size > MAX_MESSAGE_BYTES) throw tooLarge()
      pieces.push(piece)
      if (end < 0) break
      const line = Buffer.concat(pieces)
      pieces = []
      size = 0
      chunk = chunk.subarray(end + 1)
      yield line
    }
  }
}

async function* chunksOf(input: Readable): AsyncGenerator<Buffer> {
  try {
    // The two streams may be one socket, which still has things to say.
    yield* input.iterator({ destroyOnReturn: false })
  } catch {}
}

export interface LineWriter {
  write(line: Buffer): void
  /** The bytes that the other end has yet to take. */
  readonly backlog: number
  /** Drops the lines that have not begun to go out. */
  discard(): void
  /** Ends the stream after what is waiting. */
  end(): void
}

export function createLineWriter(output: Writable, onTaken: () => void = () => {}): LineWriter {
  let waiting: Buffer[] = []
  let waitingBytes = 0
  /** What is left of the lines that have begun. */
  let begun: Buffer = Buffer.alloc(0)
  let isWriting = false
  let isEnding = false

  function takeSlice(): Buffer {
    if (begun.length === 0) {
      let bytes = 0
      const full = waiting.findIndex((line) => (bytes += line.length) > SLICE_BYTES)
      const lines = waiting.splice(0, full < 0 ? waiting.length : Math.max(full, 1))
      begun = lines.length === 1 && lines[0] ? lines[0] : Buffer.concat(lines)
      waitingBytes -= begun.length
    }
    const slice = begun.subarray(0, SLICE_BYTES)
    begun = begun.subarray(SLICE_BYTES)
    return slice
  }

  function pump(): void {
    if (isWriting || !output.writable) return
    const slice = takeSlice()
    if (slice.length === 0) return void (isEnding && output.end())
    isWriting = true
    output.write(slice, () => {
      isWriting = false
      onTaken()
      pump()
    })
  }

  return {
    write(line) {
      if (isEnding) return
      waiting.push(line)
      waitingBytes += line.length
      pump()
    },
    get backlog() {
      return waitingBytes + begun.length + output.writableLength
    },
    discard() {
      waiting = []
      waitingBytes = 0
    },
    end() {
      isEnding = true
      pump()
    },
  }
}
