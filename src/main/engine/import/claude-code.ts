/** Claude Code: a tree of lines, in which a reply is one line for each of its blocks. */

import { join } from 'node:path'
import { type Fields, recordOf, recordsIn } from '../../../shared/json.ts'
import { isText, type ReplyBlock, textOf } from '../../../shared/model/blocks.ts'
import type { ToolDetails } from '../../../shared/model/entries.ts'
import { callOf } from './calls.ts'
import {
  type About,
  type Content,
  contentOf,
  contextOf,
  countOf,
  type Format,
  inside,
  type Piece,
  proseOf,
  type Reader,
  type Reading,
  stringOf,
  thinkingOf,
  UNSUPPORTED,
} from './format.ts'
import { branchOf, createTree, type Node } from './tree.ts'

const CHAINED = new Set(['user', 'assistant', 'system', 'attachment', 'progress'])

const BOOKKEEPING =
  /^(api-request.*|file-history-.*|agent-(name|color|setting)|(ai|custom)-title|(permission-)?mode|(cost|worktree)-state|last-prompt|queue-operation|tools-used|call-started|atis-latch|attribution-snapshot|content-replacement|pr-link|progress|summary|tag)$/

/** Put before or after the person's words, or a tool's, for that one request. */
const REMINDERS =
  /(?<=^|\n)<(system-reminder|ide_opened_file|ide_selection|ide_diagnostics|local-command-caveat)>[^]*?<\/\1>\s*/g

const SERVER_CALL = /^(server|mcp)_tool_use$/

const INTERRUPTED = /^\[Request interrupted by user[^\]]*\]$/

/** A message that starts with one of these tags is not the person's. */
const LABELS: [RegExp, string][] = [
  [/^<local-command-std(out|err)>/, 'Output of a command'],
  [/^<bash-input>/, 'A shell command of yours'],
  [/^<bash-std(out|err)>/, 'Output of a shell command'],
  [/^<(task|bash|agent)-notification>/, 'News of a background task'],
  [/^<(teammate|cross-session)-message/, 'A message from another agent'],
  [/^<(user-prompt-submit|session-start)-hook>|^Stop hook feedback:/, 'Said by a hook'],
  [/^This session is being continued from a previous conversation/, 'An earlier summary'],
]

interface Link {
  role: 'said' | 'reply' | 'result' | 'aside'
  replyId: string
}

export const claudeCode: Format = {
  agent: 'claude-code',
  roots: (env, user) =>
    (env.CLAUDE_CONFIG_DIR
      ? [env.CLAUDE_CONFIG_DIR]
      : [join(user, '.claude'), join(user, '.config', 'claude')]
    ).map((root) => join(root, 'projects')),
  depth: 1,
  recognises: ({ type, uuid, sessionId }) =>
    CHAINED.has(stringOf(type)) ? Boolean(uuid ?? sessionId) : Boolean(sessionId) && isKnown(type),
  createReader,
}

const isKnown = (type: unknown) => BOOKKEEPING.test(stringOf(type))

