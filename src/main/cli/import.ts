/** `reprise import`: other agents' histories. */

import { messageOf, UserError } from '../../shared/errors.ts'
import { AGENT_NAMES, describeImport } from '../../shared/model/imports.ts'
import type { Client } from '../../shared/protocol/client.ts'
import { EXIT, exitStatusOfError } from './exit-status.ts'
import { absolutePath, reprise } from './target.ts'
import { inert, print, printError, remark, shownName, toJson } from './terminal.ts'
import { withClient } from './with-client.ts'

/** An import that is over sooner shows no progress. */
const QUIET_MS = 500

interface Flags {
  list?: boolean
  json?: boolean
  dir?: string
}

export async function importCommand(files: string[], { list, json, dir }: Flags): Promise<number> {
  if (Boolean(list) === files.length > 0) {
    throw new UserError('Give either the files to import, or --list to see what there is.')
  }
  return withClient(async (client) => {
    if (list) return listHistories(client, json)
    let status: number = EXIT.completed
    for (const file of files) {
      await importOne(client, absolutePath(file), { json, dir }).catch((error: unknown) => {
        printError(messageOf(error))
        status = exitStatusOfError(error)
      })
    }
    return status
  })
}

async function importOne(client: Client, file: string, { json, dir }: Flags): Promise<void> {
  const report = await client
    .importHistory({ file, folder: dir && absolutePath(dir), fallbackFolder: absolutePath('.') })
    .finally(showProgress(client))
  const { sessionId, folder, lostFolder, outcome } = report
  print(json ? toJson(report) : sessionId)
  remark(outcome === 'gone_on' ? 'yellow' : 'dim', describeImport(report))
  if (lostFolder) {
    remark(
      'yellow',
      `Its folder ${lostFolder} is gone, so it works in ${folder}. For another, delete the session and import it with --dir.`,
    )
  } else if (dir && outcome !== 'imported') {
    remark('yellow', `--dir is for a first import: this session stays in ${folder}.`)
  }
  if (outcome === 'imported') {
    remark('dim', `Go on with: ${reprise()} resume ${sessionId} "<message>"`)
  }
}

/** One line that is rewritten on a terminal, and a line for each tenth elsewhere. Gives its end. */
function showProgress(client: Client): () => void {
  const { isTTY } = process.stderr
  const start = performance.now()
  let tenths = -1
  const stopListening = client.on('engine', (event) => {
    if (event.type !== 'import_progress' || performance.now() - start < QUIET_MS) return
    const line = `Importing… ${event.percent}%`
    if (isTTY) process.stderr.write(`\r${line}`)
    else if (Math.floor(event.percent / 10) > tenths) remark('dim', line)
    tenths = Math.floor(event.percent / 10)
  })
  return () => {
    stopListening()
    if (isTTY && tenths >= 0) process.stderr.write('\r\x1b[K')
  }
}

async function listHistories(client: Client, json: boolean | undefined): Promise<number> {
  const found = await client.listHistories()
  if (json) {
    const dated = found.map((it) => ({ ...it, modifiedAt: new Date(it.modifiedAt).toISOString() }))
    print(toJson(dated, 2))
  } else if (found.length === 0) {
    remark(
      'dim',
      `Found no history of Claude Code, Codex or pi. To name one: ${reprise()} import <file>`,
    )
  }
  for (const { agent, modifiedAt, status, title, folder, file } of json ? [] : found) {
    const day = new Date(modifiedAt).toLocaleDateString('sv')
    const columns = [day, AGENT_NAMES[agent].padEnd(11), status.padEnd(8), title]
    print(
      `${inert([...columns, ...(folder ? [`(${folder})`] : [])].join('  '))}  ${shownName(file)}`,
    )
  }
  return EXIT.completed
}
