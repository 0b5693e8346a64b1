/** Runs on the audio thread, and hands the microphone's samples to the window in batches. */

declare class AudioWorkletProcessor {
  readonly port: MessagePort
}
declare function registerProcessor(name: string, processor: typeof AudioWorkletProcessor): void

/** About an eighth of a second at 16 kHz: the most that a crash can take from a recording. */
const BATCH = 2048

registerProcessor(
  'pcm',
  class extends AudioWorkletProcessor {
    samples: number[] = []

    constructor() {
      super()
      // Any message asks for what is left, which ends the recording.
      this.port.onmessage = () => this.flush(true)
    }

    process(inputs: Float32Array[][]): boolean {
      this.samples.push(...(inputs[0]?.[0] ?? []))
      if (this.samples.length >= BATCH) this.flush(false)
      return true
    }

    flush(isLast: boolean): void {
      this.port.postMessage({ samples: Float32Array.from(this.samples.splice(0)), isLast })
    }
  },
)

export interface SampleBatch {
  samples: Float32Array
  isLast: boolean
}
