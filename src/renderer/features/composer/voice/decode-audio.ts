import { UserError } from '../../../../shared/errors.ts'
import { INPUT_LIMITS } from '../../../../shared/input-limits.ts'
import { pcmOf, SAMPLE_RATE } from '../../../../shared/wav.ts'

/** Any audio that Chromium plays, as the samples of a clip. */
export async function decodeAudio(file: File): Promise<Uint8Array> {
  const unreadable = (): never => {
    throw new UserError(`${file.name} is damaged or unusual audio; convert it to WAV or MP3.`)
  }
  // Decoding takes hundreds of times a file's size, so its stated length is checked first.
  const stated = await statedDuration(file).catch(unreadable)
  if (Number.isFinite(stated)) checkDuration(file, stated)
  const decoder = new OfflineAudioContext(1, 1, SAMPLE_RATE)
  const audio = await decoder.decodeAudioData(await file.arrayBuffer()).catch(unreadable)
  checkDuration(file, audio.duration)
  return pcmOf(await toMono(audio))
}

function checkDuration({ name }: File, seconds: number): void {
  const limit = INPUT_LIMITS.recordingSecs
  if (seconds <= limit) return
  throw new UserError(`${name} is longer than ${limit / 60} minutes; cut it into shorter files.`)
}

function statedDuration(file: File): Promise<number> {
  const url = URL.createObjectURL(file)
  return new Promise<number>((resolve, reject) => {
    const audio = new Audio(url)
    audio.onloadedmetadata = () => resolve(audio.duration)
    audio.onerror = reject
  }).finally(() => URL.revokeObjectURL(url))
}

async function toMono(buffer: AudioBuffer): Promise<Float32Array> {
  const mixer = new OfflineAudioContext(1, buffer.length, SAMPLE_RATE)
  const source = new AudioBufferSourceNode(mixer, { buffer })
  source.connect(mixer.destination)
  source.start()
  return (await mixer.startRendering()).getChannelData(0)
}
