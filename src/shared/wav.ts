/** Every clip is kept in one form, the one that Whisper takes: 16 kHz, mono, 16-bit WAV. */

export const SAMPLE_RATE = 16_000
const BYTES_PER_SAMPLE = 2
const HEADER_BYTES = 44
const FULL_SCALE = 0x7fff

export const pcmBytes = (seconds: number): number => seconds * SAMPLE_RATE * BYTES_PER_SAMPLE

export const pcmDurationMs = (bytes: number): number => Math.round((bytes / pcmBytes(1)) * 1000)

export function pcmOf(samples: Float32Array): Uint8Array<ArrayBuffer> {
  const pcm = new DataView(new ArrayBuffer(samples.length * BYTES_PER_SAMPLE))
  samples.forEach((sample, index) => {
    const clamped = Math.max(-1, Math.min(1, sample))
    pcm.setInt16(index * BYTES_PER_SAMPLE, Math.round(clamped * FULL_SCALE), true)
  })
  return new Uint8Array(pcm.buffer)
}

export function wavOf(pcm: Uint8Array): Uint8Array {
  const wav = new Uint8Array(HEADER_BYTES + pcm.length)
  const header = new DataView(wav.buffer)
  const tag = (at: number, text: string) => wav.set(new TextEncoder().encode(text), at)
  tag(0, 'RIFF')
  header.setUint32(4, wav.length - 8, true)
  tag(8, 'WAVEfmt ')
  header.setUint32(16, 16, true) // the size of this section
  header.setUint16(20, 1, true) // uncompressed
  header.setUint16(22, 1, true) // channels
  header.setUint32(24, SAMPLE_RATE, true)
  header.setUint32(28, pcmBytes(1), true)
  header.setUint16(32, BYTES_PER_SAMPLE, true)
  header.setUint16(34, BYTES_PER_SAMPLE * 8, true)
  tag(36, 'data')
  header.setUint32(40, pcm.length, true)
  wav.set(pcm, HEADER_BYTES)
  return wav
}

/** Reads back what `wavOf` wrote. */
export function samplesOf(wav: Uint8Array): Float32Array {
  const pcm = new DataView(wav.buffer, wav.byteOffset + HEADER_BYTES, wav.length - HEADER_BYTES)
  return new Float32Array(pcm.byteLength >> 1).map(
    (_, index) => pcm.getInt16(index * BYTES_PER_SAMPLE, true) / FULL_SCALE,
  )
}

/** The root mean square, from 0 for silence to 1. */
export function loudness(samples: Float32Array): number {
  return Math.sqrt(samples.reduce((sum, sample) => sum + sample * sample, 0) / samples.length) || 0
}
