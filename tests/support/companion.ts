/** An editor's companion server on loopback, built on the MCP SDK from the published protocol. */

import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { mkdirSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js'
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js'

/** Announces itself under `temp`, which the product must have as its temp folder. */
export async function startCompanion({ temp, workspacePath, openFiles = [] }) {
  const authToken = randomUUID()
  const transports = new Map()
  let requests = 0
  const notify = (transport) =>
    transport.send({
      jsonrpc: '2.0',
      method: 'ide/contextUpdate',
      params: { workspaceState: { openFiles } },
    })

  async function openTransport() {
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => void transports.set(id, transport),
    })
    await new McpServer({ name: 'companion', version: '1' }).connect(transport)
    return transport
  }

  const server = createServer(async (request, response) => {
    requests++
    if (request.url !== '/mcp') return response.writeHead(404).end()
    if (request.headers.authorization !== `Bearer ${authToken}`) {
      return response.writeHead(401).end()
    }
    const transport = transports.get(request.headers['mcp-session-id']) ?? (await openTransport())
    const handling = transport.handleRequest(request, response)
    if (request.method === 'GET') setImmediate(notify, transport)
    await handling
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')

  const { port } = server.address()
  const file = join(temp, 'gemini', 'ide', `gemini-ide-server-${process.pid}-${port}.json`)
  mkdirSync(join(file, '..'), { recursive: true })
  const ideInfo = { name: 'test', displayName: 'Test Editor' }
  writeFileSync(file, JSON.stringify({ port, workspacePath, authToken, ideInfo }))

  return {
    file,
    requests: () => requests,
    async show(files) {
      openFiles = files
      await Promise.all([...transports.values()].map(notify))
    },
    /** Like a crash: the file stays behind. */
    close() {
      server.close()
      server.closeAllConnections()
    },
  }
}
