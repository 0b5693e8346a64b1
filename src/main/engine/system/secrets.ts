/** What a secret is, and taking secrets out of text, whole or in pieces. */

import type { Settings } from '../../../shared/model/settings.ts'

export const MARKER = '[redacted]'

/** A shorter value is a placeholder such as "ollama", which honest text and `PATH` may well hold. */
const MIN_SECRET_LENGTH = 12
/** Where a text was cut off, this much of a secret's start counts as the secret. */
const MIN_CUT_LENGTH = 8
const MIN_QUOTED_LENGTH = 6

export type KeySettings = Pick<Settings, 'providers' | 'transcriptionKeyEnv'> &
  Partial<Pick<Settings, 'webhooks'>>

export const keyVariables = (settings: KeySettings): string[] => [
  'ANTHROPIC_API_KEY',
  'ANTHROPIC_AUTH_TOKEN',
  'ANTHROPIC_CUSTOM_HEADERS',
  ...(settings.transcriptionKeyEnv ? [settings.transcriptionKeyEnv] : []),
  ...Object.values(settings.providers).flatMap((provider) => provider.apiKeyEnv ?? []),
]

/** The credentials that Reprise itself was given: in variables, in the settings, or `entered` in the app. */
export function secretsOf(
  env: NodeJS.ProcessEnv,
  settings: KeySettings,
  entered: readonly (string | null | undefined)[] = [],
): string[] {
  return [
    ...keyVariables(settings).map((name) => env[name]),
    ...credentialsIn(env.ANTHROPIC_CUSTOM_HEADERS?.split('\n') ?? []),
    ...Object.values(settings.providers).flatMap(({ headers }) => credentialsAmong(headers)),
    ...(settings.webhooks ?? []).map(({ secret }) => secret),
    ...entered,
  ]
    .map((secret) => secret?.trim() ?? '')
    .filter((secret) => secret.length >= MIN_SECRET_LENGTH)
}

const CREDENTIAL_HEADER = /^[^:]*(?:auth|key|token|secret|password|cookie)[^:]*:\s*(?:\w+ )?(.+)/i

const linesOf = (headers: Record<string, string> = {}) =>
  Object.entries(headers).map(([name, value]) => `${name}: ${value}`)

/** The values of the headers that are named like credentials, without a scheme such as "Bearer". */
const credentialsIn = (lines: string[]) =>
  lines.flatMap((line) => CREDENTIAL_HEADER.exec(line.trim())?.[1] ?? [])

export const credentialsAmong = (pairs?: Record<string, string>) => credentialsIn(linesOf(pairs))

export interface Redactor {
  (text: string): string
  /** For a text that may have been cut off in the middle of a secret. */
  cut(text: string): string
  stream(): RedactingStream
  /** How many secrets it has taken out so far. */
  count(): number
}

interface RedactingStream {
  /** Gives what can be passed on. An end that may begin a secret is held back for the next piece. */
  push(piece: string): string
  /** What is held back, for when no more may come. */
  rest(): string
}

/** `changing` gives secrets that can appear while it is in use, as a new list when one has. */
export function createRedactor(
  secrets: readonly string[],
  changing?: () => readonly string[],
): Redactor {
  let longestFirst: string[] | undefined
  let included: readonly string[] | undefined
  let count = 0

  function known(): string[] {
    const latest = changing?.()
    if (longestFirst && latest === included) return longestFirst
    included = latest
    const all = [...secrets, ...(latest ?? []).filter(({ length }) => length >= MIN_SECRET_LENGTH)]
    return (longestFirst = all.filter(Boolean).sort((a, b) => b.length - a.length))
  }

  function mark(): string {
    count += 1
    return MARKER
  }

  const redact = (text: string) =>
    known().reduce((clean, secret) => clean.replaceAll(secret, mark), text)

  /** The text up to where its end begins a secret, and that end. */
  function split(text: string): [clean: string, held: string] {
    const clean = redact(text)
    const all = known()
    const earliest = Math.max(0, clean.length - (all[0]?.length ?? 0))
    for (let at = earliest; at < clean.length; at += 1) {
      const end = clean.slice(at)
      if (all.some((secret) => secret.startsWith(end))) return [clean.slice(0, at), end]
    }
    return [clean, '']
  }

  const settle = (held: string) => (held.length < MIN_CUT_LENGTH ? held : mark())

  function cut(text: string): string {
    const [clean, held] = split(text)
    return clean + settle(held)
  }

  function stream(): RedactingStream {
    let held = ''
    return {
      push(piece) {
        const [clean, end] = split(held + piece)
        held = end
        return clean
      },
      rest: () => settle(held),
    }
  }

  return Object.assign(redact, { cut, stream, count: () => count })
}

/** Servers quote the key that they refuse. There even a short one goes, unless it is as short as "x". */
export function withoutKey(
  complaint: string,
  { key, headers }: { key?: string | null; headers?: Record<string, string> },
): string {
  const sent = [key ?? '', ...credentialsAmong(headers)]
  return createRedactor(sent.filter(({ length }) => length >= MIN_QUOTED_LENGTH))(complaint)
}
