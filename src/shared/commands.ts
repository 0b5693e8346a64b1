/** Every action of a window. The native menus, the shortcuts and the palette all read this table. */

export interface Command {
  label: string
  menu: 'file' | 'edit' | 'view' | 'session'
  /** `Mod` is Command on macOS and Control elsewhere. */
  keys?: string
  /** Draws a line above it in its menu. */
  startsGroup?: true
}

const commands = {
  newSession: { label: 'New session', menu: 'file', keys: 'Mod+N' },
  addFolder: { label: 'Open folder…', menu: 'file', keys: 'Mod+O' },
  addHost: { label: 'Add a host…', menu: 'file' },
  runDemo: { label: 'Run the scripted demo', menu: 'file' },
  import: { label: 'Import…', menu: 'file', startsGroup: true },
  exportMarkdown: { label: 'Export as Markdown…', menu: 'file' },
  exportJson: { label: 'Export as JSON…', menu: 'file' },
  settings: { label: 'Settings', menu: 'file', keys: 'Mod+,', startsGroup: true },

  find: { label: 'Find in this session', menu: 'edit', keys: 'Mod+F', startsGroup: true },
  search: { label: 'Search all sessions', menu: 'edit', keys: 'Mod+Shift+F' },

  palette: { label: 'Command palette', menu: 'view', keys: 'Mod+K' },
  overview: { label: 'Overview', menu: 'view', keys: 'Mod+Shift+O' },
  cost: { label: 'Usage and cost', menu: 'view' },
  latest: { label: 'Scroll to the latest', menu: 'view', keys: 'Mod+J' },
  toggleSidebar: { label: 'Toggle sidebar', menu: 'view', keys: 'Mod+B', startsGroup: true },
  toggleInspector: { label: 'Toggle inspector', menu: 'view', keys: 'Mod+I' },
  terminal: { label: 'Toggle terminal', menu: 'view', keys: 'Ctrl+`' },

  focusComposer: { label: 'Write a message', menu: 'session', keys: 'Mod+L' },
  toggleBuffer: { label: 'Toggle the buffer', menu: 'session', keys: 'Mod+Shift+B' },
  record: { label: 'Record or finish a voice note', menu: 'session', keys: 'Mod+Shift+M' },
  runUntil: { label: 'Run until…', menu: 'session' },
  stop: { label: 'Stop', menu: 'session', keys: 'Mod+.' },
  resume: { label: 'Resume', menu: 'session', keys: 'Mod+R' },
  resumeAll: { label: 'Resume all', menu: 'session', keys: 'Mod+Shift+R' },
  allowOnce: { label: 'Allow once', menu: 'session', keys: 'Mod+Shift+Y', startsGroup: true },
  allowAlways: { label: 'Always allow', menu: 'session', keys: 'Mod+Shift+A' },
  deny: { label: 'Deny…', menu: 'session', keys: 'Mod+Shift+D' },
  nextSession: { label: 'Next session', menu: 'session', keys: 'Ctrl+Tab', startsGroup: true },
  previousSession: { label: 'Previous session', menu: 'session', keys: 'Ctrl+Shift+Tab' },
  reviewChanges: {
    label: 'Review changes',
    menu: 'session',
    keys: 'Mod+Shift+G',
    startsGroup: true,
  },
  runCheck: { label: 'Run check', menu: 'session' },
  commit: { label: 'Commit…', menu: 'session' },
  merge: { label: 'Merge into the base branch…', menu: 'session' },
  push: { label: 'Push…', menu: 'session' },
  removeWorktree: { label: 'Remove the worktree…', menu: 'session' },
  openInWindow: { label: 'Open in its own window', menu: 'session', startsGroup: true },
  rename: { label: 'Rename…', menu: 'session', keys: 'F2' },
  archive: { label: 'Archive or restore', menu: 'session' },
  delete: { label: 'Delete…', menu: 'session' },
} satisfies Record<string, Command>

export type CommandId = keyof typeof commands

export const COMMANDS: Record<CommandId, Command> = commands

export const COMMAND_IDS = Object.keys(commands) as CommandId[]
