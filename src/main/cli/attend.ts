import { once } from 'node:events'
import { setTimeout as delay } from 'node:timers/promises'
import { failureOf } from '../../shared/errors.ts'
import type { Entry } from '../../shared/model/entries.ts'
import { isModelReply, since, startsPrompt, withoutRewound } from '../../shared/model/history.ts'
import { isWorking, type RunEnd } from '../../shared/model/session-state.ts'
import { DEMO, type Session } from '../../shared/model/session.ts'
import type { FeedMessage, SessionEvent, Transcript } from '../../shared/model/transcript.ts'
import type { Client } from '../../shared/protocol/client.ts'
import { plural } from '../../shared/text.ts'
import { adviceFor, type CommandFlags, commandFor } from './advice.ts'
import { wholeFeed } from './catch-up.ts'
import { followChildren } from './children.ts'
import { followElicitations } from './elicitations.ts'
import { EXIT, exitStatusOf } from './exit-status.ts'
import { watchForInterruption } from './interruption.ts'
import { jsonOutput } from './json-output.ts'
import { trackOutcome } from './outcome.ts'
import type { Output } from './output.ts'
import { runToEnd } from './run-to-end.ts'
import { hostName, reprise } from './target.ts'
import { hasTerminal, remark } from './terminal.ts'
import { textOutput } from './text-output.ts'
import { storedWait } from './wait.ts'
import type { Connected } from './with-client.ts'

/** How long a command that is told to detach still waits for its message to arrive. */
const HANDOVER_MS = 5000

/**
 * Starts a run with `begin`, prints it, and asks what it asks. Without `begin` it follows the one
 * that there is. Resolves to the exit status.
 */
export async function attend(
  client: Client,
  session: Session,
  { toolLabels, lost, ...flags }: CommandFlags & Connected,
  begin?: () => Promise<unknown>,
): Promise<number> {
  const sessionId = session.id
  const { json, result, unattended, wait = false } = flags
  const onlyWatches = !begin
  const follows = onlyWatches || hostName() !== undefined
  const output = json ? jsonOutput(session) : textOutput(session, toolLabels, { result })
  const outcome = trackOutcome()
  const signals = watchForInterruption(client, sessionId, onlyWatches)
  const { show, withTerminal } = shareTerminal(output)
  if (session.options.provider === DEMO) {
    remark(
      'yellow',
      'This is the scripted demo: no model is answering. The tools and their results are real.',
    )
  }

  /** On a host the feed also brings a run that was under way, which is not this command's. */
  let unclaimed: FeedMessage[] | null = follows && begin && isWorking(session.state) ? [] : null
  function print(message: FeedMessage): void {
    if (unclaimed) return void unclaimed.push(message)
    outcome.follow(message)
    if (message.type === 'snapshot') output.recall?.(message.transcript.entries)
    show(() => output.show(eventsToShow(message)))
  }
  const feed = follows ? wholeFeed(client, print, begin ? undefined : latestPrompt) : null
  client.on('feed', ({ message }) => (feed ? feed.take(message) : print(message)))
  const reportChild = followChildren(client, sessionId, (child) => show(() => output.child(child)))
  const stop = () => (follows ? signals.interrupt('stop') : client.stop({ sessionId }))
  const noteQuestion = hasTerminal() && followElicitations(client, sessionId, withTerminal, stop)

  /** Resolves to how far the session has come, once all of that is printed. */
  async function catchUp(): Promise<number | undefined> {
    await client.subscribe({ sessionId, subscriptionId: sessionId })
    return feed?.settled()
  }

  async function start(): Promise<unknown> {
    const before = await catchUp()
    if (unattended && !follows) await client.attendSession({ sessionId, unattended })
    if (onlyWatches && noteQuestion) {
      for (const each of [session, ...(await client.listChildren({ sessionId }))]) {
        noteQuestion(each)
      }
    }
    return begin?.().catch(async (error: unknown) => {
      const mayHaveBegun = failureOf(error).code === 'link_lost' && !unclaimed
      if (!mayHaveBegun || (await catchUp()) === before) throw error
    })
  }

  async function stayToTheEnd(begun: unknown): Promise<RunEnd> {
    const early = unclaimed ?? []
    unclaimed = null
    early.forEach(print)
    if (begun === 'waiting') output.show(await storedWait(client, sessionId))
    // Only now, or a wait that is overdue could be taken up ahead of the message.
    if (wait) await client.attendWaits({ sessionId })
    const waits = wait || onlyWatches
    const stay = { onlyWatches, follows, waits, signals, withTerminal, reportChild }
    try {
      const end = await runToEnd(client, session, stay, begun === 'waiting')
      if (follows) await catchUp()
      return end
    } catch (error) {
      const { code, message } = failureOf(error)
      if (code === 'internal') throw error
      return { reason: 'error', message }
    }
  }

  let isUnsure = !onlyWatches
  const starting = start()
  void starting.then(
    () => (isUnsure = false),
    () => {},
  )
  const detached = once(signals.detached, 'abort')
  const handedOver = detached.then(() => Promise.race([starting, delay(HANDOVER_MS)]))
  const ended = starting.then(async (begun) =>
    begun === 'queued' ? ('queued' as const) : stayToTheEnd(begun),
  )
  const first = await Promise.race([ended, handedOver.then(() => null), ...(lost ? [lost] : [])])

  if (first === 'queued') {
    remark('dim', 'The session is busy elsewhere or waits for you, so the message is in its queue.')
    output.finish({ reason: 'completed' }, { result: null, costUsd: 0 })
    return EXIT.completed
  }
  if (first === null || first instanceof Error || signals.detached.aborted) {
    const cause = first instanceof Error ? first.message : String(signals.detached.reason)
    const message = isUnsure ? `${cause} What this command sent may not have arrived.` : cause
    const end = { reason: 'detached', message } as const
    output.finish(end, outcome.at(end))
    remark('bold', `Follow it with: ${commandFor('attach', sessionId, { json, result })}`)
    return first instanceof Error ? EXIT.error : EXIT.interrupted
  }
  // Now and not as the process exits, so that their ends are printed before `done`.
  if (hostName() === undefined) await client.closeJobs()
  output.finish(first, outcome.at(first))
  await remarkOnJobs(client, sessionId)
  if (first.reason !== 'completed') {
    const advice = await adviceFor(client, sessionId, first, flags).catch(() => null)
    remark('bold', `Resume with: ${advice ?? commandFor('resume', sessionId, flags)}`)
  }
  return exitStatusOf(first)
}

