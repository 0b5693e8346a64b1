/** `reprise mcp`. */

import { messageOf, UserError } from '../../shared/errors.ts'
import { describeOffers, type McpServerStatus } from '../../shared/model/mcp.ts'
import type { Client } from '../../shared/protocol/client.ts'
import { withPrompt } from './ask.ts'
import { openBrowser } from './browser.ts'
import { EXIT } from './exit-status.ts'
import { existingFolder } from './folders.ts'
import { hostName } from './target.ts'
import { hasTerminal, inert, print, printError, remark, toJson } from './terminal.ts'
import { remarkOnTrust } from './trust.ts'
import { withClient } from './with-client.ts'

interface Flags {
  dir?: string
}

async function serversHere(client: Client, { dir = '.' }: Flags) {
  const scope = { sessionId: null, workspace: await existingFolder(client, dir) }
  await remarkOnTrust(client, scope.workspace)
  return { scope, servers: await client.listMcpServers(scope) }
}

export const listCommand = (flags: Flags & { json?: boolean }): Promise<number> =>
  withClient(async (client) => {
    const { scope, servers } = await serversHere(client, flags)
    // Trying one that cannot be read starts nothing, and gives the reason.
    const tried = servers.filter(({ remote, target }) => remote || !target)
    await Promise.all(tried.map(({ name }) => client.connectMcpServer({ ...scope, name })))
    const found = await client.listMcpServers(scope)
    if (flags.json) print(toJson(found))
    else if (found.length === 0) {
      remark('dim', 'No MCP servers: add one under "mcpServers" in the settings.')
    } else for (const server of found) print(inert(lineOf(server)))
    return EXIT.completed
  })

function lineOf(server: McpServerStatus): string {
  const { name, source, target, state, signIn, error } = server
  const standing = {
    off: 'Switched off.',
    idle: 'Starts with a session.',
    connecting: 'It has not answered yet.',
    ready: `${signIn === 'done' ? 'Signed in' : 'Connected'}, with ${describeOffers(server) || 'nothing on offer'}.`,
    failed: error,
  }[state]
  const where = [target, source === 'workspace' && 'from .mcp.json'].filter(Boolean).join(', ')
  return `${name}${where && ` (${where})`}: ${standing}`
}

/** A wrong name is a fault of usage; a refusal or a failure exits 1. */
const onServer = (
  name: string,
  flags: Flags,
  work: (
    client: Client,
    server: { sessionId: null; workspace: string; name: string },
  ) => Promise<number>,
) =>
  withClient(async (client) => {
    const { scope, servers } = await serversHere(client, flags)
    if (!servers.some((server) => server.name === name)) {
      throw new UserError(`There is no MCP server "${name}": see reprise mcp list.`)
    }
    return work(client, { ...scope, name }).catch((error: unknown) => {
      printError(messageOf(error))
      return EXIT.error
    })
  })

export const loginCommand = (name: string, flags: Flags & { browser: boolean }): Promise<number> =>
  onServer(name, flags, async (client, server) => {
    const { id, url } = await client.beginMcpSignIn(server)
    remark('bold', `Sign in to ${name} on this page:`)
    print(inert(url))
    // What a host sends opens nothing on this machine.
    const mayOpen = flags.browser && hostName() === undefined
    if (mayOpen && (hasTerminal() || process.env.BROWSER)) openBrowser(url)

    const over = new AbortController()
    const finished = client.finishMcpSignIn({ id }).finally(() => over.abort())
    const pasting = hasTerminal() && takePasted(client, id, over.signal)
    const [outcome] = await Promise.allSettled([finished, pasting])
    if ((await pasting) === 'interrupted') return EXIT.interrupted
    if (outcome.status === 'rejected') throw outcome.reason
    remark('green', `Signed in to ${name}.`)
    return EXIT.completed
  })

/** A browser on another machine cannot reach this one, but its address bar has the answer. */
async function takePasted(client: Client, id: string, over: AbortSignal) {
  const end = await withPrompt(over, async (prompt) => {
    for (;;) {
      const address = await prompt(
        'If the browser is on another machine, paste the address it ends on: ',
      )
      await client.finishMcpSignIn({ id, address }).catch((error: unknown) => {
        if (!over.aborted) remark('yellow', messageOf(error))
      })
    }
  })
  if (end !== 'interrupted' || over.aborted) return null
  await client.cancelMcpSignIn({ id })
  return end
}

export const logoutCommand = (name: string, flags: Flags): Promise<number> =>
  onServer(name, flags, async (client, server) => {
    await client.signOutMcpServer(server)
    remark('dim', `Signed out of ${name}.`)
    return EXIT.completed
  })
