/** Which MCP servers a workspace has. */

import { messageOf, UserError } from '../../../shared/errors.ts'
import {
  isSwitchedOff,
  readServer,
  type ServerConfig,
  VARIABLE,
} from '../../../shared/model/mcp-config.ts'
import type { McpServerStatus } from '../../../shared/model/mcp.ts'
import type { Settings } from '../../../shared/model/settings.ts'
import { MCP_FILE, serversInFile } from '../settings/mcp-file.ts'
import type { Environment } from '../system/child-environment.ts'
import { credentialsAmong } from '../system/secrets.ts'

export interface ServerEntry {
  name: string
  source: McpServerStatus['source']
  /** Where it cannot be used, the reason. */
  config: ServerConfig | string
  /** Set where it is switched off: in its own entry, or by the person for this workspace. */
  off?: 'entry' | 'person'
  /** Without one, its program starts unconfined in the session's folder. */
  place?: 'sandbox' | 'apart'
}

/** `file` is the text of a trusted `.mcp.json`. Its servers win over the settings' of one name. */
export function serverEntries(settings: Settings, workspace = '', file: string | null = null) {
  const offHere = settings.disabledMcpServers[workspace] ?? []
  const shared = (file === null ? [] : workspaceEntries(file)).map((entry): ServerEntry =>
    !entry.off && offHere.includes(entry.name) ? { ...entry, off: 'person' } : entry,
  )
  const entries = [...entriesOf(settings.mcpServers, 'settings'), ...shared]
  return [...new Map(entries.map((entry) => [entry.name, entry])).values()]
}

function workspaceEntries(file: string): ServerEntry[] {
  try {
    return entriesOf(serversInFile(file), 'workspace')
  } catch (error) {
    return [{ name: MCP_FILE, source: 'workspace', config: messageOf(error) }]
  }
}

export const lentEntries = (servers: Record<string, unknown>) => entriesOf(servers, 'client')

const HOMES = { settings: 'settings.json', workspace: MCP_FILE, client: "the editor's settings" }

function entriesOf(servers: Record<string, unknown>, source: ServerEntry['source']) {
  const mend = `Mend it in ${HOMES[source]}.`
  return Object.entries(servers).map(([name, entry]): ServerEntry => {
    const read = readServer(entry)
    const config = typeof read === 'string' ? `${read} ${mend}` : read
    return { name, source, config, ...(isSwitchedOff(entry) && { off: 'entry' }) }
  })
}

/** Fills in the variables, or throws why it cannot start. `env` holds no API key, so none can be named. */
export function withVariables(
  { config, source }: ServerEntry,
  env: Environment,
  folder: string,
): ServerConfig {
  if (typeof config === 'string') throw new UserError(config)
  // A client has filled in its own, and what is left may be part of a script or a password.
  if (source === 'client') return config
  const known: Environment = { ...env, workspaceFolder: folder, CLAUDE_PROJECT_DIR: folder }
  const fill = (text: string) =>
    text.replace(VARIABLE, (_, name: string, fallback?: string) => {
      const set = Object.hasOwn(known, name) ? known[name] : undefined
      const value = set || (fallback ?? set)
      if (value !== undefined) return value
      throw new UserError(`The variable ${name} is not set, or holds a model's API key.`)
    })
  return JSON.parse(JSON.stringify(config), (_, value: unknown) =>
    typeof value === 'string' ? fill(value) : value,
  )
}

export const isRemote = ({ config }: ServerEntry): boolean =>
  typeof config !== 'string' && 'url' in config

export const credentialsOf = ({ config }: ServerEntry): string[] =>
  typeof config === 'string' ? [] : credentialsAmong('url' in config ? config.headers : config.env)

export function targetOf({ config }: ServerEntry): string {
  if (typeof config === 'string') return ''
  return 'url' in config ? (URL.parse(config.url)?.origin ?? 'HTTP') : config.command
}
