import { onTestFinished } from 'vitest'
import { startStandIn } from './stand-in.ts'

export * from './stand-in.ts'

/** A stand-in that is closed when the test ends, and fails it for a refusal that it did not ask for. */
export async function standIn(script, options) {
  const server = await startStandIn(script, options)
  onTestFinished(() => server.close())
  return server
}