function createReader(): Reader {
  // Older versions write a sub-agent's lines among the session's, and newer ones in a file apart.
  const [main, side] = [createTree<Link>(), createTree<Link>()]
  const own = () => (main.nodes.length > 0 ? main : side)
  const found: About & { agentId?: string; madeTitle?: string } = {}
  const seen = new Set<unknown>()
  let replyId: unknown
  let keepFrom: number | undefined
  /** Only what follows a slash command tells a prompt from a control such as /model. */
  let command: string | undefined

  function survey(record: Fields, line: number): void {
    if (record.type === 'custom-title') found.title = stringOf(record.customTitle)
    if (record.type === 'ai-title') found.madeTitle = stringOf(record.aiTitle)
    if (!CHAINED.has(stringOf(record.type)) && !record.parentUuid) return
    const tree = record.isSidechain ? side : main
    // A compaction is a root, but the conversation reaches back across it.
    const isCompaction = record.subtype === 'compact_boundary'
    const parent = isCompaction ? (record.logicalParentUuid ?? '') : record.parentUuid
    tree.add(line, stringOf(record.uuid), parent, linkOf(record))
    // A resumed session may start with the lines, and so the id, of the one before it.
    found.id = stringOf(record.sessionId) || found.id
    found.folder ||= stringOf(record.cwd)
    found.agentId ||= stringOf(record.agentId)
  }

  function about(): About {
    const { id, folder, title, madeTitle, agentId } = found
    const isSubAgent = main.nodes.length === 0 && side.nodes.length > 0
    return {
      id: isSubAgent ? `${id}/${agentId}` : id,
      folder,
      title: title || madeTitle,
      isSubAgent,
    }
  }

  function abandoned(): Set<number> {
    const kept = withParallelCalls(own().nodes)
    const left = [...main.nodes, ...side.nodes].filter((node) => !kept.has(node))
    return new Set(left.map(({ line }) => line))
  }

  function read(record: Fields): Reading | null {
    if (!CHAINED.has(stringOf(record.type))) return isKnown(record.type) ? [] : null
    if (record.uuid && seen.has(record.uuid)) return []
    seen.add(record.uuid)
    if (record.type === 'user') return readUser(record)
    if (record.type === 'assistant') return readReply(record)
    if (record.type === 'attachment') return readAttachment(recordOf(record.attachment))
    if (record.subtype === 'compact_boundary') {
      const { preservedMessages, preservedSegment } = recordOf(record.compactMetadata)
      const [first] = [recordOf(preservedMessages).uuids].flat()
      keepFrom = own().lineOf(first ?? recordOf(preservedSegment).headUuid)
    }
    return []
  }

  function takeCommand(as: 'prompt' | 'control'): Piece[] {
    const typed = command
    command = undefined
    if (!typed) return []
    return [
      as === 'prompt'
        ? { type: 'prompt', content: contentOf(typed) }
        : contextOf('A command of Claude Code', typed),
    ]
  }

  function readUser(record: Fields): Piece[] | null {
    const { content: given } = recordOf(record.message)
    if (given === undefined) return null
    const results = recordsIn(given).filter(isResult)
    const rest = results.length > 0 ? recordsIn(given).filter((block) => !isResult(block)) : given
    const content = withoutReminders(contentOf(rest))
    const answers = results.map((block) => resultOf(block, results.length === 1 ? record : {}))
    if (content.length === 0) return answers
    const text = textOf(content).trim()
    if (record.isCompactSummary) return [{ type: 'summary', text, keepFrom }]

    const name = text.startsWith('<command-') && inside('command-name', text)
    if (name && !record.isMeta) {
      const earlier = takeCommand('control')
      command = `${name.replace(/^\/?/, '/')} ${inside('command-args', text) ?? ''}`.trim()
      return earlier
    }
    const said = messageOf(record, content)
    const isExpansion = Boolean(record.isMeta) && !text.startsWith('Caveat:')
    if (said.type === 'prompt') replyId = undefined
    return [...answers, ...takeCommand(isExpansion ? 'prompt' : 'control'), said]
  }

  function readReply(record: Fields): Reading | null {
    const { id, model, content, usage, stop_reason: stopReason } = recordOf(record.message)
    if (content === undefined) return null
    if (model === '<synthetic>' || record.isApiErrorMessage) {
      const message = textOf(contentOf(content))
      return record.isApiErrorMessage && message ? [{ type: 'warning', message }] : []
    }
    const continues = id !== undefined && id === replyId && record.apiBlockIndex !== 0
    replyId = id
    const blocks =
      typeof content === 'string' ? proseOf(content) : recordsIn(content).flatMap(blocksOf)
    const partial = stopReason === 'max_tokens'
    return [
      ...takeCommand('prompt'),
      { type: 'reply', model: stringOf(model), blocks, continues, partial },
      usageOf(recordOf(usage)),
      ...recordsIn(content).flatMap(({ type }) =>
        SERVER_CALL.test(stringOf(type)) ? UNSUPPORTED : [],
      ),
    ]
  }

  return { survey, about, abandoned, read }
}

const isResult = ({ type }: Fields) => type === 'tool_result'

