/** Serves the page and the file store, so that a window needs no access to `file:` addresses. */

import { extname, join } from 'node:path'
import { app, protocol } from 'electron'
import { APP_ORIGIN, SCHEME } from '../../shared/addresses.ts'
import { readFile } from '../engine/index.ts'
import type { RoutedClient } from './hosts/client.ts'

const PAGE_TYPES: Record<string, string> = {
  '.html': 'text/html',
  '.js': 'text/javascript',
  '.css': 'text/css',
  '.svg': 'image/svg+xml',
  '.woff2': 'font/woff2',
}

/** Nothing here can hold a script. */
const STORED_TYPES: Record<string, string> = {
  '.png': 'image/png',
  '.jpg': 'image/jpeg',
  '.jpeg': 'image/jpeg',
  '.gif': 'image/gif',
  '.webp': 'image/webp',
  '.wav': 'audio/wav',
  '.webm': 'audio/webm',
  '.ogg': 'audio/ogg',
}

/** `electron-vite dev` serves the page itself. */
export const PAGE_URL =
  (!app.isPackaged && process.env.ELECTRON_RENDERER_URL) || `${APP_ORIGIN}/index.html`

export function isAppAddress(address: string): boolean {
  const [url, page] = [URL.parse(address), new URL(PAGE_URL)]
  return url?.protocol === page.protocol && url.host === page.host
}

export function registerScheme(): void {
  const privileges = {
    standard: true,
    secure: true,
    stream: true,
    codeCache: true,
    supportFetchAPI: true,
  }
  protocol.registerSchemesAsPrivileged([{ scheme: SCHEME, privileges }])
}

export function servePages(client: RoutedClient): void {
  protocol.handle(SCHEME, (request) =>
    respond(client, request).catch(() => new Response(null, { status: 404 })),
  )
}

async function respond(client: RoutedClient, request: Request): Promise<Response> {
  const { pathname, searchParams } = new URL(request.url)
  const stored = /^\/stored\/(.+)$/.exec(pathname)?.[1]
  const type = (stored ? STORED_TYPES : PAGE_TYPES)[extname(pathname)]
  if (!type || !/^(\/[\w-][\w.-]*)+$/.test(pathname)) throw new Error(`${pathname} is not served.`)
  const bytes = stored
    ? await readStored(client, stored, searchParams.get('host') ?? undefined)
    : await readFile(join(import.meta.dirname, '../renderer', pathname))
  const headers = { 'content-type': type, 'x-content-type-options': 'nosniff' }
  return ranged(bytes, request.headers.get('range'), headers)
}

/**
 * From the one machine that is named: no other is to learn which files the rest have. A voice note
 * stays where it was recorded, which is likely to be here.
 */
async function readStored(client: RoutedClient, file: string, host?: string) {
  const from = (machine?: string) => client.call('readStoredFile', { file }, machine)
  const mayBeHere = host !== undefined && extname(file) === '.wav'
  const content = await (mayBeHere ? from().catch(() => from(host)) : from(host))
  return Buffer.from(String(content), 'base64')
}

/** An audio element can seek only where ranges are answered. */
function ranged(bytes: Buffer<ArrayBuffer>, range: string | null, headers: Record<string, string>) {
  const [, from, to] = /^bytes=(\d+)-(\d*)$/.exec(range ?? '') ?? []
  if (from === undefined) return new Response(bytes, { headers })
  const start = Number(from)
  const part = bytes.subarray(start, to ? Number(to) + 1 : undefined)
  if (part.length === 0) return new Response(null, { status: 416 })
  return new Response(part, {
    status: 206,
    headers: {
      ...headers,
      'accept-ranges': 'bytes',
      'content-length': String(part.length),
      'content-range': `bytes ${start}-${start + part.length - 1}/${bytes.length}`,
    },
  })
}
