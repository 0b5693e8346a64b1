/** The failures in which no server has refused anything. */

import { codeOf, messageOf, UserError } from '../../../../shared/errors.ts'
import { recordOf } from '../../../../shared/json.ts'
import { oneLine } from '../../../../shared/text.ts'
import { ModelFault } from '../../policy/model.ts'
import { withoutKey } from '../../system/secrets.ts'
import type { Endpoint } from '../endpoint.ts'

export const MAX_QUOTE = 300
const PROBE_MS = 2000
/** How a TLS server answers plain HTTP, and how a proxy refuses. */
const NOT_THE_SERVERS = [400, 403, 407]

const UNTRUSTED = /CERT|UNABLE_TO_VERIFY|SELF_SIGNED/
const NOT_TLS = /WRONG.VERSION.NUMBER|PACKET.LENGTH.TOO.LONG|UNKNOWN.PROTOCOL|record.layer.failure/i
const LOST = [
  'ECONNRESET',
  'EPIPE',
  'UND_ERR_SOCKET',
  'UND_ERR_BODY_TIMEOUT',
  'UND_ERR_HEADERS_TIMEOUT',
]

export function connectionFault(error: unknown, endpoint: Endpoint): ModelFault {
  const { host } = endpoint
  const causes = causesOf(error)
  const ours = causes.find((cause) => cause instanceof UserError)
  if (ours) return new ModelFault(ours.message, { kind: 'invalid' })

  const code = lastCode(error)
  const detail = oneLine(withoutKey(messageOf(causes.at(-1)) || code, endpoint), MAX_QUOTE)
  if (UNTRUSTED.test(code)) {
    const message = `The certificate of ${host} is not trusted (${detail}): if a proxy signed it, name its authority's file in NODE_EXTRA_CA_CERTS or the "caFile" setting.`
    return new ModelFault(message, { kind: 'invalid' })
  }
  if (NOT_TLS.test(`${code} ${detail}`)) return wrongScheme(endpoint, 'http')
  if (/proxy.*\(40[37]\)/i.test(detail)) {
    const message = `The proxy refused the way to ${host} (${detail}): put its user name and password in its address, or list the host in NO_PROXY.`
    return new ModelFault(message, { kind: 'invalid' })
  }
  if (LOST.includes(code)) {
    return new ModelFault(`The connection to ${host} was lost (${detail}).`, { kind: 'transient' })
  }
  const cure = endpoint.isAnthropic
    ? 'check the network and the proxy'
    : `check that the server is running, ${endpoint.addressSource} and any proxy`
  return new ModelFault(
    `Cannot reach ${host} (${detail}): ${cure}.`,
    { kind: 'unreachable' },
    { doubtsAddress: !endpoint.isAnthropic },
  )
}

export function wrongScheme(endpoint: Endpoint, right: 'http' | 'https'): ModelFault {
  const { host, isAnthropic, addressSource } = endpoint
  if (isAnthropic) {
    const message = `Something other than ${host} answered, without TLS: check the network and the proxy.`
    return new ModelFault(message, { kind: 'unreachable' })
  }
  const [speaks, wrong] = right === 'http' ? ['plain HTTP', 'https'] : ['only HTTPS', 'http']
  const message = `${host} speaks ${speaks}: begin ${addressSource} with ${right}:// instead of ${wrong}://.`
  return new ModelFault(message, { kind: 'invalid' })
}

/**
 * A TLS server hangs up on plain HTTP, and llama.cpp leaves a handshake unanswered, as any server may
 * that is in trouble. A request by the other scheme, without the key, tells the two apart.
 */
export async function schemeFault(error: unknown, endpoint: Endpoint, fetcher: typeof fetch) {
  const { protocol, hostname, port } = new URL(endpoint.baseUrl)
  const other = protocol === 'http:' ? 'https' : 'http'
  // Nobody serves plain HTTP on the port of HTTPS.
  if (!isUnanswered(error) || (other === 'http' && !port)) return undefined
  const signal = AbortSignal.timeout(PROBE_MS)
  const asked = { method: 'HEAD', redirect: 'manual', signal } as const
  const answers = await fetcher(`${other}://${hostname}:${port || 80}`, asked).then(
    ({ status }) => status < 500 && !NOT_THE_SERVERS.includes(status),
    (refusal) => UNTRUSTED.test(lastCode(refusal)),
  )
  return answers ? wrongScheme(endpoint, other) : undefined
}

function isUnanswered(error: unknown): boolean {
  const cause = causesOf(error).at(-1)
  const { socket, name } = recordOf(cause)
  if (LOST.includes(lastCode(error))) return !recordOf(socket).bytesRead
  return name === 'HTTPParserError' || /timed out|timeout/i.test(messageOf(cause))
}

const lastCode = (error: unknown) => causesOf(error).map(codeOf).findLast(Boolean) ?? ''

function causesOf(error: unknown): unknown[] {
  const causes = [error]
  for (let at = error; at instanceof Error && at.cause && causes.length < 8; at = at.cause) {
    causes.push(at.cause)
  }
  return causes
}
