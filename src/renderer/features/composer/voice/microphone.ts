import { messageOf, UserError } from '../../../../shared/errors.ts'
import { SAMPLE_RATE } from '../../../../shared/wav.ts'
import type { SampleBatch } from './pcm-worklet.ts'
// oxlint-disable-next-line import/default -- the bundler makes this the address of the built module
import workletUrl from './pcm-worklet.ts?worker&url'

const FAULTS: Record<string, string> = {
  NotFoundError: 'No microphone was found. Connect one, or drop an audio file here.',
  NotAllowedError:
    'Reprise may not use the microphone. Allow it in the privacy settings of your system, or drop an audio file here.',
  NotReadableError:
    'The microphone is busy. Close the program that is using it, or drop an audio file here.',
}

export async function openMicrophone(): Promise<MediaStream> {
  return navigator.mediaDevices.getUserMedia({ audio: true }).catch((error) => {
    const known = error instanceof Error ? FAULTS[error.name] : undefined
    throw new UserError(
      known ??
        `The microphone cannot be opened (${messageOf(error)}). Drop an audio file here instead.`,
    )
  })
}

/** Delivers mono samples at Whisper's rate until `signal` aborts or the microphone goes away. */
export async function listen(
  microphone: MediaStream,
  signal: AbortSignal,
  onSamples: (samples: Float32Array) => void,
): Promise<void> {
  const context = new AudioContext({ sampleRate: SAMPLE_RATE })
  try {
    await context.audioWorklet.addModule(workletUrl)
    const node = new AudioWorkletNode(context, 'pcm', {
      numberOfOutputs: 0,
      channelCount: 1,
      channelCountMode: 'explicit',
    })
    context.createMediaStreamSource(microphone).connect(node)
    await new Promise<void>((resolve) => {
      node.port.onmessage = ({ data }: MessageEvent<SampleBatch>) => {
        onSamples(data.samples)
        if (!data.isLast) return
        node.port.close()
        resolve()
      }
      const end = () => node.port.postMessage('end')
      if (signal.aborted) end()
      signal.addEventListener('abort', end)
      for (const track of microphone.getTracks()) track.addEventListener('ended', end)
    })
  } finally {
    void context.close()
  }
}
