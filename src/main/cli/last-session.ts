/** Which session `--last` means. */

import { UserError } from '../../shared/errors.ts'
import type { Session } from '../../shared/model/session.ts'
import type { Client } from '../../shared/protocol/client.ts'
import { isInside } from '../engine/index.ts'
import { currentFolder, existingFolder } from './folders.ts'
import { hostName } from './target.ts'
import { remark } from './terminal.ts'

/** Names the session's folder, unless that is the one that was asked about. */
export async function lastSession(client: Client, dir: string | undefined): Promise<Session> {
  const here = dir === undefined ? currentFolder() : await existingFolder(client, dir)
  const worksHere = ({ folder, workspace }: Session) => here === folder || here === workspace
  const startedHere = ({ options }: Session) => here !== undefined && options.startedFrom === here
  const worksAround = ({ folder, workspace }: Session) =>
    here !== undefined && (isInside(folder, here) || isInside(workspace, here))

  const begun = (await client.listSessions()).filter(
    ({ tally, options }) => tally.promptAt > 0 || options.program !== null,
  )
  // --dir names a project, so its own sessions go before those that were only started from there.
  const own = begun.find((it) => worksHere(it) || (dir === undefined && startedHere(it)))
  const last = own ?? begun.find(startedHere) ?? begun.find(worksAround) ?? begun[0]
  if (!last) {
    throw new UserError('There is no session to resume yet: start one with reprise run "<prompt>".')
  }
  if (worksHere(last)) return last
  const hasNoHere = dir === undefined && hostName() !== undefined
  if (startedHere(last) || hasNoHere) remark('dim', `Resuming ${last.id}, in ${last.folder}.`)
  else {
    remark('yellow', `This folder has no session, so this resumes ${last.id}, in ${last.folder}.`)
  }
  return last
}
