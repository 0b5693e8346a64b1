export interface McpServerStatus {
  name: string
  source: 'settings' | 'workspace'
  /** The command or the host, as configured. Arguments and paths may hold secrets. */
  target: string
  /** A server is `idle` until a session needs it, and again after a long time unused. */
  state: 'idle' | 'connecting' | 'ready' | 'failed'
  tools: { name: string; description: string }[]
  error: string | null
}
