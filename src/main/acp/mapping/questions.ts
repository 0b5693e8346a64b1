/** What a run needs from the person, as choices or a form, and what each reply to those means. */

import type {
  ElicitationPropertySchema,
  ElicitationSchema,
  PermissionOption,
  ToolCallContent,
} from '@agentclientprotocol/sdk'
import type {
  Answer,
  PermissionRequest,
  PlanRequest,
  QuestionRequest,
} from '../../../shared/model/approvals.ts'
import {
  describeQuestion,
  type Elicitation,
  type ElicitationAnswer,
  type FormField,
} from '../../../shared/model/elicitation.ts'
import { offeredRules } from '../../../shared/model/rules.ts'
import { changesOf, prose, verbatim } from './calls.ts'

export interface Menu<Meaning> {
  content: ToolCallContent[]
  choices: (PermissionOption & { means: Meaning })[]
}

const choice = <const Meaning>(
  optionId: string,
  kind: PermissionOption['kind'],
  name: string,
  means: Meaning,
) => ({ optionId, kind, name, means })

const DENY: Answer = { type: 'deny', reason: '' }

export function permissionMenu(ask: PermissionRequest, folder: string): Menu<Answer> {
  const { preview, warning, reason } = ask
  const rules = offeredRules([ask])
  const named = rules.join(', ')
  const lasting = [
    choice('session', 'allow_always', `Allow ${named} in this session`, { type: 'session', rules }),
    choice('always', 'allow_always', `Always allow ${named} in this workspace`, {
      type: 'always',
      rules,
    }),
  ]
  const notes = [warning, reason && `The agent says: ${reason}`].filter(Boolean).join('\n')
  return {
    content: [
      ...(preview.type === 'diff' ? changesOf(preview.text, folder) : [verbatim(preview.text)]),
      ...(notes ? [verbatim(notes)] : []),
    ],
    choices: [
      choice('once', 'allow_once', 'Allow once', { type: 'once' }),
      ...(rules.length > 0 ? lasting : []),
      choice('deny', 'reject_once', 'Deny', DENY),
    ],
  }
}

/** Null leaves the plan waiting for a message that says what to change. */
export function planMenu({ plan }: PlanRequest): Menu<Answer | null> {
  const accept = (mode: 'ask' | 'edits' | 'auto' | 'all', name: string) =>
    choice(mode, mode === 'ask' ? 'allow_once' : 'allow_always', name, {
      type: 'accept_plan',
      plan,
      mode,
    })
  return {
    content: [prose(plan)],
    choices: [
      accept('ask', 'Accept, and ask before changes'),
      accept('edits', 'Accept, and allow edits'),
      accept('auto', 'Accept, and run commands in the sandbox'),
      accept('all', 'Accept, and allow all'),
      choice('change', 'reject_once', 'Say what to change', null),
    ],
  }
}

export const questionText = ({ question, choices }: QuestionRequest): string =>
  [question, ...choices.map((each, index) => `${index + 1}. ${each}`)].join('\n')

export function questionForm({ choices }: QuestionRequest): ElicitationSchema {
  const words = { type: 'string', title: choices.length > 0 ? 'Or in your words' : 'Your answer' }
  const picked = { type: 'string', title: 'Your answer', enum: choices }
  return { type: 'object', properties: { ...(choices.length > 0 && { choice: picked }), words } }
}

export function answerOfForm({ action, content = {} }: ElicitationAnswer): Answer {
  const text = [content.choice, content.words].filter(Boolean).join('\n').trim()
  return action === 'accept' && text ? { type: 'reply', text } : DENY
}

/** For an editor that cannot show what an MCP server asks. */
export function elicitationMenu(asks: Elicitation): Menu<ElicitationAnswer> {
  const decline = choice('decline', 'reject_once', 'Decline', { action: 'decline' })
  if ('url' in asks) {
    const done = choice('accept', 'allow_once', 'I have opened the page', { action: 'accept' })
    const content = [verbatim(`${describeQuestion(asks)}\n${asks.url}`)]
    return { content, choices: [done, decline] }
  }
  const content = [verbatim(describeQuestion(asks))]
  if (asks.fields.length === 0) {
    const agree = choice('accept', 'allow_once', 'Accept', { action: 'accept', content: {} })
    return { content, choices: [agree, decline] }
  }
  const cure = prose('This editor cannot show its form: fill it in in the Reprise app.')
  return { content: [...content, cure], choices: [decline] }
}

export const formOf = (fields: readonly FormField[]): ElicitationSchema => ({
  type: 'object',
  properties: Object.fromEntries(fields.map((field) => [field.name, propertyOf(field)])),
  required: fields.filter(({ required }) => required).map(({ name }) => name),
})

function propertyOf(field: FormField): ElicitationPropertySchema {
  const { type, label, description, initial, min, max, format } = field
  const common = { title: label, description, default: initial }
  const options = field.options.map((option) => ({ const: option.value, title: option.label }))
  switch (type) {
    case 'text':
      return { ...common, type: 'string', minLength: min, maxLength: max, format }
    case 'choice':
      return { ...common, type: 'string', oneOf: options }
    case 'choices':
      return { ...common, type: 'array', minItems: min, maxItems: max, items: { anyOf: options } }
    case 'boolean':
      return { ...common, type }
    default:
      return { ...common, type, minimum: min, maximum: max }
  }
}
