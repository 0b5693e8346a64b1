// The baseline: the SDK alone, printing a stream as often as Reprise does. Given the file of a request
// body, it goes on from there as an agent would, with two synced commits and a file read a step.
import { readFileSync } from 'node:fs'
import Anthropic from '@anthropic-ai/sdk'

const PRINT_INTERVAL_MS = 16

const client = new Anthropic()
let unprinted = ''
let timer

function print() {
  clearTimeout(timer)
  if (unprinted) process.stdout.write(`${JSON.stringify({ type: 'text', text: unprinted })}\n`)
  unprinted = ''
  timer = undefined
}

async function request(body) {
  const content = []
  for await (const { content_block: block, delta } of await client.messages.create({
    ...body,
    stream: true,
  })) {
    if (block) content.push({ ...block, json: '' })
    if (delta?.text) {
      unprinted += delta.text
      timer ??= setTimeout(print, PRINT_INTERVAL_MS)
    }
    if (delta?.partial_json) content.at(-1).json += delta.partial_json
  }
  print()
  return content
}

async function work(body, databasePath) {
  const { default: Database } = await import('better-sqlite3')
  const db = new Database(databasePath)
  db.exec(
    'PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE IF NOT EXISTS log (body)',
  )
  const insert = db.prepare('INSERT INTO log VALUES (?)')
  for (;;) {
    const call = (await request(body)).find(({ type }) => type === 'tool_use')
    if (!call) return
    const use = { type: 'tool_use', id: call.id, name: call.name, input: JSON.parse(call.json) }
    const result = {
      type: 'tool_result',
      tool_use_id: call.id,
      content: readFileSync(use.input.path, 'utf8'),
    }
    for (const row of [use, result]) insert.run(JSON.stringify(row))
    body.messages.push({ role: 'assistant', content: [use] }, { role: 'user', content: [result] })
  }
}

const [bodyPath, databasePath] = process.argv.slice(2)
if (bodyPath) await work(JSON.parse(readFileSync(bodyPath, 'utf8')), databasePath)
else {
  await request({
    model: 'claude-sonnet-5-6',
    max_tokens: 64_000,
    messages: [{ role: 'user', content: 'Go' }],
  })
}
