/** A command of the agent's that left something running after its call returned. */
export interface Job {
  id: string
  sessionId: string
  command: string
  startedAt: number
  status: 'running' | 'finished' | 'stopped'
}
