/** Which server a provider's name stands for, and which key may go there. */

import { UserError } from '../../../shared/errors.ts'
import type { ApiName } from '../../../shared/model/models.ts'
import { WORKSPACE_HEADER } from '../../../shared/model/providers.ts'
import type { Settings } from '../../../shared/model/settings.ts'

const ANTHROPIC_URL = 'https://api.anthropic.com'

const ONE_WORD = /^[\x21-\x7e]+$/
const HEADER_LINE = /^([\w!#$%&'*+.^`|~-]+)\s*:\s*([\t\x20-\x7e]*)$/
/** Loopback, private and Tailscale addresses, and names that only a local network knows. */
const LOCAL_HOST =
  /^(0|10|127|192\.168|172\.(1[6-9]|2\d|3[01])|100\.(6[4-9]|[7-9]\d|1[01]\d|12[0-7]))(\.\d+)+$|^\[(::1\]|f[cde])|^[\w-]+$|\.(localhost|local|lan|internal|home\.arpa|ts\.net)$/

/** What a request adds to the address. Many servers print theirs with a part of that. */
const MESSAGES_PATH = /(\/v1(\/messages)?)?\/*$/
const OPENAI_PATH = /(\/chat\/completions|\/responses)?\/*$/

export interface EndpointOptions {
  /** A name from the `providers` setting. Null is the default endpoint. */
  name: string | null
  settings: Settings
  env: NodeJS.ProcessEnv
  /** Reprise's, where it keeps what servers have told it. */
  home: string
  /** The key that was entered in the app for this provider. One in the environment wins. */
  storedKey?: string | undefined
  /** Entering a key would be no cure here. */
  readsOnlyVariables?: boolean
}

export interface Endpoint {
  name: string | null
  api: ApiName
  /** What comes before `/v1/messages`, `/chat/completions` or `/responses`. */
  baseUrl: string
  /** Sent with every request. */
  headers: Record<string, string>
  contextWindow: number | undefined
  host: string
  isAnthropic: boolean
  /** On this machine or its network, where a model may be slow to load and to read. */
  isLocal: boolean
  key: string | null
  /** How to give this endpoint a key, as the end of a sentence. */
  keyCure: string
  /** The same for a workspace. */
  workspaceCure: string
  /** Where its address is set, for messages. */
  addressSource: string
  models: string[] | undefined
}

export function resolveEndpoint(options: EndpointOptions): Endpoint {
  const { name, settings, env } = options
  const configured = configurationOf(name, settings, env)
  const { api = 'anthropic', baseUrl, apiKeyEnv, models, contextWindow } = configured
  const addressSource = name === null ? 'ANTHROPIC_BASE_URL' : `the baseUrl of provider "${name}"`
  const url = parseAddress(baseUrl, addressSource)
  const isAnthropic = url.origin === ANTHROPIC_URL
  const headers = { ...configured.headers, ...workspaceHeader(options) }
  const { key, keyCure } = keyFor(options, apiKeyEnv)

  const hasOwnWay = Object.keys(headers).some((each) => /^(authorization|x-api-key)$/i.test(each))
  if (key === null && !hasOwnWay && (isAnthropic || (name !== null && apiKeyEnv))) {
    const owner = name === null ? 'Anthropic' : `provider "${name}"`
    throw new UserError(`There is no API key for ${owner}: ${keyCure}.`)
  }
  if (key !== null && !ONE_WORD.test(key)) {
    throw new UserError(`The API key holds a space or another character no key has: ${keyCure}.`)
  }
  const path = url.pathname.replace(api === 'anthropic' ? MESSAGES_PATH : OPENAI_PATH, '')
  const address = { baseUrl: url.origin + path, host: url.host, addressSource }
  const place = { isAnthropic, isLocal: LOCAL_HOST.test(url.hostname) }
  const access = { key, keyCure, workspaceCure: workspaceCureFor(name), headers }
  return { name, api, ...address, ...place, ...access, contextWindow, models }
}

function keyFor(options: EndpointOptions, variable: string | undefined) {
  const { name, env, storedKey, readsOnlyVariables } = options
  const inVariable = (source: string) => {
    const key = cleanKey(env[source])
    return key === null ? null : { key, keyCure: `put a valid key in ${source}` }
  }
  const outside = variable ? `set ${variable}` : 'name a variable in the provider\'s "apiKeyEnv"'
  const entered = {
    key: cleanKey(storedKey),
    keyCure: readsOnlyVariables
      ? `${outside}, since a key that is entered in the app serves only the app`
      : `${outside}, or enter a key in the app's settings`,
  }
  const token = name === null && entered.key === null ? inVariable('ANTHROPIC_AUTH_TOKEN') : null
  return (variable ? inVariable(variable) : null) ?? token ?? entered
}

function workspaceHeader({ name, env }: EndpointOptions): Record<string, string> {
  const id = name === null ? cleanKey(env.ANTHROPIC_WORKSPACE_ID) : null
  if (id === null) return {}
  if (ONE_WORD.test(id)) return { [WORKSPACE_HEADER]: id }
  throw new UserError(
    `The workspace's id holds a space or another character no id has: ${workspaceCureFor(name)}.`,
  )
}

const workspaceCureFor = (name: string | null) =>
  name === null
    ? "set ANTHROPIC_WORKSPACE_ID, or enter the id with the key in the app's settings"
    : `put it under "${WORKSPACE_HEADER}" in the "headers" of provider "${name}"`

/** The message leaves a bad line out, as it may hold a credential. */
function customHeaders(lines = ''): Record<string, string> {
  const headers = lines.split(/\r?\n/).flatMap((line, index) => {
    if (!line.trim()) return []
    const [, name, value] = HEADER_LINE.exec(line.trim()) ?? []
    if (name !== undefined) return [[name, value]]
    throw new UserError(
      `Line ${index + 1} of ANTHROPIC_CUSTOM_HEADERS is not a header: write one "Name: value" a line, in ASCII.`,
    )
  })
  return Object.fromEntries(headers)
}

function configurationOf(
  name: string | null,
  { providers }: Settings,
  env: NodeJS.ProcessEnv,
): Settings['providers'][string] {
  if (name === null) {
    const baseUrl = env.ANTHROPIC_BASE_URL?.trim() || ANTHROPIC_URL
    const headers = customHeaders(env.ANTHROPIC_CUSTOM_HEADERS)
    return { baseUrl, apiKeyEnv: 'ANTHROPIC_API_KEY', headers }
  }
  const configured = Object.hasOwn(providers, name) ? providers[name] : undefined
  if (configured) return configured
  const others = Object.keys(providers).join(', ')
  const choice = others ? `choose one of ${others}, or ` : ''
  throw new UserError(
    `There is no provider named "${name}": ${choice}add it to "providers" in settings.json.`,
  )
}

function parseAddress(address: string, source: string): URL {
  const url = URL.parse(address)
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return url
  throw new UserError(
    `The address in ${source} cannot be used: write it like http://localhost:8080, without a user name or password.`,
  )
}

/** Keys are pasted with a line break, or keep their quotes from an env file. */
const cleanKey = (key: string | undefined) => key?.trim().replace(/^(["'])(.*)\1$/, '$2') || null
