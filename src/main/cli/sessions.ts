/** The commands that look at sessions, or stop one. */

import { describeSession, type Session } from '../../shared/model/session.ts'
import { formatDue } from '../../shared/model/waits.ts'
import type { Client } from '../../shared/protocol/client.ts'
import type { ExportFormat } from '../../shared/protocol/sessions.ts'
import { EXIT } from './exit-status.ts'
import { reprise } from './target.ts'
import { inert, print, remark, toJson, writeOut } from './terminal.ts'
import { withClient } from './with-client.ts'

export async function listCommand({
  json,
  all,
}: {
  json?: boolean
  all?: boolean
}): Promise<number> {
  const sessions = (await withClient((client) => listed(client, all))).map(describeSession)
  if (json) {
    print(toJson(sessions, 2))
  } else if (sessions.length === 0) {
    remark('dim', `No sessions yet. Start one with: ${reprise()} run "<prompt>"`)
  } else {
    const ids = padded(sessions.map(({ id }) => id))
    const states = padded(sessions.map(describeState))
    sessions.forEach(({ title, workspace }, index) =>
      print(inert(`${ids[index]}  ${states[index]}  ${title || 'Untitled'}  (${workspace})`)),
    )
  }
  return EXIT.completed
}

function padded(column: readonly string[]): string[] {
  const width = column.reduce((widest, cell) => Math.max(widest, cell.length), 0)
  return column.map((cell) => cell.padEnd(width))
}

/** Each session is followed by its children. */
async function listed(client: Client, withChildren = false): Promise<Session[]> {
  const children = withChildren ? await client.listChildren({}) : []
  const byParent = Map.groupBy(children, ({ child }) => child?.parentId)
  const family = (session: Session): Session[] => [
    session,
    ...(byParent.get(session.id) ?? []).flatMap(family),
  ]
  return (await client.listSessions()).flatMap(family)
}

function describeState({ status, reason, until }: ReturnType<typeof describeSession>): string {
  if (until) return `${status} (${reason} until ${formatDue(Date.parse(until))})`
  return reason ? `${status} (${reason})` : status
}

export function exportCommand(id: string, { format }: { format: ExportFormat }): Promise<number> {
  return withClient(async (client) => {
    const { id: sessionId } = await client.getSession({ sessionId: id })
    const exported = await client.exportSession({ sessionId, format })
    writeOut(`${process.stdout.isTTY ? inert(exported) : exported}\n`)
    return EXIT.completed
  })
}

export function stopCommand(id: string): Promise<number> {
  return withClient(async (client) => {
    const { id: sessionId } = await client.getSession({ sessionId: id })
    await client.stop({ sessionId })
    return EXIT.completed
  })
}
