import { execFileSync, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { buffer } from 'node:stream/consumers'
import { pcmOf, SAMPLE_RATE, samplesOf } from '../../src/shared/wav.ts'

/** The folder that `scripts/fetch-speech-model.ts` prints. */
export const WHISPER_DIR = process.env.TEST_WHISPER_DIR

/** Why real speech cannot be tested here, or null. Under `TEST_REQUIRE_ALL` nothing is skipped. */
export function whyNoSpeech() {
  if (process.env.TEST_REQUIRE_ALL === '1') return null
  if (!WHISPER_DIR) return 'TEST_WHISPER_DIR names no model: see scripts/fetch-speech-model.ts'
  return spawnSync('espeak-ng', ['--version']).error ? 'espeak-ng is not installed' : null
}

/** The text as espeak-ng says it, as the samples of a clip. */
export function speak(text) {
  const wav = execFileSync('espeak-ng', ['--stdout', '-v', 'en-us', '-s', '140', text])
  const spoken = samplesOf(wav)
  const step = wav.readUInt32LE(24) / SAMPLE_RATE
  return pcmOf(
    new Float32Array(Math.floor((spoken.length - 1) / step)).map((_, index) => {
      const [before, past] = [Math.floor(index * step), (index * step) % 1]
      return spoken[before] * (1 - past) + spoken[before + 1] * past
    }),
  )
}

/** A steady note, for tests in which no model listens. */
export const tone = (seconds) =>
  new Float32Array(seconds * SAMPLE_RATE).map((_, index) => Math.sin(index / 6) / 4)

/** A loopback server. `answer` gets each call as a `Request`, and gives a `Response`. */
export async function serve(answer) {
  const server = createServer(async (incoming, outgoing) => {
    const { method, headers } = incoming
    const body = method === 'POST' ? await buffer(incoming) : null
    const response = await answer(new Request(url + incoming.url, { method, headers, body }))
    outgoing.writeHead(response.status, Object.fromEntries(response.headers))
    outgoing.end(await response.bytes())
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const url = `http://127.0.0.1:${server.address().port}`
  return { url, close: () => void server.close().closeAllConnections() }
}
