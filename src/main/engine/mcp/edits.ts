/** Changing servers from a face. Each change touches one entry of the settings, and leaves the rest as written. */

import { UserError } from '../../../shared/errors.ts'
import { isRecord } from '../../../shared/json.ts'
import { editedServer } from '../../../shared/model/mcp-config.ts'
import type { McpScope } from '../../../shared/protocol/mcp.ts'
import { announce, type Core } from '../core/core.ts'
import { saveSettings, type SettingChange } from '../settings/save.ts'
import type { McpServers } from './servers.ts'

type Engine = Core & { mcp: McpServers }

interface Form {
  name: string
  target: string
  lines: string
  replaces?: string
}

export async function saveServer(engine: Engine, { target, lines, replaces, ...form }: Form) {
  const { mcpServers } = engine.settings()
  const name = form.name.trim()
  if (!name) throw new UserError('Give the server a name.')
  if (name !== replaces && Object.hasOwn(mcpServers, name)) {
    throw new UserError(`"${name}" is taken: pick another name.`)
  }
  const entry = editedServer(replaces && mcpServers[replaces], target, lines)
  const renamed = replaces !== undefined && replaces !== name
  const changes: SettingChange[] = [[['mcpServers', name], entry]]
  if (renamed) changes.push([['mcpServers', replaces], undefined])
  saveSettings(engine.home, changes)
  await announce(engine, 'settings')
}

export async function removeServer(engine: Engine, name: string): Promise<void> {
  saveSettings(engine.home, [[['mcpServers', name], undefined]])
  await announce(engine, 'settings')
}

export async function switchServer(engine: Engine, scope: McpScope, name: string, on: boolean) {
  const { home, store, mcp } = engine
  const server = (await mcp.list(scope)).find((each) => each.name === name)
  if (!server) throw new UserError(`There is no MCP server "${name}".`, { code: 'not_found' })
  if (server.source === 'client') throw new UserError(`${name} is the editor's: switch it there.`)
  if (server.offInFile && on) throw new UserError(`.mcp.json switches ${name} off: edit it there.`)
  const { mcpServers, disabledMcpServers } = engine.settings()

  if (server.source === 'settings') {
    if (!isRecord(mcpServers[name])) {
      throw new UserError(`${name} must be an object in settings.json.`)
    }
    saveSettings(home, [
      [['mcpServers', name, 'enabled'], undefined],
      [['mcpServers', name, 'disabled'], on ? undefined : true],
    ])
  } else {
    const { workspace = '' } = scope.sessionId ? await store.getSession(scope.sessionId) : scope
    const others = (disabledMcpServers[workspace] ?? []).filter((each) => each !== name)
    const off = on ? others : [...others, name]
    saveSettings(home, [[['disabledMcpServers', workspace], off.length > 0 ? off : undefined]])
  }
  await announce(engine, 'settings')
  // Which ends one that was running.
  await mcp.list(scope)
}
