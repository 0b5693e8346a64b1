import type { OutputHome } from '../tools/output.ts'
import type { Tool } from '../tools/tool.ts'
import type { ServerEntry } from './config.ts'
import { createServer, type McpServer, type ServerHost } from './server.ts'
import { toolsOfServer } from './tool.ts'

const SHARED = ''

/** The MCP servers of this process. Sessions that work in one folder share theirs, but for those lent. */
export function createPool(host: ServerHost) {
  /** By the session that they are lent to, or else `SHARED`, and then by folder. */
  const owners = new Map<string, Map<string, Map<string, McpServer>>>()
  const closing = new Set<Promise<void>>()

  function retire(server: McpServer): void {
    const closed = server.retire().finally(() => closing.delete(closed))
    closing.add(closed)
  }

  /** Brings the folder's servers in line with `entries`, without starting any. */
  function serversFor(folder: string, entries: ServerEntry[], owner = SHARED): McpServer[] {
    const folders = owners.get(owner) ?? new Map<string, Map<string, McpServer>>()
    owners.set(owner, folders)
    const before = folders.get(folder) ?? new Map<string, McpServer>()
    const after = new Map(
      entries.map((entry) => {
        const key = JSON.stringify(entry)
        return [key, before.get(key) ?? createServer(entry, folder, host)]
      }),
    )
    folders.set(folder, after)
    for (const [key, server] of before) if (!after.has(key)) retire(server)
    return [...after.values()]
  }

  function retireAllOf(owner: string): void {
    for (const folder of owners.get(owner)?.keys() ?? []) serversFor(folder, [], owner)
    owners.delete(owner)
  }

  async function close(): Promise<void> {
    for (const owner of owners.keys()) retireAllOf(owner)
    await Promise.all(closing)
  }

  return { serversFor, retireAllOf, close }
}

/** In order of name, so that the list changes only when the tools do. */
export async function toolsOf(servers: McpServer[], host: OutputHome): Promise<Tool[]> {
  const lists = await Promise.all(
    servers.map(async (server) => toolsOfServer(server, await server.offers(), host)),
  )
  return lists.flat().sort((a, b) => (a.spec.name < b.spec.name ? -1 : 1))
}
