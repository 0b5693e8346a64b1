/** Every request that the product makes goes through `fetchFor`, so that one proxy set-up covers all. */

import type { Dispatcher } from 'undici'
import { codeOf, UserError } from '../../../shared/errors.ts'
import type { Settings } from '../../../shared/model/settings.ts'
import { decodeText, detectEncoding } from './encodings.ts'
import { readFile } from './open-files.ts'

/** The built-in fetch gives up on a silent connection after this long. */
const BUILT_IN_PATIENCE_SECS = 300
/** Where the runtime's fetch keeps its connections, by undici's convention. */
const BUILT_IN = Symbol.for('undici.globalDispatcher.1')
/** Each caller has its own. */
const NO_DEADLINE = { headersTimeout: 0, bodyTimeout: 0 }

/** The built-in connections, with more patience. A second HTTP client would slow each request. */
const patient = {
  dispatch: (options, handler) =>
    Reflect.get(globalThis, BUILT_IN).dispatch({ ...options, ...NO_DEADLINE }, handler),
} satisfies Pick<Dispatcher, 'dispatch'>

interface Route {
  httpProxy: string
  httpsProxy: string
  noProxy: string
  caFile: string
}

/** One for each route, so that connections are reused. */
const dispatchers = new Map<string, Promise<Dispatcher>>()

/** A fetch that honours the `proxy` and `caFile` settings and their usual variables. */
export function fetchFor(
  settings: Settings,
  env: NodeJS.ProcessEnv,
  patienceSecs = settings.streamIdleTimeoutSecs,
): typeof fetch {
  const route = routeOf(settings, env)
  const isPlain = !route.httpProxy && !route.httpsProxy && !route.caFile
  if (isPlain && patienceSecs <= BUILT_IN_PATIENCE_SECS) return fetch
  return async (input, init) => {
    const routed = { ...init, dispatcher: isPlain ? patient : await dispatcherFor(route) }
    return fetch(input, routed)
  }
}

function routeOf(settings: Settings, env: NodeJS.ProcessEnv): Route {
  const variable = (name: string) => (env[name] || env[name.toUpperCase()] || '').trim()
  const httpProxy = settings.proxy || variable('http_proxy') || variable('all_proxy')
  const httpsProxy = settings.proxy || variable('https_proxy') || httpProxy
  // Node reads this variable as it starts; Electron does not.
  const extra = env.NODE_EXTRA_CA_CERTS ?? ''
  const isTrusted = !process.versions.electron && extra === process.env.NODE_EXTRA_CA_CERTS
  const caFile = settings.caFile ?? (isTrusted ? '' : extra)
  return { httpProxy, httpsProxy, noProxy: variable('no_proxy'), caFile }
}

function dispatcherFor(route: Route): Promise<Dispatcher> {
  const key = JSON.stringify(route)
  const known = dispatchers.get(key)
  if (known) return known
  const opened = openDispatcher(route)
  dispatchers.set(key, opened)
  opened.catch(() => dispatchers.delete(key))
  return opened
}

async function openDispatcher(route: Route): Promise<Dispatcher> {
  const { Dispatcher1Wrapper, EnvHttpProxyAgent } = await import('undici')
  const tls = route.caFile ? { ca: await authorities(route.caFile) } : {}
  const agent = new EnvHttpProxyAgent({
    httpProxy: proxyAddress(route.httpProxy),
    httpsProxy: proxyAddress(route.httpsProxy),
    noProxy: route.noProxy,
    requestTls: tls,
    proxyTls: tls,
    ...NO_DEADLINE,
  })
  // The runtime's fetch is an older undici than the package.
  return new Dispatcher1Wrapper(agent)
}

/** The variables often lack a scheme. The message leaves the address out, as it may hold a password. */
function proxyAddress(value: string): string {
  if (!value) return ''
  const address = value.includes('://') ? value : `http://${value}`
  if (/^(https?|socks5?):/i.test(address) && URL.canParse(address)) return address
  throw new UserError(
    'The proxy address is not valid: write HTTPS_PROXY, HTTP_PROXY or ALL_PROXY as http://host:port.',
  )
}

/** The usual authorities and those in `file`, which may be PEM or DER. */
async function authorities(file: string): Promise<string[]> {
  const [tls, { X509Certificate }] = await Promise.all([import('node:tls'), import('node:crypto')])
  try {
    const bytes = await readFile(file)
    const text = detectEncoding(bytes) ? decodeText(bytes) : ''
    const pems = text.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g)
    const usual = tls.getCACertificates?.() ?? tls.rootCertificates
    return [...usual, ...(pems ?? [new X509Certificate(bytes).toString()])]
  } catch (error) {
    const cause = codeOf(error) === 'ENOENT' ? 'does not exist' : 'holds no readable certificate'
    throw new UserError(
      `The certificate file ${file} ${cause}: mend the caFile setting or NODE_EXTRA_CA_CERTS.`,
    )
  }
}
