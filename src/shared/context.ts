/** What the agent is told beside the conversation, as the window shows it. */

export interface Skill {
  name: string
  description: string
  /** Its `SKILL.md`, as the tools take it. */
  path: string
  scope: 'project' | 'user'
  /** False for a skill that is only for the person to call. */
  listed: boolean
}

export interface EditorView {
  /** The most recently used first, the active one included. */
  openFiles: string[]
  active?: {
    path: string
    cursor?: { line: number; character: number }
    selection?: { text: string; truncated: boolean }
  }
}

export interface EditorStatus {
  /** The editor's own name for itself. */
  editor: string
  view: EditorView
}
