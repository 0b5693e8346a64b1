/** `reprise trust`. */

import { UserError } from '../../shared/errors.ts'
import { countFindings } from '../../shared/model/context.ts'
import {
  awaitingTrust,
  describeItems,
  describeUntrusted,
  revealHidden,
  seenOf,
  type TrustItem,
} from '../../shared/model/trust.ts'
import type { Client } from '../../shared/protocol/client.ts'
import { quotedIfNeeded } from '../../shared/text.ts'
import { askYesOrNo } from './confirm.ts'
import { EXIT } from './exit-status.ts'
import { describeFindings } from './findings.ts'
import { existingFolder } from './folders.ts'
import { forTarget, hostName, reprise } from './target.ts'
import { hasTerminal, print, remark } from './terminal.ts'
import { withConnection } from './with-client.ts'

interface Flags {
  yes?: boolean
  revoke?: boolean
  personal?: boolean
}

export function trustCommand(folder = '.', flags: Flags): Promise<number> {
  if (flags.personal) return withConnection((client) => reviewPersonal(client, flags))
  return withConnection(async (client) =>
    reviewAndTrust(client, await existingFolder(client, folder), flags),
  )
}

async function reviewAndTrust(client: Client, workspace: string, flags: Flags): Promise<number> {
  if (flags.revoke) {
    await client.revokeTrust({ workspace })
    print(`Nothing in ${workspace} is trusted now.`)
    return EXIT.completed
  }

  const review = await client.reviewWorkspace({ workspace })
  const waiting = awaitingTrust(review)
  for (const item of review.items) print(revealHidden(describe(item)))
  if (waiting.length === 0) {
    print(`Nothing in ${workspace} waits for your trust.`)
    return EXIT.completed
  }
  if (!flags.yes && !(await agrees())) return EXIT.error
  await client.trustWorkspace({ workspace, seen: seenOf(waiting) })
  print(`Trusted in ${workspace}, until they change: ${describeItems(waiting)}.`)
  return EXIT.completed
}

async function reviewPersonal(client: Client, flags: Flags): Promise<number> {
  const offer = await client.personalOffer({})
  if (flags.revoke) {
    await client.answerPersonal({ answer: 'declined' })
    print('Your Claude Code set-up is not used now.')
    return EXIT.completed
  }
  if (!offer) {
    print('You have no Claude Code set-up that Reprise could use.')
    return EXIT.completed
  }
  print(`${describeFindings(offer.found, { asOffer: true })}\n`)
  if (offer.answer !== 'accepted') {
    if (!flags.yes && !(await agrees())) return EXIT.error
    await client.answerPersonal({ answer: 'accepted' })
  }
  print(`${offer.folder} is used in every workspace, with your later edits.`)
  return EXIT.completed
}

const STATUSES = { trusted: 'trusted', new: 'not trusted', changed: 'changed since you trusted it' }

function describe({ id, kind, status, effects, files, problem }: TrustItem): string {
  const shown = kind === 'program' && status !== 'trusted' ? files : []
  const sources = shown.flatMap(({ path, text }) => [
    `${path}:`,
    text.trimEnd().replace(/^/gm, '| '),
  ])
  const details = (problem ? [problem] : [...effects, ...sources]).join('\n')
  return `${id} (${STATUSES[status]})\n${details.replace(/^/gm, '  ')}\n`
}

async function agrees(): Promise<boolean> {
  if (!hasTerminal()) {
    throw new UserError('There is no terminal to ask at: pass --yes to trust what is shown above.')
  }
  return askYesOrNo('Let all this run with your rights?')
}

/** Says what a run goes without, unless the person has already declined it, and once what else it could use. */
export async function remarkOnTrust(client: Client, workspace: string): Promise<void> {
  const untrusted = describeUntrusted(await client.reviewWorkspace({ workspace }))
  // On a host no folder is the current one.
  const folder = hostName() === undefined ? '' : ` ${quotedIfNeeded(workspace)}`
  if (untrusted) remark('yellow', `${forTarget(untrusted)}${folder}`)
  const offer = await client.personalOffer({ ifNew: true })
  if (!offer) return
  remark(
    'dim',
    `Your ${offer.folder} has ${countFindings(offer.found)}, which Reprise can use. See: ${reprise()} trust --personal`,
  )
  await client.answerPersonal({ answer: 'told' })
}
