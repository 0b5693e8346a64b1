/** pi: a header, then a tree of entries whose last line is the leaf. Version 1 is a plain sequence. */

import { join } from 'node:path'
import { type Fields, isRecord, recordOf, recordsIn } from '../../../shared/json.ts'
import { type ReplyBlock, textOf } from '../../../shared/model/blocks.ts'
import { callOf } from './calls.ts'
import {
  type About,
  contentOf,
  contextOf,
  countOf,
  type Format,
  type Piece,
  proseOf,
  type Reader,
  type Reading,
  stringOf,
  thinkingOf,
  UNSUPPORTED,
} from './format.ts'
import { branchOf, createTree } from './tree.ts'

const BOOKKEEPING = /^(session|session_info|model_change|thinking_level_change|custom|label|usage)$/

/** `/skill:name` is stored as the skill's text, and then what the person added. */
const SKILL = /^<skill name="([^"]+)"[^]*?\n<\/skill>/

export const pi: Format = {
  agent: 'pi',
  roots: (env, user) => [
    join(env.PI_CODING_AGENT_DIR || join(user, '.pi', 'agent'), 'sessions'),
    ...(env.PI_CODING_AGENT_SESSION_DIR ? [env.PI_CODING_AGENT_SESSION_DIR] : []),
  ],
  depth: 1,
  recognises: (record) =>
    record.type === 'session'
      ? typeof record.id === 'string' && 'cwd' in record
      : record.type === 'message' && 'parentId' in record && isRecord(record.message),
  createReader,
}

function createReader(): Reader {
  const found: About = {}
  const tree = createTree<{ isKnown: boolean }>()

  function survey(record: Fields, line: number): void {
    if (record.type === 'session') {
      found.id ||= stringOf(record.id)
      found.folder ||= stringOf(record.cwd)
    } else if ('parentId' in record) {
      tree.add(line, stringOf(record.id), record.parentId, { isKnown: read(record) !== null })
    }
    if (record.type === 'session_info') found.title = stringOf(record.name)
  }

  function abandoned(): Set<number> {
    const known = tree.nodes.filter(({ data }) => data.isKnown)
    const branch = branchOf(known.at(-1))
    return new Set(known.filter((node) => !branch.has(node)).map(({ line }) => line))
  }

  function read(record: Fields): Reading | null {
    switch (record.type) {
      case 'message':
        return readMessage(recordOf(record.message))
      case 'custom_message':
        return readMessage({ ...record, role: 'custom' })
      case 'branch_summary':
        return [contextOf('Summary of another branch', stringOf(record.summary))]
      case 'compaction': {
        const { firstKeptEntryId: id, firstKeptEntryIndex: index } = record
        const keepFrom = typeof index === 'number' ? index : tree.lineOf(id)
        return [{ type: 'summary', text: stringOf(record.summary), keepFrom }]
      }
      case 'context_edit':
        return [UNSUPPORTED]
      default:
        return BOOKKEEPING.test(stringOf(record.type)) ? [] : null
    }
  }

  return { survey, about: () => found, abandoned, read }
}

function readMessage(message: Fields): Piece[] | null {
  switch (message.role) {
    case 'user':
      return readUser(message)
    case 'assistant':
      return readReply(message)
    case 'toolResult':
      return [resultOf(message)]
    case 'bashExecution': {
      // With `!!` the person kept it from the model.
      if (message.excludeFromContext) return []
      const text = `$ ${stringOf(message.command)}\n${stringOf(message.output)}`
      return [contextOf('A shell command of yours', text)]
    }
    case 'custom':
    case 'hookMessage':
      return [{ type: 'context', label: 'Added by pi', content: contentOf(message.content) }]
    default:
      return message.role === 'system' ? [] : null
  }
}

function readUser(message: Fields): Piece[] {
  const content = contentOf(message.content)
  const first = textOf(content.slice(0, 1))
  const [skill, name] = SKILL.exec(first) ?? []
  if (!skill) return [{ type: 'prompt', content }]
  const typed = contentOf(`/skill:${name} ${first.slice(skill.length).trim()}`.trim())
  return [
    { type: 'prompt', content: [...typed, ...content.slice(1)] },
    contextOf(`The skill ${name}`, skill),
  ]
}

function readReply({ model, content, usage, stopReason, errorMessage }: Fields): Piece[] {
  const { input, cacheRead, cacheWrite, output } = recordOf(usage)
  const blocks =
    typeof content === 'string' ? proseOf(content) : recordsIn(content).flatMap(blocksOf)
  const partial = ['aborted', 'error', 'length'].includes(stringOf(stopReason))
  return [
    { type: 'reply', model: stringOf(model), blocks, partial },
    {
      type: 'usage',
      usage: {
        input: countOf(input),
        cacheRead: countOf(cacheRead),
        cacheWrite: countOf(cacheWrite),
        output: countOf(output),
        reasoning: 0,
      },
    },
    { type: 'warning', message: stopReason === 'error' ? stringOf(errorMessage) : '' },
  ]
}

function blocksOf(block: Fields): ReplyBlock[] {
  if (block.type === 'toolCall') return [callOf(block.id, block.name, block.arguments)]
  return block.type === 'thinking' ? thinkingOf(stringOf(block.thinking)) : proseOf(block.text)
}

function resultOf({ toolCallId, content: given, isError, details }: Fields): Piece {
  const content = contentOf(given)
  const diff = stringOf(recordOf(details).patch)
  const exitCode = isError ? /Command exited with code (\d+)$/.exec(textOf(content))?.[1] : ''
  return {
    type: 'result',
    callId: stringOf(toolCallId),
    outcome: isError ? 'error' : 'ok',
    content,
    details: { ...(diff && { diff }), ...(exitCode && { exitCode: Number(exitCode) }) },
  }
}