function linkOf({ type, message, isMeta }: Fields): Link {
  const { id, content } = recordOf(message)
  if (type === 'assistant') return { role: 'reply', replyId: stringOf(id) }
  if (type !== 'user' || isMeta) return { role: 'aside', replyId: '' }
  return { role: recordsIn(content).some(isResult) ? 'result' : 'said', replyId: '' }
}

/** The branch of the last message. Each parallel call and its result may be a twig off that. */
function withParallelCalls(nodes: readonly Node<Link>[]): Set<Node<Link>> {
  const kept = branchOf(nodes.findLast(({ data }) => data.role !== 'aside'))
  let replyId = ''
  for (const node of nodes) {
    const { role } = node.data
    const belongs = role === 'reply' ? replyId && node.data.replyId === replyId : role !== 'said'
    if (belongs && node.parent && kept.has(node.parent)) kept.add(node)
    if (kept.has(node) && (role === 'reply' || role === 'said')) ({ replyId } = node.data)
  }
  return kept
}

const withoutReminders = (content: Content): Content =>
  content.flatMap((block) => {
    if (!isText(block)) return block
    const text = block.text.replace(REMINDERS, '')
    if (INTERRUPTED.test(text)) return []
    return text === block.text ? block : contentOf(text.trimEnd())
  })

function messageOf({ isMeta, origin }: Fields, content: Content): Piece {
  const text = textOf(content).trimStart()
  const [, label] = LABELS.find(([start]) => start.test(text)) ?? []
  const { kind = 'human' } = recordOf(origin)
  if (!label && !isMeta && kind === 'human') return { type: 'prompt', content }
  return { type: 'context', label: label ?? 'Added by Claude Code', content }
}

/** What the person types while a tool runs is an attachment. All others describe Claude Code's set-up. */
function readAttachment(attachment: Fields): Piece[] {
  const { type, prompt, commandMode = 'prompt', isMeta } = attachment
  if (type !== 'queued_command') return []
  const record = { ...attachment, isMeta: isMeta || commandMode !== 'prompt' }
  return [messageOf(record, withoutReminders(contentOf(prompt)))]
}

/** Redacted thinking and a server's own tools mean something only to the server that made them. */
function blocksOf(block: Fields): ReplyBlock[] {
  if (block.type === 'tool_use') return [callOf(block.id, block.name, block.input)]
  return block.type === 'thinking' ? thinkingOf(stringOf(block.thinking)) : proseOf(block.text)
}

const usageOf = (usage: Fields): Piece => ({
  type: 'usage',
  usage: {
    input: countOf(usage.input_tokens),
    cacheRead: countOf(usage.cache_read_input_tokens),
    cacheWrite: countOf(usage.cache_creation_input_tokens),
    output: countOf(usage.output_tokens),
    reasoning: 0,
  },
})

function resultOf(block: Fields, { toolUseResult, toolDenialKind }: Fields): Piece {
  const content = withoutReminders(contentOf(block.content))
  const exitCode = block.is_error ? /^Exit code (\d+)/.exec(textOf(content))?.[1] : undefined
  return {
    type: 'result',
    callId: stringOf(block.tool_use_id),
    outcome: block.is_error ? failureOf(textOf(content), toolDenialKind) : 'ok',
    content,
    details: {
      ...diffOf(recordOf(toolUseResult)),
      ...(exitCode && { exitCode: Number(exitCode) }),
    },
  }
}

function failureOf(text: string, denial: unknown) {
  // What Claude Code stores, on resuming, for a call that its own death cut off.
  if (/^\[[^\]]*\boutcome is unknown/.test(text)) return 'unknown'
  return denial || text.startsWith("The user doesn't want to proceed") ? 'denied' : 'error'
}

function diffOf({ filePath, structuredPatch }: Fields): ToolDetails {
  const hunks = recordsIn(structuredPatch).flatMap((hunk) => [
    `@@ -${countOf(hunk.oldStart)},${countOf(hunk.oldLines)} +${countOf(hunk.newStart)},${countOf(hunk.newLines)} @@`,
    ...[hunk.lines].flat().map(stringOf),
  ])
  const path = stringOf(filePath)
  return hunks.length > 0 ? { diff: [`--- ${path}`, `+++ ${path}`, ...hunks, ''].join('\n') } : {}
}
