import { UserError } from '../../../shared/errors.ts'
import { DEMO } from '../../../shared/model/session.ts'
import type { Provider } from '../policy/model.ts'
import { fetchFor } from '../system/network.ts'
import { demoProvider } from './demo/provider.ts'
import { type EndpointOptions, resolveEndpoint } from './endpoint.ts'
import type { Api, Connection, Memory } from './wire/api.ts'
import { firstByteSecs } from './wire/attempt.ts'
import type { ImageReader } from './wire/images.ts'
import { serverProvider } from './wire/provider.ts'

/** Makes no request. Throws a `UserError` for a missing key, a bad address or an unknown name. */
export function openProvider(options: EndpointOptions & { readImage: ImageReader }): Provider {
  const { name, settings, env, home, readImage } = options
  if (name === DEMO && Object.hasOwn(settings.providers, DEMO)) {
    throw new UserError(`"${DEMO}" names the scripted demo: rename your provider in settings.json.`)
  }
  if (name === DEMO) return demoProvider()
  const endpoint = resolveEndpoint(options)
  const fetch = fetchFor(settings, env, firstByteSecs(endpoint, settings))
  const connection = { endpoint, fetch, readImage }
  return serverProvider({ connection, settings, home, loadApi })
}

/** Loads the code of the endpoint's API, and no other's. */
async function loadApi(connection: Connection, memory: Memory): Promise<Api> {
  return connection.endpoint.api === 'anthropic'
    ? (await import('./anthropic/messages-api.ts')).messagesApi(connection)
    : (await import('./openai/api.ts')).openAiApi(connection, memory)
}
