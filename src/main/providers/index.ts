import { UserError } from '../../shared/errors.ts'
import { DEMO } from '../../shared/session.ts'
import type { Provider } from '../agent/model.ts'
import { fetchFor } from '../system/network.ts'
import { Client } from './client.ts'
import { demoProvider } from './demo/provider.ts'
import { resolveEndpoint, type EndpointOptions } from './endpoint.ts'
import type { ImageReader } from './image-cache.ts'
import { messagesProvider } from './messages-provider.ts'

/** Makes no request. Throws a `UserError` for a missing key, a bad address or an unknown name. */
export function openProvider(options: EndpointOptions & { readImage: ImageReader }): Provider {
  const { name, settings, env, readImage } = options
  if (name === DEMO && Object.hasOwn(settings.providers, DEMO)) {
    throw new UserError(`"${DEMO}" names the scripted demo: rename your provider in settings.json.`)
  }
  if (name === DEMO) return demoProvider()
  const endpoint = resolveEndpoint(options)
  const client = new Client(endpoint, fetchFor(settings, env))
  return messagesProvider({ endpoint, client, settings, readImage })
}
