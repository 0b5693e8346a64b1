/** What a slash starts, in any client: a compaction, a skill, a custom command, or else a plain message. */

import { isText, textBlock, textOf } from '../../../shared/model/blocks.ts'
import { parseSlash, type Suggestion, withWords } from '../../../shared/model/drafts.ts'
import type { OutgoingMessage, SendStatus } from '../../../shared/model/session.ts'
import { listCommands, listSkills } from '../context/view.ts'
import { compact } from '../run/history-edits.ts'
import type { RunServices } from '../run/run.ts'
import { send, type SendOptions } from '../sessions/commands.ts'
import type { SentDrafts } from '../store/queries/draft-parts.ts'
import { withCommand } from './custom-commands.ts'
import { expandMcpPrompt } from './mcp-offers.ts'

const COMPACT = {
  value: 'compact',
  description: 'Summarise the older history; add what the summary must keep',
}

export async function listSlashCommands(
  engine: RunServices,
  sessionId: string,
): Promise<Suggestion[]> {
  const skills = (await listSkills(engine, sessionId)).filter(({ name }) => name !== COMPACT.value)
  const own = [...(await listCommands(engine, sessionId)), ...skills]
  return [
    COMPACT,
    ...own.map(({ name, description, hint }) => ({ value: name, description, hint })),
  ]
}

/** What a command takes out of the draft. */
export const BOX_ALONE: SentDrafts = { parts: [], clearsText: true, endsBuffering: false }

export const isBuiltInCommand = (text: string): boolean => parseSlash(text).name === COMPACT.value

/** The words to use for what is in the box. Null if it was a command, which then has left the box. */
export async function interpretBox(
  engine: RunServices,
  sessionId: string,
  text: string,
  drafts = BOX_ALONE,
): Promise<string | null> {
  if (!isBuiltInCommand(text)) return expandSkill(engine, sessionId, text)
  await compact(engine, sessionId, parseSlash(text).rest, { drafts })
  return null
}

/** Spells out `/name` for the model if that is a skill, and gives any other text as it is. */
export async function expandSkill(
  engine: RunServices,
  sessionId: string,
  text: string,
): Promise<string> {
  const { name, rest } = parseSlash(text)
  const skills = name ? await listSkills(engine, sessionId) : []
  const skill = skills.find((known) => known.name.toLowerCase() === name)
  if (!skill) return (await expandMcpPrompt(engine, sessionId, { name, rest })) ?? text
  return `Use the skill ${skill.name}: read ${skill.path} and follow it.\n\n${rest}`.trimEnd()
}

/** For a message that comes whole, as from the command line. */
export async function sendOrRunCommand(
  engine: RunServices,
  sessionId: string,
  message: OutgoingMessage,
  delivery: SendOptions['delivery'],
): Promise<SendStatus> {
  const { name, rest } = parseSlash(textOf(message.content))
  // Without a wait, so that a Stop that follows at once cannot overtake it.
  if (!name) return send(engine, sessionId, message, { delivery })
  // As a session's first words, it can only be meant as a prompt.
  if (name === COMPACT.value && (await engine.store.getSession(sessionId)).tally.promptAt > 0) {
    await compact(engine, sessionId, rest)
    return 'sent'
  }
  const [first, ...attached] = message.content
  const typed = first && isText(first) ? first.text : ''
  const text = await expandSkill(engine, sessionId, typed)
  if (text === typed) {
    return send(engine, sessionId, await withCommand(engine, sessionId, message), { delivery })
  }
  const parts = message.parts?.map((part, index) => (index === 0 ? withWords(part, text) : part))
  const expanded = { ...message, content: [textBlock(text), ...attached], ...(parts && { parts }) }
  return send(engine, sessionId, expanded, { delivery })
}
