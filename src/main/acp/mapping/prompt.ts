/** What an editor sends, in the engine's terms: a prompt, and its MCP servers. */

import { fileURLToPath } from 'node:url'
import type { ContentBlock, McpServer } from '@agentclientprotocol/sdk'
import { UserError } from '../../../shared/errors.ts'

/** For `composeMessage`. A link stays a name in the text, which the agent reads under the rules. */
export function draftOf(prompt: readonly ContentBlock[]) {
  const files: { name: string; content: string }[] = []
  let text = ''

  function write(piece: string, gap: string): void {
    const runsTogether = /\S$/.test(text.slice(-1)) && /^[^\s,.;:!?)]/.test(piece)
    text += runsTogether ? gap + piece : piece
  }

  for (const [index, block] of prompt.entries()) {
    switch (block.type) {
      case 'text':
        write(block.text, prompt[index - 1]?.type === 'text' ? '\n\n' : ' ')
        break
      case 'resource_link':
        write(nameOf(block.uri), ' ')
        break
      case 'resource': {
        const { resource } = block
        const name = nameOf(resource.uri)
        const content =
          'text' in resource ? Buffer.from(resource.text).toString('base64') : resource.blob
        write(name, ' ')
        if (content) files.push({ name, content })
        break
      }
      case 'image':
        files.push({ name: `image.${block.mimeType.split('/')[1] ?? 'png'}`, content: block.data })
        break
      case 'audio':
        throw new UserError('Audio cannot be sent from an editor: record it in the Reprise app.')
    }
  }
  return { text, files }
}

/** A file by its path, with the lines that a fragment names. Anything else by its address. */
function nameOf(uri: string): string {
  try {
    return fileURLToPath(uri) + new URL(uri).hash
  } catch {
    return uri
  }
}

const byName = (pairs: readonly { name: string; value: string }[]) =>
  Object.fromEntries(pairs.map(({ name, value }) => [name, value]))

const entryOf = (server: McpServer): Record<string, string | string[] | Record<string, string>> =>
  'url' in server
    ? { type: server.type, url: server.url, headers: byName(server.headers) }
    : { command: server.command, args: server.args, env: byName(server.env) }

/** In the form of the `mcpServers` setting. */
export const serversOf = (servers: readonly McpServer[]) =>
  Object.fromEntries(servers.map((server) => [server.name, entryOf(server)]))
