/** Codex: a plain sequence. Items are what the model saw; events say it again for the screen. */

import { join } from 'node:path'
import { type Fields, isRecord, parseJson, recordOf, recordsIn } from '../../../shared/json.ts'
import { isText, type ReplyBlock, textOf } from '../../../shared/model/blocks.ts'
import type { ToolDetails } from '../../../shared/model/entries.ts'
import { callOf } from './calls.ts'
import {
  type About,
  type Content,
  contentOf,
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

const BOOKKEEPING =
  /^(session_meta|token_usage_record|(world_)?state|inter_agent_communication_metadata|security_risk_score|retained_context)$/

/** Encrypted, or about Codex's own workings, so that there is nothing to show or send. */
const OPAQUE_ITEMS =
  /^(compaction(_summary)?|context_compaction|ghost_snapshot|tool_search_(call|output))$/

/** Codex's own set-up, which it sends as if the person had said it. */
const SET_UP =
  /^\s*(<(environment_context|user_instructions|permissions instructions|turn_aborted|recommended_plugins)>|# AGENTS\.md instructions|<\/?image( name=[^>]*)?>\s*$)/

const INJECTED =
  /^\s*(<(user_shell_command|user_action|skill|subagent_notification|hook_prompt|goal_context|codex_internal_context)[ >]|Warning: apply_patch was requested|Another language model started to solve)/

/** The editor's extension puts the open files before the request. */
const EDITOR_CONTEXT =
  /^# (?:Context from my IDE setup|Files mentioned by the user):[^]*?\n## My request for Codex:\s*/

const OUTPUT_HEADER =
  /^(?:(?:Chunk ID|Wall time|Exit code|Original token count|Total output lines|Process )[^\n]*\n)+Output:\n?/

export const codex: Format = {
  agent: 'codex',
  roots: (env, user) =>
    ['sessions', 'archived_sessions'].map((name) =>
      join(env.CODEX_HOME || join(user, '.codex'), name),
    ),
  depth: 3,
  recognises: (record) =>
    isRecord(record.payload)
      ? ['session_meta', 'response_item', 'turn_context'].includes(stringOf(record.type))
      : isBareHeader(record),
  createReader,
}

const isBareHeader = (record: Fields) =>
  !record.type && typeof record.id === 'string' && 'timestamp' in record && 'instructions' in record

/** The first versions wrote the header and the items without an envelope. */
function unwrap(record: Fields): [type: string, payload: Fields] {
  if (isRecord(record.payload)) return [stringOf(record.type), record.payload]
  if (record.record_type) return [stringOf(record.record_type), record]
  return [isBareHeader(record) ? 'session_meta' : 'response_item', record]
}

/** How a call ended. Its output has no flag for that, but an event before it has. */
type Ending = ToolDetails & { status: string }

function createReader(): Reader {
  const found: About = {}
  const promptLines: number[] = []
  const takenBack = new Set<number>()
  const endings = new Map<string, Ending>()
  const openCalls = new Set<string>()
  let model = ''
  let inReply = false

  function survey(record: Fields, line: number): void {
    const [type, payload] = unwrap(record)
    // A fork repeats its source's header after its own.
    if (type === 'session_meta' && !found.id) {
      found.id = stringOf(payload.id)
      found.folder = stringOf(payload.cwd)
      found.isSubAgent = 'subagent' in recordOf(payload.source)
    } else if (type === 'response_item' && payload.role === 'user') {
      found.folder ||= folderIn(textOf(contentOf(payload.content)))
      if (readUser(payload).some((piece) => piece.type === 'prompt')) promptLines.push(line)
    } else if (payload.type === 'thread_name_updated') {
      found.title = stringOf(payload.thread_name)
    } else if (payload.type === 'thread_rolled_back' && countOf(payload.num_turns) > 0) {
      const [from = line] = promptLines.splice(-countOf(payload.num_turns))
      for (let each = from; each < line; each++) takenBack.add(each)
    }
  }

  function read(record: Fields): Reading | null {
    const [type, payload] = unwrap(record)
    if (type === 'response_item') return readItem(payload)
    if (type === 'event_msg') return readEvent(payload)
    if (type === 'inter_agent_communication') return [fromOtherAgent(payload)]
    if (type === 'compacted') return readCompaction(payload)
    if (type !== 'turn_context') return BOOKKEEPING.test(type) ? [] : null
    model = stringOf(payload.model)
    return []
  }

  function endReply(): void {
    inReply = false
    openCalls.clear()
  }

  function reply(blocks: ReplyBlock[]): Piece[] {
    const continues = inReply || openCalls.size > 0
    inReply = true
    return [{ type: 'reply', model, blocks, continues }]
  }

  function call(item: Fields, name: unknown, input: unknown): Piece[] {
    const block = callOf(item.call_id ?? item.id, name, input)
    const pieces = reply([block])
    openCalls.add(block.id)
    return pieces
  }

  function readItem(item: Fields): Reading | null {
    switch (item.type) {
      case 'message': {
        if (item.role === 'assistant') return reply(proseOf(textOf(contentOf(item.content), '')))
        const pieces = item.role === 'user' ? readUser(item) : []
        if (pieces.some(({ type }) => type === 'prompt')) endReply()
        return pieces
      }
      case 'reasoning': {
        const parts = [...recordsIn(item.summary), ...recordsIn(item.content)]
        return reply(thinkingOf(parts.map(({ text }) => stringOf(text)).join('\n\n')))
      }
      case 'function_call':
        return call(item, item.name, parseJson(stringOf(item.arguments)) ?? item.arguments)
      case 'custom_tool_call':
        return call(item, item.name, item.input)
      case 'local_shell_call':
        return call(item, 'shell', item.action)
      case 'function_call_output':
      case 'custom_tool_call_output':
      case 'local_shell_call_output': {
        const callId = stringOf(item.call_id)
        const result = resultOf(callId, item.output, endings.get(callId))
        endings.delete(callId)
        openCalls.delete(callId)
        inReply = false
        return [result]
      }
      case 'agent_message':
        return [fromOtherAgent(item)]
      case 'web_search_call':
      case 'image_generation_call':
        return [UNSUPPORTED]
      default:
        return OPAQUE_ITEMS.test(stringOf(item.type)) ? [] : null
    }
  }

  function readEvent(event: Fields): Piece[] {
    const item = event.type === 'item_completed' ? recordOf(event.item) : event
    const callId = stringOf(item.call_id ?? item.id)
    if (callId && (item.status || item.changes || 'exit_code' in item)) {
      endings.set(callId, endingOf(item))
    }
    if (event.type === 'task_started') endReply()
    if (event.type === 'error') return [{ type: 'warning', message: stringOf(event.message) }]
    const { last_token_usage: usage } = recordOf(event.info)
    return event.type === 'token_count' && isRecord(usage) ? [usageOf(usage)] : []
  }

  /** A summary that the server encrypted is of no use, so what it replaced stays. */
  function readCompaction({ message, replacement_history: history }: Fields): Piece[] {
    endReply()
    const text = stringOf(message).trim()
    const kept = recordsIn(history)
      .flatMap((item) => (item.role === 'user' ? readUser(item) : []))
      .flatMap((piece) => (piece.type === 'prompt' ? piece.content.filter(isText) : []))
      .filter((block) => block.text.trim() !== text)
    return text ? [{ type: 'summary', text, kept }] : []
  }

  return { survey, about: () => found, abandoned: () => takenBack, read }
}

/** A sub-agent's report comes this way, and not as the result of the call that started it. */
const fromOtherAgent = ({ content }: Fields): Piece => ({
  type: 'context',
  label: 'A message from another agent',
  content: contentOf(content),
})

const folderIn = (text: string) =>
  text.startsWith('<environment_context>')
    ? (inside('cwd', text) ?? /^Current working directory: (.+)/m.exec(text)?.[1])
    : undefined

/** Newer versions say whose each block is. Of older ones, only its start tells. */
function readUser(item: Fields): Piece[] {
  const { content_item_kinds: kinds } = recordOf(item.internal_chat_message_metadata_passthrough)
  const said: Content = []
  const injected: Content = []
  const blocks =
    typeof item.content === 'string' ? [{ text: item.content }] : recordsIn(item.content)
  for (const [index, block] of blocks.entries()) {
    const kind = Array.isArray(kinds) ? stringOf(kinds[index]).replace(/^unknown$/, '') : ''
    const text = stringOf(block.text)
    const isTheirs = /^user\.(text|image|audio)$/.test(kind)
    if (SET_UP.test(text) && !(isTheirs && !/^<\/?image/.test(text))) continue
    if (isTheirs ? text.startsWith('<user_shell_command>') : kind || INJECTED.test(text)) {
      injected.push(...contentOf([block]))
    } else {
      said.push(...contentOf(text ? text.replace(EDITOR_CONTEXT, '') : [block]))
    }
  }
  const pieces: Piece[] = [{ type: 'context', label: 'Added by Codex', content: injected }]
  return said.length > 0 ? [...pieces, { type: 'prompt', content: said }] : pieces
}

function endingOf({ status, success, exit_code: exitCode, changes }: Fields): Ending {
  const diff = Object.entries(recordOf(changes))
    .map(([path, change]) => fileDiff(path, recordOf(change)))
    .join('')
  return {
    status: success === false ? 'failed' : stringOf(status),
    ...(typeof exitCode === 'number' && { exitCode }),
    ...(diff && { diff }),
  }
}

function fileDiff(path: string, { type, unified_diff: diff, content }: Fields): string {
  const lines = stringOf(content).replace(/\n$/, '').split('\n')
  const whole = (range: string, sign: string) =>
    `@@ ${range} @@\n${lines.map((line) => `${sign}${line}\n`).join('')}`
  const hunks =
    stringOf(diff) ||
    (type === 'add' && whole(`-0,0 +1,${lines.length}`, '+')) ||
    (type === 'delete' && whole(`-1,${lines.length} +0,0`, '-'))
  return hunks ? `--- ${path}\n+++ ${path}\n${hunks}` : ''
}

function resultOf(callId: string, output: unknown, ending: Ending = { status: '' }): Piece {
  const { status, diff } = ending
  const given = isRecord(output) ? output.content : output
  const { text, exitCode: stated } = splitOutput(stringOf(given))
  const exitCode = ending.exitCode ?? stated
  const failed = status === 'failed' || Boolean(exitCode)
  const isCutOff = /^aborted( by user.*)?$/.test(text)
  return {
    type: 'result',
    callId,
    outcome: status === 'declined' ? 'denied' : isCutOff ? 'unknown' : failed ? 'error' : 'ok',
    content: contentOf(typeof given === 'string' ? text : given),
    details: { ...(exitCode && { exitCode }), ...(diff && !failed && { diff }) },
  }
}

/** A command's output follows header lines, or in older versions is wrapped in JSON. */
function splitOutput(output: string): { text: string; exitCode: number } {
  const wrapped = recordOf(output.startsWith('{"output":') && parseJson(output))
  if (isRecord(wrapped.metadata)) {
    return { text: stringOf(wrapped.output), exitCode: Number(wrapped.metadata.exit_code) || 0 }
  }
  const [header = ''] = OUTPUT_HEADER.exec(output) ?? []
  const exitCode = Number(/(?:Exit code:|exited with code) (-?\d+)/.exec(header)?.[1] ?? 0)
  // Only the header says that a command failed, or was still running.
  const saysMore = exitCode !== 0 || header.includes('Process running')
  const state = saysMore ? (/^(?:Exit code|Process ).*\n/m.exec(header)?.[0] ?? '') : ''
  return { text: state + output.slice(header.length), exitCode }
}

function usageOf(usage: Fields): Piece {
  const cacheRead = countOf(usage.cached_input_tokens)
  const cacheWrite = countOf(usage.cache_write_input_tokens)
  return {
    type: 'usage',
    usage: {
      input: countOf(countOf(usage.input_tokens) - cacheRead - cacheWrite),
      cacheRead,
      cacheWrite,
      output: countOf(usage.output_tokens),
      reasoning: countOf(usage.reasoning_output_tokens),
    },
  }
}
