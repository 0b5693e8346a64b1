/** Tells what a file is by its first bytes; names and extensions are not trusted. */

export type ImageFormat = 'png' | 'jpeg' | 'gif' | 'webp' | 'tiff' | 'bmp' | 'avif' | 'heic'
export type AudioFormat = 'wav' | 'mp3' | 'ogg' | 'flac' | 'webm' | 'm4a' | 'aac'

type Signatures<Format> = [format: Format, hex: RegExp][]

const IMAGES: Signatures<ImageFormat> = [
  ['png', /^89504e470d0a1a0a/],
  ['jpeg', /^ffd8ff/],
  // "GIF87a" or "GIF89a", and then a size, which unlike text is under 8,192 pixels a side.
  ['gif', /^474946383[79]61(..[01]|.{6}[01])/],
  ['webp', /^52494646.{8}57454250/],
  ['tiff', /^(49492[ab]00|4d4d002[ab])/],
  // "BM" starts words too, so the size of a known header must follow.
  ['bmp', /^424d.{24}(0c|28|34|38|6c|7c)000000/],
  ['avif', /^00.{6}66747970617669(66|73)/],
  ['heic', /^00.{6}66747970(6865(69|76)(63|78)|6d696631)/],
]

const AUDIO: Signatures<AudioFormat> = [
  ['wav', /^52494646.{8}57415645/],
  // A tag, or a bare layer III frame. `fffe` is left out: it is the mark of UTF-16 text.
  ['mp3', /^(4944330[234]|ff[ef][23]|fff[ab])/],
  ['aac', /^fff[0189]/],
  ['ogg', /^4f67675300/],
  ['flac', /^664c6143[08]0/],
  ['webm', /^1a45dfa3/],
  ['m4a', /^00.{6}66747970(4d344120|6d70343[12]|69736f6d)/],
]

const startOf = (bytes: Uint8Array) =>
  Array.from(bytes.subarray(0, 18), (byte) => byte.toString(16).padStart(2, '0')).join('')

function match<Format>(signatures: Signatures<Format>, bytes: Uint8Array): Format | null {
  const start = startOf(bytes)
  return signatures.find(([, hex]) => hex.test(start))?.[0] ?? null
}

export const sniffImage = (bytes: Uint8Array): ImageFormat | null => match(IMAGES, bytes)

export const sniffAudio = (bytes: Uint8Array): AudioFormat | null => match(AUDIO, bytes)

export const isPdf = (bytes: Uint8Array): boolean => startOf(bytes).startsWith('255044462d')