/** One question at a time. Children go on meanwhile, and their lines would land in the question. */
function shareTerminal(output: Output) {
  let held: (() => void)[] | null = null
  let isFree: Promise<unknown> = Promise.resolve()

  function withTerminal<Given>(asker: Session, ask: () => Promise<Given>): Promise<Given> {
    const asked = isFree.then(() => {
      output.pause()
      if (asker.child) remark('bold', `The sub-agent "${asker.title}" asks:`)
      held = []
      return ask().finally(() => {
        for (const print of held ?? []) print()
        held = null
      })
    })
    isFree = asked.catch(() => {})
    return asked
  }

  return { withTerminal, show: (print: () => void) => void (held ? held.push(print) : print()) }
}

/** As far as the snapshot has it. */
function latestPrompt({ session, entries }: Transcript): readonly Entry[] {
  const standing = withoutRewound(entries)
  const at = standing.findLastIndex(startsPrompt)
  if (at < 0 && (entries[0]?.position ?? 1) > 1) {
    remark('dim', `Its start is left out. For all of it: ${reprise()} export ${session.id}`)
  }
  return standing.slice(Math.max(0, at))
}

/** This command's own work, and every end of a job that its run tells the model of. */
function eventsToShow(message: FeedMessage): SessionEvent[] {
  const isJobEnd = (event: SessionEvent) =>
    event.type === 'entry' &&
    event.entry.kind === 'notice' &&
    event.entry.notice.type === 'job_ended'
  if (message.type === 'update') {
    return message.elsewhere ? message.update.events.filter(isJobEnd) : message.update.events
  }
  return since(message.transcript.entries, isModelReply)
    .map((entry) => ({ type: 'entry', entry }) as const)
    .filter(isJobEnd)
}

/** On a host they are the server's, and outlive the command. */
async function remarkOnJobs(client: Client, sessionId: string): Promise<void> {
  const host = hostName()
  if (host === undefined) return
  const jobs = await client.listJobs({ sessionId }).catch(() => [])
  const running = jobs.filter(({ end }) => !end).length
  if (running === 0) return
  const what = plural(running, 'background job')
  remark('yellow', `Still running on ${host}: ${what}. See: ${reprise()} jobs ${sessionId}`)
}
