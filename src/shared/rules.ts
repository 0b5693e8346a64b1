import type { Rule } from './approvals.ts'

/** Covers write_file and edit_file anywhere in the workspace, but for files that run code. */
export const EDIT_RULE: Rule = { tool: 'edit_file', scope: 'file changes' }
