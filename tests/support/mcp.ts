import { fileURLToPath } from 'node:url'

const node = (script, ...args) => ({
  command: process.execPath,
  args: [fileURLToPath(import.meta.resolve(script)), ...args],
})

/** Entries for `mcpServers`. */
export const EVERYTHING = node('@modelcontextprotocol/server-everything/dist/index.js', 'stdio')
export const ODD = node('../fixtures/odd-mcp-server.js')
export const filesystem = (folder) =>
  node('@modelcontextprotocol/server-filesystem/dist/index.js', folder)
